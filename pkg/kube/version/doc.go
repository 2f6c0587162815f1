// Package version tells which release of Flotilla a program was built from.
package version
