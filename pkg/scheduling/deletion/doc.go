// Package deletion decides what becomes of a copy that is no longer wanted, and in which order copies go.
package deletion
