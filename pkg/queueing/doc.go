// Package queueing decides whether a job or a pod may run now, with the API and the behaviour of Kueue. This package
// holds what the queue and the federation know of each other. Its subpackages make the decisions, and hold no API
// client. They may import apis, kube, kinds and each other.
package queueing
