// Package override changes an object on its way to one cluster, as the override policies say.
//
// Nothing here changes its input: an edit copies the maps and lists on its path, and shares the rest. An error names
// policies and paths but quotes no value, since the object may be a Secret.
package override
