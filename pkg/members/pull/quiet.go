package pull

import (
	"context"
	"math/rand/v2"
	"strconv"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
	"k8s.io/utils/ptr"

	"github.com/flotilla-federation/flotilla/pkg/works/workstore"
)

// quietWatches spares an agent the echo of the reports whose fate it knows. Each watch has a mark of its own, and leaves
// out the batches that bear it. An older hub sends them all the same.
type quietWatches struct {
	mu      sync.Mutex
	current watch.Interface
	mark    workstore.Reporter
	// listing is set until the list that the watch begins with has been taken in. That list may lack a batch.
	listing bool
}

func (q *quietWatches) of(hub cache.Getter, namespace string, held *holdings) *cache.ListWatch {
	return &cache.ListWatch{
		ListWithContextFunc: cache.NewListWatchFromClient(hub, "works", namespace, fields.Everything()).ListWithContext,
		WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
			mark, listing, holding := rand.Uint64(), ptr.Deref(options.SendInitialEvents, false), ""
			if listing {
				holding = held.sum()
			}
			options.Watch = true
			w, err := hub.Get().Namespace(namespace).Resource("works").VersionedParams(&options, metav1.ParameterCodec).
				Param(workstore.QuietParameter, strconv.FormatUint(mark, 10)).Param(workstore.HoldingParameter, holding).Watch(ctx)
			if err != nil {
				return nil, err
			}
			q.opened(w, workstore.Reporter(mark), listing)
			return held.noting(w), nil
		},
	}
}

func (q *quietWatches) opened(w watch.Interface, mark workstore.Reporter, listing bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.current, q.mark, q.listing = w, mark, listing
}

func (q *quietWatches) listed() {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.listing = false
}

// reporter returns the mark for the next batch.
func (q *quietWatches) reporter() workstore.Reporter {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.listing {
		return workstore.Anyone
	}
	return q.mark
}

// doubt is for a batch that has failed, and may yet land on top of a later one. It ends the watch that would hide that.
// The reflector goes on from where it was.
func (q *quietWatches) doubt(mark workstore.Reporter) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if mark != workstore.Anyone && mark == q.mark {
		q.current.Stop()
		q.mark = workstore.Anyone
	}
}
