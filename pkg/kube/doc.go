// Package kube holds small additions to client-go and the API machinery, which make no decision about federation.
//
// The packages below it may import only apis and each other.
package kube
