// Package scheduler makes the queue's decisions: who gets quota in which flavors, who is preempted, and why the
// others wait. It has no client and no clock.
//
// A controller feeds a State with the Set and Remove methods, in any order between kinds, and in the order of their
// versions for one object. Once its caches have synced, it calls Decide after each change (or batch of changes), writes
// the Decision, and calls TakeChanges to learn which statuses to write.
//
// The State keeps the objects that it is given and hands them out again. Nobody may modify them.
package scheduler
