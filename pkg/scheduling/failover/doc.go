// Package failover decides when a workload leaves a cluster, and when its old copy is deleted.
//
// Before scheduling, a reconcile calls CancelRecovered, DueEvictions, WithReplacement and ExcludeClusters. Afterwards
// it calls AddMoveTasks and FinishTasks. The whole state of an eviction is in the binding's gracefulEvictionTasks. A
// task has a creationTimestamp only while a replacement is scheduled.
package failover
