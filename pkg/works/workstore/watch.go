package workstore

import (
	"errors"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	flotillav1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/flotilla/v1alpha1"
	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/kube/limits"
	"github.com/flotilla-federation/flotilla/pkg/kube/task"
)

// historyLimit is how many changes a watch can resume across, and how many a Watcher may leave untaken.
const historyLimit = 1 << 15

// historyBytes bounds the earlier manifests in the history, which repeated edits of a large object would pile up.
const historyBytes = 128 << 20

// OmitReportsParameter makes a watch of the Works API leave out the reports of one Reporter. An agent does not need
// its own reports back, but must see any other change of status in order to correct it.
const OmitReportsParameter = "omitReportsOf"

// Reporter is a random id with which an agent marks its reports.
type Reporter uint64

// Anyone is the Reporter of every change that has no mark.
const Anyone Reporter = 0

// ErrExpired means that the changes after a version are not known, so that the reader has to list again.
var ErrExpired = errors.New("the changes since that resource version are no longer known")

// Change is one step in the life of one Work. Before is nil if it was added, and After if it was removed.
type Change struct {
	Version       uint64
	Before, After *workv1alpha1.Work
	Reporter      Reporter

	// bytes is the memory that only this change keeps alive.
	bytes int
}

// isReport reports whether only the status has changed.
func (c Change) isReport() bool {
	const rules = flotillav1alpha1.RulesAnnotation
	return c.Before != nil && c.After != nil && c.Before.Generation == c.After.Generation && c.Before.Annotations[rules] == c.After.Annotations[rules]
}

func (c Change) namespace() string {
	if c.After != nil {
		return c.After.Namespace
	}
	return c.Before.Namespace
}

// history holds the latest changes, whose versions are consecutive.
type history struct {
	limit   int
	changes []Change
	// bytes is their total.
	bytes int
}

func (h *history) add(change Change) {
	h.changes, h.bytes = append(h.changes, change), h.bytes+change.bytes
	for len(h.changes) > h.limit || h.bytes > historyBytes && len(h.changes) > 1 {
		h.bytes -= h.changes[0].bytes
		h.changes[0] = Change{}
		h.changes = h.changes[1:]
	}
}

// retainedBytes returns the memory of the manifest that only a change keeps alive. The Works of one object often share
// theirs, and change one after another.
func (h *history) retainedBytes(change Change) int {
	before := contentOf(change.Before)
	if len(h.changes) > 0 && limits.SameMap(before, contentOf(h.changes[len(h.changes)-1].Before)) {
		return 0
	}
	return limits.AddedSize(before, contentOf(change.After))
}

func contentOf(work *workv1alpha1.Work) map[string]any {
	if work != nil && len(work.Spec.Workload.Manifests) > 0 {
		if manifest, is := work.Spec.Workload.Manifests[0].Object.(*unstructured.Unstructured); is {
			return manifest.Object
		}
	}
	return nil
}

// latest returns those of the last n changes that are in a namespace, or all of them for "".
func (h *history) latest(n int, namespace string) []Change {
	var changes []Change
	for _, change := range h.changes[len(h.changes)-n:] {
		if namespace == "" || namespace == change.namespace() {
			changes = append(changes, change)
		}
	}
	return changes
}

// Watcher collects changes for one reader. It never holds up a writer: one that falls too far behind expires.
type Watcher struct {
	store     *Store
	namespace string
	ready     chan struct{}

	// The store's lock guards these.
	pending []Change
	expired bool
}

// Watch returns a Watcher of the changes after a version in an execution namespace, or in all for "". It returns
// ErrExpired if the version is too old or is from another epoch.
func (s *Store) Watch(namespace string, after uint64) (*Watcher, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if after > s.version || s.version-after > uint64(len(s.history.changes)) {
		return nil, ErrExpired
	}
	w := &Watcher{store: s, namespace: namespace, ready: make(chan struct{}, 1)}
	if w.pending = s.history.latest(int(s.version-after), namespace); len(w.pending) > 0 {
		task.Notify(w.ready)
	}
	s.watchers.add(namespace, w)
	return w, nil
}

// Ready receives when Take may have something to return.
func (w *Watcher) Ready() <-chan struct{} { return w.ready }

// Take returns the changes since the last call, oldest first, and the version that the reader is then current at.
// It returns ErrExpired for ever once the reader has fallen behind.
func (w *Watcher) Take() ([]Change, uint64, error) {
	w.store.mu.Lock()
	defer w.store.mu.Unlock()
	if w.expired {
		return nil, 0, ErrExpired
	}
	changes := w.pending
	w.pending = nil
	return changes, w.store.version, nil
}

// Stop ends the Watcher. It can be called more than once.
func (w *Watcher) Stop() {
	w.store.mu.Lock()
	defer w.store.mu.Unlock()
	w.expire()
}

func (w *Watcher) expire() {
	w.pending, w.expired = nil, true
	w.store.watchers.remove(w.namespace, w)
}

func (s *Store) broadcast(change Change) {
	change.bytes = s.history.retainedBytes(change)
	s.history.add(change)
	for _, namespace := range []string{"", change.namespace()} {
		for _, w := range s.watchers[namespace] {
			if w.pending = append(w.pending, change); len(w.pending) > s.history.limit {
				w.expire()
			}
			task.Notify(w.ready)
		}
	}
}
