// Package registration is the hub's side of registering a pull member. It approves or denies agents' certificate
// requests, creates their Clusters, and gives each agent its RBAC permissions for as long as its Cluster exists.
package registration
