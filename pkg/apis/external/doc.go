// Package external registers every kind that a hub serves. The packages below it hold the kinds of other projects'
// APIs. They are not a supported Go API: use those projects' own types.
package external
