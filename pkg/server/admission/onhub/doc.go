// Package onhub is the admission that keeps users' objects from changing how the hub behaves.
package onhub
