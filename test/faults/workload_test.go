package faults

import (
	"context"
	"errors"
	"math/rand/v2"
	"strconv"
	"sync"
	"time"

	. "github.com/onsi/ginkgo/v2"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-federation/flotilla/test/faults/check"
)

const (
	writers = 6
	// A writer rests this long on average, and gives up on a request after requestTimeout.
	writerRest     = 500 * time.Millisecond
	requestTimeout = 3 * time.Second
)

// writer is the only one that writes its objects, one request at a time and each through any hub.
type writer struct {
	random   *rand.Rand
	hubs     []*node
	subjects []subject
	// calm is set between rounds.
	calm   bool
	serial check.Serial
	steps  []check.Step
}

type workload struct {
	subjects []subject
	writers  []*writer
	// writerOf has the writer of each subject.
	writerOf []*writer
}

func newWorkload(seed uint64, hubs []*node) workload {
	w := workload{subjects: subjects()}
	for i := range uint64(writers) {
		w.writers = append(w.writers, &writer{random: rand.New(rand.NewPCG(seed, i+1)), hubs: hubs, calm: true})
	}
	turn := 0
	for _, s := range w.subjects {
		writer := w.writers[turn%writers]
		if w.writerOf = append(w.writerOf, writer); s.life != fixed {
			writer.subjects, turn = append(writer.subjects, s), turn+1
		}
	}
	return w
}

// start has the writers create, edit, scale and delete at random. stop waits for their last requests.
func (w workload) start() (stop func()) {
	writing, cancel := context.WithCancel(ctx)
	var running sync.WaitGroup
	for _, writer := range w.writers {
		running.Go(func() {
			defer GinkgoRecover()
			for writer.calm = false; writing.Err() == nil; time.Sleep(time.Duration(writer.random.Int64N(int64(2 * writerRest)))) {
				_ = writer.visit(writer.subjects[writer.random.IntN(len(writer.subjects))], always)
			}
			writer.calm = true
		})
	}
	return func() {
		cancel()
		running.Wait()
	}
}

func always(client.Object) bool      { return true }
func never(client.Object) bool       { return false }
func missing(obj client.Object) bool { return obj.GetUID() == "" }

// populate creates what is missing.
func (w workload) populate() error { return w.visitAll(missing) }

// reread reads every object, so that the last writes are checked too.
func (w workload) reread() error { return w.visitAll(never) }

func (w workload) visitAll(due func(client.Object) bool) error {
	for i, s := range w.subjects {
		if err := w.writerOf[i].visit(s, due); err != nil {
			return err
		}
	}
	return nil
}

// calm edits every unsettled object so that the fleet can settle.
func (w workload) calm() (failure error) {
	for i, s := range w.subjects {
		if s.unsettled != nil {
			failure = errors.Join(failure, w.writerOf[i].visit(s, s.unsettled))
		}
	}
	return failure
}

func (w workload) steps() (steps []check.Step) {
	for _, writer := range w.writers {
		steps = append(steps, writer.steps...)
	}
	return steps
}

func (w *writer) request(send func(context.Context, client.Client) error) error {
	limited, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	return send(limited, w.hubs[w.random.IntN(len(w.hubs))].api)
}

func (w *writer) record(s subject, step check.Step) {
	if step.Object = s.blank.GetName(); s.life != swept {
		w.steps = append(w.steps, step)
	}
}

// visit reads an object, and changes it if that is due. One that does not exist has no UID.
func (w *writer) visit(s subject, due func(client.Object) bool) error {
	obj := s.blank.DeepCopyObject().(client.Object)
	err := w.request(func(ctx context.Context, hub client.Client) error {
		return hub.Get(ctx, client.ObjectKeyFromObject(obj), obj)
	})
	if err != nil && !absent(err) {
		return err
	}
	w.record(s, check.Step{Outcome: check.Read, To: serialOf(obj)})
	if obj.GetDeletionTimestamp() != nil || !due(obj) {
		return nil
	}
	return w.change(s, obj)
}

// absent tells the 404 of an object from that of a path which is not served, and says nothing of the object.
func absent(err error) bool {
	var status *apierrors.StatusError
	return apierrors.IsNotFound(err) && !apierrors.IsUnexpectedServerError(err) &&
		errors.As(err, &status) && status.ErrStatus.Details != nil && status.ErrStatus.Details.Name != ""
}

// change makes at most one write, on condition that the object is still as it was read.
func (w *writer) change(s subject, obj client.Object) error {
	step := check.Step{Outcome: check.Acknowledged, From: serialOf(obj)}
	var deleting bool
	switch {
	case missing(obj):
	case s.life == batch:
		if deleting = busy(obj) == "" || w.oneIn(10); !deleting {
			return nil
		}
	case s.life != lasting:
		deleting = w.oneIn(5)
	}
	if !deleting {
		w.serial++
		step.To = w.serial
		obj.SetAnnotations(with(obj.GetAnnotations(), serialAnnotation, strconv.Itoa(int(w.serial))))
		if s.edit != nil {
			s.edit(w, obj)
		}
	}
	err := w.request(func(ctx context.Context, hub client.Client) error {
		switch {
		case deleting:
			return hub.Delete(ctx, obj, client.Preconditions{ResourceVersion: new(obj.GetResourceVersion())}, client.PropagationPolicy(metav1.DeletePropagationBackground))
		case missing(obj):
			return hub.Create(ctx, obj)
		}
		return hub.Update(ctx, obj)
	})
	if apierrors.IsInvalid(err) {
		Fail("The workload has made an invalid object: " + err.Error())
	}
	if err != nil {
		step.Outcome = check.Unanswered
	}
	w.record(s, step)
	return err
}
