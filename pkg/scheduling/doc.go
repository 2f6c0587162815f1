// Package scheduling decides where an object goes: which policy claims it, which clusters get how many replicas, and
// when it leaves one.
//
// The packages below it take values and return decisions, and hold no API client. They may import apis, kube, kinds,
// queueing and each other.
package scheduling
