// Package rollout decides which revision of an object each of its clusters gets.
//
// Revise handles an edit, HandleRequest a user's request, and Advance the clusters' health and the time. Each returns a
// new State and does not modify its input. The caller stores that State before it sends any cluster a new revision.
package rollout
