// Package apiserver builds Kubernetes' API server, to which a program adds admission
// plugins and an in-process API of our own.
package apiserver
