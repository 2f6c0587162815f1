// Package etcd runs a one-member etcd inside the process, reachable only
// through a unix socket in a private folder.
package etcd
