// Package kubelet simulates the nodes of a sandbox member. It reports on pods
// as a kubelet would, and runs no containers.
package kubelet
