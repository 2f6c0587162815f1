package agent

import (
	"context"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	"github.com/flotilla-federation/flotilla/pkg/kube/task"
	"github.com/flotilla-federation/flotilla/pkg/members/agent/remote"
)

const (
	minPollInterval = 50 * time.Millisecond
	maxPollInterval = 5 * time.Second
)

// prerequisite is a namespace or a kind that the member lacks. The zero value is nothing.
type prerequisite struct {
	namespace string
	kind      schema.GroupVersionKind
}

// prerequisitePoller wakes Works when their prerequisite arrives, whoever brings it. It asks the member once for all the
// Works that wait for the same thing, so it can ask more often than they retry.
type prerequisitePoller struct {
	client *remote.Client
	wake   func(object.Key)
	soon   chan struct{}

	mu    sync.Mutex
	needs map[object.Key]prerequisite
}

func newPrerequisitePoller(client *remote.Client, wake func(object.Key)) *prerequisitePoller {
	return &prerequisitePoller{client: client, wake: wake, soon: make(chan struct{}, 1), needs: map[object.Key]prerequisite{}}
}

func (w *prerequisitePoller) set(key object.Key, need prerequisite) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if need == (prerequisite{}) {
		delete(w.needs, key)
	} else if w.needs[key] != need {
		w.needs[key] = need
		w.pollSoon()
	}
}

func (w *prerequisitePoller) pollSoon() { task.Notify(w.soon) }

func (w *prerequisitePoller) run(ctx context.Context) {
	for delay := maxPollInterval; ; delay = min(2*delay, maxPollInterval) {
		select {
		case <-ctx.Done():
			return
		case <-time.After(delay):
		case <-w.soon:
			// A stream of hints must not become a stream of requests.
			time.Sleep(minPollInterval)
			delay = minPollInterval
		}
		w.poll(ctx)
	}
}

func (w *prerequisitePoller) poll(ctx context.Context) {
	waiters, kinds := map[prerequisite][]object.Key{}, false
	w.mu.Lock()
	for key, need := range w.needs {
		waiters[need] = append(waiters[need], key)
		kinds = kinds || need.namespace == ""
	}
	w.mu.Unlock()
	// Failures are left for the Works' own retries to report.
	if kinds && w.client.Refresh(ctx) != nil {
		return
	}
	for need, keys := range waiters {
		if w.met(ctx, need) {
			for _, key := range keys {
				w.wake(key)
			}
		}
	}
}

func (w *prerequisitePoller) met(ctx context.Context, need prerequisite) bool {
	if need.namespace != "" {
		active, err := w.client.NamespaceActive(ctx, need.namespace)
		return err == nil && active
	}
	_, err := w.client.Find(ctx, need.kind)
	return err == nil
}
