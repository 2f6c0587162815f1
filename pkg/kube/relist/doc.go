// Package relist keeps an informer of a member from resuming a watch that was broken. The member may have been restored
// to an older state. It would then accept a resource version from the history that it has lost, and never report the
// difference.
package relist
