// Package object identifies a propagated object, names the records that the hub keeps about it, and says which objects
// never leave the hub.
package object
