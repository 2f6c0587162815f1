// Package agent makes one member cluster match its Works, and reports on them. It knows the hub only as a Source,
// so it runs the same inside the hub and inside the member.
//
// A worker syncs one Work at a time (sync.go). It applies a live one (deliver.go), and deletes, releases or retains
// the copy of a terminating one (withdraw.go), in the order of order.go. A copy with no Work is only reported (unnamed.go).
package agent
