package trainer

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/flotilla-federation/flotilla/pkg/kinds/training"
)

const (
	// batchSize is about how many pods or Services one sync creates or deletes. Their arrival in the cache brings
	// the next sync, so a large job neither holds up others nor misses its own suspension.
	batchSize = 100
	// maxWave is the most requests that a sync has in flight.
	maxWave = 16
	// namesShown is how many objects an Event names.
	namesShown = 5
)

// dependents creates and deletes a job's pods, or its Services.
type dependents[T metav1.Object] struct {
	owner      *jobSync
	kind, noun string
	client     interface {
		Create(context.Context, T, metav1.CreateOptions) (T, error)
		Delete(context.Context, string, metav1.DeleteOptions) error
	}
	writes *writes
}

// batch is the outcome of a sync's requests of one sort.
type batch struct {
	done []metav1.Object
	// err is the first failure.
	err error
}

func (b *batch) full() bool { return len(b.done) >= batchSize }

// send makes up to n requests in waves that start with one and double, and stops after a wave that is rejected:
// whatever rejects one replica will reject the others. A request returns no object if it had nothing to do.
func (b *batch) send(n int, request func(i int) (metav1.Object, error)) {
	for next, size, rejected := 0, 1, false; next < n && !rejected && !b.full(); next, size = next+size, min(2*size, maxWave) {
		objects, errs := make([]metav1.Object, min(size, n-next)), make([]error, size)
		var wave sync.WaitGroup
		for i := range objects {
			wave.Go(func() { objects[i], errs[i] = request(next + i) })
		}
		wave.Wait()
		for i, object := range objects {
			if errs[i] == nil && object != nil {
				b.done = append(b.done, object)
			}
			b.err = cmp.Or(b.err, errs[i])
			rejected = rejected || errs[i] != nil && !apierrors.IsAlreadyExists(errs[i])
		}
	}
}

func (d dependents[T]) create(ctx context.Context, replicas []training.Replica, build func(training.Replica) (T, error)) batch {
	var b batch
	for len(replicas) > 0 {
		n := slices.IndexFunc(replicas, func(r training.Replica) bool { return r.Role != replicas[0].Role })
		if n < 0 {
			n = len(replicas)
		}
		b.send(n, func(i int) (metav1.Object, error) {
			object, err := build(replicas[i])
			if err != nil {
				return nil, err
			}
			return d.client.Create(ctx, object, metav1.CreateOptions{})
		})
		replicas = replicas[n:]
	}
	for _, object := range b.done {
		d.writes.stored(object)
	}
	d.report(ctx, "Create", b)
	return b
}

func (d dependents[T]) delete(ctx context.Context, objects []T) error {
	var b batch
	b.send(len(objects), func(i int) (metav1.Object, error) {
		err := d.client.Delete(ctx, objects[i].GetName(), metav1.DeleteOptions{Preconditions: metav1.NewUIDPreconditions(string(objects[i].GetUID()))})
		if superseded(err) {
			return nil, nil
		}
		return objects[i], err
	})
	for _, object := range b.done {
		d.writes.removed(object)
	}
	d.report(ctx, "Delete", b)
	return b.err
}

// report records one Event for all that was done, and one for the first failure.
func (d dependents[T]) report(ctx context.Context, verb string, b batch) {
	if len(b.done) > 0 {
		d.owner.recorder.Event(d.owner.object, corev1.EventTypeNormal, "Successful"+verb+d.kind, verb+"d "+enumerate(d.noun, b.done))
	}
	if b.err != nil && ctx.Err() == nil {
		d.owner.recorder.Eventf(d.owner.object, corev1.EventTypeWarning, "Failed"+verb+d.kind, "Failed to %s a %s: %v", strings.ToLower(verb), d.noun, b.err)
	}
}

func enumerate(noun string, objects []metav1.Object) string {
	if len(objects) == 1 {
		return noun + ": " + objects[0].GetName()
	}
	var names []string
	for _, object := range objects[:min(len(objects), namesShown)] {
		names = append(names, object.GetName())
	}
	text := noun + "s: " + strings.Join(names, ", ")
	if more := len(objects) - len(names); more > 0 {
		text += fmt.Sprintf(" and %d more", more)
	}
	return text
}
