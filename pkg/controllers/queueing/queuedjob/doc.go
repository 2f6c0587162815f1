// Package queuedjob starts and stops jobs as their Workloads say.
package queuedjob
