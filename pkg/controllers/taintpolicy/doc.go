// Package taintpolicy adds and removes the taints of ClusterTaintPolicies as clusters' conditions change.
package taintpolicy
