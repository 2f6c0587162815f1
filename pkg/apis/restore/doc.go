// Package restore defines the ConfigMap that marks a hub as restored from a backup. While it exists, the hub suspends
// changes to members: its state is as old as the backup, and it cannot tell which of its removals are out of date.
package restore
