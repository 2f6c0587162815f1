// Package match decides which propagation policy claims an object, and explains why the others do not.
package match
