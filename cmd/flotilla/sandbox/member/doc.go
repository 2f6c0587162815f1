// Package member is one cluster of the sandbox: a real API server, Kubernetes'
// controllers and scheduler, and simulated nodes.
package member
