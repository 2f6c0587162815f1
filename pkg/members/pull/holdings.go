package pull

import (
	"sync/atomic"

	"k8s.io/apimachinery/pkg/watch"

	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/works/workstore"
)

// holdings lets the Works that a source has stand for a list, where the hub says that they are that list. Only the
// reflector changes their content, and it does not between asking and hearing that. An older hub always sends a list.
type holdings struct {
	source *source
	// confirmed is the last version for which the hub has said so.
	confirmed atomic.Value
}

// sum returns the value of works.HoldingParameter.
func (h *holdings) sum() string {
	h.source.mu.RLock()
	defer h.source.mu.RUnlock()
	fingerprints := make([]string, 0, len(h.source.entries))
	for _, e := range h.source.entries {
		fingerprints = append(fingerprints, e.work.Annotations[workstore.FingerprintAnnotation])
	}
	return workstore.Holding(fingerprints)
}

// noting reads a watch's bookmarks on their way to the reflector, which keeps their annotations from its store.
func (h *holdings) noting(w watch.Interface) watch.Interface {
	return drained{watch.Filter(w, func(event watch.Event) (watch.Event, bool) {
		if mark, ok := event.Object.(*workv1alpha1.Work); ok && event.Type == watch.Bookmark && mark.Annotations[workstore.UnchangedAnnotation] == "true" {
			h.confirmed.Store(mark.ResourceVersion)
		}
		return event, true
	})}
}

// drained frees the goroutine of a watch.Filter, which would wait for ever to hand on an event.
type drained struct{ watch.Interface }

func (d drained) Stop() {
	d.Interface.Stop()
	for open := true; open; {
		_, open = <-d.ResultChan()
	}
}

// confirmedAt returns the Works that the hub has left out of its list at a version, as it would have sent them.
func (h *holdings) confirmedAt(version string) (list []any) {
	if h.confirmed.Load() != version {
		return nil
	}
	h.source.mu.RLock()
	defer h.source.mu.RUnlock()
	for _, e := range h.source.entries {
		work := *e.work
		work.ResourceVersion, work.Generation, work.Status = version, 1, workv1alpha1.WorkStatus{}
		list = append(list, &work)
	}
	return list
}
