package works

import (
	"errors"

	flotillav1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/flotilla/v1alpha1"
	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
)

// historyLimit is how many changes a watch can resume across, and how many a Watcher may leave untaken.
const historyLimit = 1 << 15

// QuietParameter has a watch of the Works API leave out the reports of one Reporter. An agent has no use for the echo of
// its own, but must hear of any other change of status, to set it right.
const QuietParameter = "omitReportsOf"

// Reporter is a number that an agent draws to mark its reports with.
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
}

// isReport reports whether only the status has changed.
func (c Change) isReport() bool {
	const mark = flotillav1alpha1.RulesAnnotation
	return c.Before != nil && c.After != nil && c.Before.Generation == c.After.Generation && c.Before.Annotations[mark] == c.After.Annotations[mark]
}

func (c Change) namespace() string {
	if c.After != nil {
		return c.After.Namespace
	}
	return c.Before.Namespace
}

// history is a ring of the latest changes, whose versions are consecutive.
type history struct {
	limit   int
	changes []Change
	oldest  int
}

func (h *history) add(change Change) {
	if len(h.changes) < h.limit {
		h.changes = append(h.changes, change)
		return
	}
	h.changes[h.oldest] = change
	h.oldest = (h.oldest + 1) % h.limit
}

// latest returns those of the last n changes that are in a namespace, or all of them for "".
func (h *history) latest(n int, namespace string) []Change {
	var changes []Change
	for i := len(h.changes) - n; i < len(h.changes); i++ {
		change := h.changes[(h.oldest+i)%len(h.changes)]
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
		w.wake()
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

func (w *Watcher) wake() {
	select {
	case w.ready <- struct{}{}:
	default:
	}
}

func (s *Store) announce(change Change) {
	s.history.add(change)
	for _, namespace := range []string{"", change.namespace()} {
		for _, w := range s.watchers[namespace] {
			if w.pending = append(w.pending, change); len(w.pending) > s.history.limit {
				w.expire()
			}
			w.wake()
		}
	}
}
