// Package revisions keeps the content of the revisions that bindings name.
//
// Each is a Secret in a namespace of the hub's own. So it is encrypted at rest with whatever configuration Secrets
// are, and no right in the object's namespace reads or writes it.
package revisions
