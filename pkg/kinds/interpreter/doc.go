// Package interpreter answers what depends on an object's kind: how many replicas it asks for, which fields belong to
// the hub and which to a member, when a copy is healthy or has finished, and how the copies' statuses add up.
//
// It defines Kind, the one value that describes a kind, and declares Kubernetes' own kinds. Every function is pure and
// leaves its input as it was. Results share unchanged maps with their input.
package interpreter
