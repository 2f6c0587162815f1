// Package placement is the scheduler: it decides which clusters get an object, and how many replicas each of them runs.
// Decide is the entry point.
package placement
