// Package queueapi defaults and validates the queue's kinds, in either version. Their schemas hold the plain defaults
// and limits.
package queueapi
