// Package clusternames finds the cluster names in policies, and warns about those that match no Cluster.
package clusternames
