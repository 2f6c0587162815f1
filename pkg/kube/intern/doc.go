// Package intern saves memory by letting decoded objects share the values that they have in common.
package intern
