// Package join adds push and pull clusters to a hub, and removes them. It is the logic of karmadactl join, unjoin,
// register and unregister.
package join
