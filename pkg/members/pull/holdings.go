package pull

import (
	"sync/atomic"

	"k8s.io/apimachinery/pkg/watch"

	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/works/workstore"
)

// holdings skips a relist when the hub confirms that the cached Works are current. Only the reflector changes their
// content, and it does not do so between the request and the confirmation.
type holdings struct {
	source *source
	// confirmed is the last version for which the hub has confirmed that.
	confirmed atomic.Value
}

// sum returns the value of workstore.HoldingParameter.
func (h *holdings) sum() string {
	h.source.mu.RLock()
	defer h.source.mu.RUnlock()
	fingerprints := make([]string, 0, len(h.source.entries))
	for _, e := range h.source.entries {
		fingerprints = append(fingerprints, e.work.Annotations[workstore.FingerprintAnnotation])
	}
	return workstore.Holding(fingerprints)
}

// observe reads a watch's bookmarks before the reflector does, which would not pass their annotations to its store.
func (h *holdings) observe(w watch.Interface) watch.Interface {
	return drainingWatch{watch.Filter(w, func(event watch.Event) (watch.Event, bool) {
		if bookmark, ok := event.Object.(*workv1alpha1.Work); ok && event.Type == watch.Bookmark && bookmark.Annotations[workstore.UnchangedAnnotation] == "true" {
			h.confirmed.Store(bookmark.ResourceVersion)
		}
		return event, true
	})}
}

// drainingWatch frees the goroutine of a watch.Filter, which would otherwise block for ever on sending an event.
type drainingWatch struct{ watch.Interface }

func (d drainingWatch) Stop() {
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
