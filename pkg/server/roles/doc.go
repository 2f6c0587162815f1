// Package roles holds the ClusterRoles that a hub offers to its users, and keeps them installed.
package roles
