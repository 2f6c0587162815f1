// Package controlplane runs a Kubernetes control plane in one process, from one
// data folder: etcd, the API server and a choice of controllers. The hub and the
// sandbox's members are both made from it.
package controlplane
