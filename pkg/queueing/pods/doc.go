// Package pods decides the next step for a queued pod or pod group: when to create its Workload, and when to ungate,
// stop and finalize its pods.
package pods
