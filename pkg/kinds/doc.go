// Package kinds says what an object is. Importing it registers the kinds of other projects that Flotilla supports.
//
// To add a kind, declare an interpreter.Kind in a package of its own, and add one line to kinds.go. Its rules, dependencies,
// overrides, queueing, admission and roles all follow from that value. A kind that is not registered is still
// propagated, by what its CRD and its customizations say.
//
// The packages here hold no API client. They may import apis, kube and each other.
package kinds
