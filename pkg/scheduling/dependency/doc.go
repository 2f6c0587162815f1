// Package dependency decides which clusters an object must be on because other objects, its parents, depend on it.
package dependency
