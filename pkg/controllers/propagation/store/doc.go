// Package store holds all that the propagation controller knows, and keeps it up to date. It has no API client.
//
// Watch events and members' reports come in, and the objects that they concern are enqueued. [Store.Reconcile] takes a
// snapshot, reconciles it, publishes the Works and commits the result to the indexes. A plan does the same in a [Store.Fork].
package store
