package pull

import (
	"context"
	"math/rand/v2"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
	"k8s.io/utils/ptr"

	"github.com/flotilla-federation/flotilla/pkg/members/protocol"
	"github.com/flotilla-federation/flotilla/pkg/works/workstore"
)

// echoFilter keeps the hub from sending an agent's own status updates back to it. Each watch has a random reporter id,
// and the hub leaves out of it the batches that carry that id.
type echoFilter struct {
	mu      sync.Mutex
	current watch.Interface
	id      workstore.Reporter
	// listing is set until the watch's initial list has been stored. That list may lack a batch, so none is filtered.
	listing bool
}

func (f *echoFilter) listWatch(hub *protocol.Client, held *holdings) *cache.ListWatch {
	return &cache.ListWatch{
		ListWithContextFunc: func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
			return hub.ListWorks(options).Do(ctx).Get()
		},
		WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
			id, listing, holding := workstore.Reporter(rand.Uint64()), ptr.Deref(options.SendInitialEvents, false), ""
			if listing {
				holding = held.sum()
			}
			w, err := hub.WatchWorks(options, id, holding).Watch(ctx)
			if err != nil {
				return nil, err
			}
			f.opened(w, id, listing)
			return held.observe(w), nil
		},
	}
}

func (f *echoFilter) opened(w watch.Interface, id workstore.Reporter, listing bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.current, f.id, f.listing = w, id, listing
}

func (f *echoFilter) listed() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.listing = false
}

// reporter returns the id for the next batch.
func (f *echoFilter) reporter() workstore.Reporter {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.listing {
		return workstore.Anyone
	}
	return f.id
}

// restartWatch is called for a batch that has failed, and that the hub may still apply on top of a later one. It ends
// the watch that would hide that update. The reflector resumes from where it was.
func (f *echoFilter) restartWatch(id workstore.Reporter) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if id != workstore.Anyone && id == f.id {
		f.current.Stop()
		f.id = workstore.Anyone
	}
}
