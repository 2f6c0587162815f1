// Package limits checks objects and request bodies against the limits on depth, size and quantities that apply to every
// kind.
package limits
