// Package render computes the Works of one object: what each member should have or remove. Works is the entry point.
package render
