package simulate

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"

	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	"github.com/flotilla-federation/flotilla/pkg/controllers/propagation/store"
)

// worklist holds the objects that are due for a reconcile.
type worklist struct {
	muted bool
	// now is served before later, which holds the backlog and what was delayed.
	now, later []object.Key
	due        sets.Set[object.Key]
}

// add is an index.Enqueue. A short delay only gathers changes into one write. A longer one is a timer, which a plan does not run.
func (w *worklist) add(opts priorityqueue.AddOpts, keys ...object.Key) {
	if w.muted || opts.After > store.MaxParentDelay {
		return
	}
	line := &w.now
	if opts.After > 0 || ptr.Deref(opts.Priority, 0) < 0 {
		line = &w.later
	}
	// The order decides who gets scarce capacity, and one question should have one answer.
	*line = append(*line, slices.SortedFunc(slices.Values(keys), object.Compare)...)
	w.due.Insert(keys...)
}

// next returns the object whose turn it is.
func (w *worklist) next() (object.Key, bool) {
	for _, line := range []*[]object.Key{&w.now, &w.later} {
		for len(*line) > 0 {
			key := (*line)[0]
			if *line = (*line)[1:]; w.due.Has(key) {
				w.due.Delete(key)
				return key, true
			}
		}
	}
	return object.Key{}, false
}

// silently drops what do adds.
func (w *worklist) silently(do func()) {
	w.muted = true
	do()
	w.muted = false
}

// maxReconciles is far more than one object needs to come to rest, or makes another need.
const maxReconciles = 100

// tally counts the reconciles of each object.
type tally map[object.Key]int

// allow counts a reconcile, and reports whether the object may yet come to rest. Each of the others can enqueue it, as
// workloads that are evicted one by one enqueue a ConfigMap or a quota that they share.
func (t tally) allow(key object.Key) bool {
	t[key]++
	return t[key] <= maxReconciles*len(t)
}
