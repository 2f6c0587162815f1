// Package queuedpod starts and stops pods and pod groups as their Workloads say.
package queuedpod
