package index

import (
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/memberhpa"
)

// Autoscalers knows which objects are scaled by an HPA that is propagated to members.
type Autoscalers struct {
	enqueue Enqueue

	mu sync.RWMutex
	// targets holds what each HPA scales, and counts how many HPAs each target has.
	targets map[object.Key]object.Key
	counts  map[object.Key]int
}

// unknownTarget is the target of an HPA that the hub has not read yet. It stands for any object of the namespace.
func unknownTarget(namespace string) object.Key { return object.Key{Namespace: namespace} }

// NewAutoscalers returns an empty index.
func NewAutoscalers(enqueue Enqueue) *Autoscalers {
	return &Autoscalers{enqueue: enqueue, targets: map[object.Key]object.Key{}, counts: map[object.Key]int{}}
}

// Scales reports whether an HPA scales an object, and whether one that has not been read yet may.
func (a *Autoscalers) Scales(key object.Key) (scaled, unsure bool) {
	a.mu.RLock()
	defer a.mu.RUnlock()
	return a.counts[key] > 0, a.counts[unknownTarget(key.Namespace)] > 0
}

// Update notes what an HPA scales, and enqueues the objects that gain or lose it. hpa is nil if it has not been read.
func (a *Autoscalers) Update(key object.Key, hpa *unstructured.Unstructured, placed bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	before, was := a.targets[key]
	after := unknownTarget(key.Namespace)
	if hpa != nil {
		after = memberhpa.TargetOf(hpa)
	} else if was {
		after = before
	}
	if was && placed && before == after {
		return
	}
	if was {
		delete(a.targets, key)
		a.count(before, -1)
	}
	if placed {
		a.targets[key] = after
		a.count(after, 1)
	}
}

func (a *Autoscalers) count(target object.Key, change int) {
	if a.counts[target] += change; a.counts[target] == 0 {
		delete(a.counts, target)
	}
	if target != unknownTarget(target.Namespace) {
		a.enqueue.Now(target)
	}
}
