package trainer

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/flotilla-federation/flotilla/pkg/kinds/training"
)

const (
	// cacheSyncTimeout is how long a job waits for the caches to show its own writes. They never will on a cluster
	// that was restored from a backup.
	cacheSyncTimeout = time.Minute

	firstBackOff, maxBackOff = 500 * time.Millisecond, time.Minute
)

// jobState is what one sync of a job leaves for the next. It saves requests and Events; a restart loses nothing else.
type jobState struct {
	uid        types.UID
	generation int64

	// job, pods and services are the last writes, which the caches may not show yet.
	job, pods, services writes
	wrote               time.Time
	// recorded are the Events of the last plan.
	recorded []training.Event
	// creation follows a rejected create. Nothing is created until it is over, whatever else changes.
	creation backOff
	// restarts backs off the restarts of each replica, by name, since no kubelet does so for a pod that is made anew.
	restarts map[string]backOff
}

// backOff is a wait that doubles for as long as its cause keeps coming back.
type backOff struct {
	wait  time.Duration
	until time.Time
}

// next returns the wait that begins now.
func (b backOff) next(now time.Time) backOff {
	wait := firstBackOff
	if now.Sub(b.until) < maxBackOff {
		wait = min(max(2*b.wait, firstBackOff), maxBackOff)
	}
	return backOff{wait: wait, until: now.Add(wait)}
}

// writes are those to one resource.
type writes struct {
	// version is the highest that a write has returned. A deletion returns none.
	version string
	deleted sets.Set[types.UID]
}

func (w *writes) stored(object metav1.Object) {
	if !reached(w.version, object.GetResourceVersion()) || w.version == "" {
		w.version = object.GetResourceVersion()
	}
}

func (w *writes) removed(object metav1.Object) {
	if w.deleted == nil {
		w.deleted = sets.New[types.UID]()
	}
	w.deleted.Insert(object.GetUID())
}

// observed reports whether a cache that had got to a version, and then held these objects, showed the writes.
func observed[T metav1.Object](w writes, version string, objects []T) bool {
	for _, object := range objects {
		if object.GetDeletionTimestamp() == nil && w.deleted.Has(object.GetUID()) {
			return false
		}
	}
	return reached(version, w.version)
}

// reached is also true if either version is unknown.
func reached(version, wanted string) bool {
	order, err := resourceversion.CompareResourceVersion(version, wanted)
	return err != nil || order >= 0
}
