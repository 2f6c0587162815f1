// Package authz asks the hub's authorizers what a user may do.
package authz
