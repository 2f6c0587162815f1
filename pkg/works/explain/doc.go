// Package explain tells why an object is where it is. It decides nothing: it puts the reasons of the decisions into
// one answer, and leaves out what its reader may not see.
package explain
