// Package works computes what each cluster gets, as Works, and combines what the clusters report back.
//
// The packages below it hold no API client. They may import apis, kube, kinds, queueing, scheduling and each other.
package works
