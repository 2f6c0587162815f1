package remote

import (
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/resourceversion"

	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	"github.com/flotilla-federation/flotilla/pkg/works/manifest"
)

// Copy is what is known about one object. Its objects are shared and must not be changed.
type Copy struct {
	// Current is the newest version known, or nil if the object is absent or lacks the hub's stamp.
	Current *unstructured.Unstructured
	// Undeleted is the last version seen before a deletion began. It outlasts the object.
	Undeleted *unstructured.Unstructured
	// Vanished is set if the object went while the watch was broken, so that Undeleted may not be its last version.
	Vanished bool
	// AheadSince is when a request returned Current, for as long as the watch has not caught up with it.
	AheadSince time.Time

	resourceVersion string
}

// Copies merges what a watch delivers with what requests return, so that a reader never goes back in time.
type Copies struct {
	mu    sync.Mutex
	byKey map[object.Key]Copy
}

// Get returns what is known about an object.
func (c *Copies) Get(key object.Key) Copy {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.byKey[key]
}

// Returned records a stamped object that a request returned.
func (c *Copies) Returned(obj *unstructured.Unstructured, now time.Time) {
	key := object.KeyOf(obj)
	c.mu.Lock()
	defer c.mu.Unlock()
	known := c.byKey[key]
	if newer(known.resourceVersion, obj.GetResourceVersion()) ||
		known.resourceVersion == obj.GetResourceVersion() && known.AheadSince.IsZero() {
		return
	}
	known = known.with(manifest.Trim(obj))
	known.AheadSince = now
	c.set(key, known)
}

// Missed records that a request found no stamped object. A watch that was broken may never say so of an object
// that it never delivered.
func (c *Copies) Missed(key object.Key) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if known := c.byKey[key]; !known.AheadSince.IsZero() {
		known.Current, known.AheadSince = nil, time.Time{}
		c.set(key, known)
	}
}

// Forget drops what is remembered about an object that is gone.
func (c *Copies) Forget(key object.Key) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.byKey[key].Current == nil {
		delete(c.byKey, key)
	}
}

// rewind lets the next list overrule what requests have returned, since the member may have lost those writes.
func (c *Copies) rewind() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for key, known := range c.byKey {
		if !known.AheadSince.IsZero() {
			known.resourceVersion = ""
			c.byKey[key] = known
		}
	}
}

func (c *Copies) delivered(obj *unstructured.Unstructured, gone bool) {
	key := object.KeyOf(obj)
	c.mu.Lock()
	defer c.mu.Unlock()
	known := c.byKey[key]
	if !known.AheadSince.IsZero() && newer(known.resourceVersion, obj.GetResourceVersion()) {
		return
	}
	// A deletion has a version of its own. One that only a new list has shown repeats the last.
	known.Vanished = gone && !newer(obj.GetResourceVersion(), known.resourceVersion)
	known = known.with(obj)
	known.AheadSince = time.Time{}
	if gone {
		known.Current = nil
	}
	c.set(key, known)
}

func (c *Copies) set(key object.Key, known Copy) {
	if c.byKey == nil {
		c.byKey = map[object.Key]Copy{}
	}
	c.byKey[key] = known
}

func (c Copy) with(obj *unstructured.Unstructured) Copy {
	c.Current, c.resourceVersion = obj, obj.GetResourceVersion()
	if obj.GetDeletionTimestamp() == nil {
		c.Undeleted = obj
	} else if c.Undeleted != nil && c.Undeleted.GetUID() != obj.GetUID() {
		c.Undeleted = nil
	}
	return c
}

// newer is false for versions that cannot be ordered, which lets the one that arrived last win.
func newer(a, b string) bool {
	order, err := resourceversion.CompareResourceVersion(a, b)
	return err == nil && order > 0
}
