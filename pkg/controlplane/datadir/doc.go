// Package datadir guards the folder in which a server keeps its state: one
// process at a time, a known format, private modes and no half-written file.
package datadir
