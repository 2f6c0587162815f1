// Package provisioning is the admission check that asks an autoscaler for nodes.
package provisioning
