package agent

import (
	"context"
	"errors"
	"fmt"
	"time"

	"golang.org/x/time/rate"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	flotillav1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/flotilla/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/kinds/interpreter"
	"github.com/flotilla-federation/flotilla/pkg/members/agent/remote"
	"github.com/flotilla-federation/flotilla/pkg/works/manifest"
)

const (
	// watchTimeout is how long a watch may lag behind a write before the member is asked directly.
	watchTimeout = 15 * time.Second
	// A copy that keeps being changed is repaired repairBurst times at once, then once in each repairInterval.
	repairBurst    = 5
	repairInterval = 10 * time.Second
	// maxRounds bounds the conflicts and rejected fields of one sync.
	maxRounds = 10
)

var (
	// errWaiting marks a delay that is no failure.
	errWaiting = errors.New("waiting")

	errContested = fmt.Errorf("something on the member keeps changing or deleting the copy; it is restored every %s", repairInterval)
)

// delivery is one sync of a Work that is not terminating.
type delivery struct {
	*agent
	key    object.Key
	work   *workv1alpha1.Work
	state  *objectState
	copies *remote.Copies
	remote remote.Object

	// observed is the member's object, or nil. live is set once it comes from a request of this sync.
	observed *unstructured.Unstructured
	live     bool
	again    time.Duration
}

func (a *agent) deliver(ctx context.Context, key object.Key, work *workv1alpha1.Work, rendered *unstructured.Unstructured, state *objectState) outcome {
	resource, err := a.client.Find(ctx, rendered.GroupVersionKind())
	if errors.Is(err, remote.ErrNotServed) {
		return outcome{err: err, needs: prerequisite{kind: rendered.GroupVersionKind()}}
	} else if err != nil {
		return outcome{err: err, unobserved: true}
	}
	copies, err := a.watches.Of(ctx, resource)
	if err != nil {
		return outcome{err: err, unobserved: true}
	}

	if rules := a.Kinds.Rules(rendered.GroupVersionKind()); rules != state.rules {
		// Other rules may keep other fields, so the last write says nothing of the next.
		state.rules, state.fingerprint, state.rejection = rules, "", nil
	}
	known := copies.Get(key)
	d := &delivery{agent: a, key: key, work: work, state: state, copies: copies, remote: a.client.Object(resource, key), observed: known.Current}
	if known.Current == nil && state.unwatched || !known.AheadSince.IsZero() && time.Since(known.AheadSince) >= watchTimeout {
		if err := d.read(ctx); err != nil {
			return outcome{err: err, unobserved: true}
		}
	}
	if d.observed == nil && !held(work) {
		if wait := a.order.beforeCreating(key, time.Now()); wait.err != nil {
			return wait
		}
	}
	switch wantedAgain := d.observed != nil && orphaningData(d.observed); {
	case wantedAgain && d.observed.GetDeletionTimestamp() == nil:
		err = dropDataFinalizer(ctx, d.remote, d.observed)
	case wantedAgain:
		// A deletion cannot be called off.
		err = a.orphanData(ctx, d.remote, d.observed)
	case !held(work):
		if err = d.converge(ctx, rendered); err == nil && state.orphanedData {
			// A stale label is no reason to report the copy as failed. Its next change brings another try.
			state.orphanedData = a.unlabelData(ctx, key.Namespace, manifest.TemplateUID(rendered)) != nil
		}
	}

	known = copies.Get(key)
	result := outcome{
		err: err, resource: resource, rules: state.rules, again: d.again,
		seen: d.observed, observed: reportable(state.rules, rendered, d.observed, known.Undeleted),
	}
	if d.observed == nil && result.observed == nil && !interpreter.LongRunning(rendered) {
		result.lastReport = lastReport(work, resource, key, err)
	}
	if err == nil && (state.unwatched || !known.AheadSince.IsZero()) {
		result.again = watchTimeout
	}
	if remote.LacksNamespace(err) {
		result.needs = prerequisite{namespace: key.Namespace}
	}
	return result
}

// converge writes the copy if it needs it. Every write is conditional on the version that it was decided from.
func (d *delivery) converge(ctx context.Context, rendered *unstructured.Unstructured) error {
	if err := d.remember(rendered); err != nil {
		return err
	}
	var err error
	for range maxRounds {
		if err := d.dropUnknownDefaults(ctx); err != nil {
			return err
		}
		desired := d.state.desired
		if d.observed != nil {
			var failure error
			if desired, failure = d.state.rules.Retain(desired, d.observed); failure != nil {
				return failure
			}
		}
		ended, uncertain := d.ended(rendered)

		switch decide(desired, d.observed, copyState{live: d.live, ended: ended, fingerprint: d.state.fingerprint}) {
		case leave:
			return uncertain
		case reject:
			return conflict(desired, d.observed)
		case await:
			return fmt.Errorf("%w for the member to finish deleting its copy, to create it again", errWaiting)
		case read:
		case write:
			if err := d.mayWrite(); err != nil {
				return err
			}
			var resuming bool
			if resuming, err = d.resumeIndexes(ctx, desired); !resuming {
				if err = d.write(ctx, desired); err == nil {
					return d.wrote()
				}
			} else if err == nil {
				break
			}
			if d.learnUnknownFields(ctx, err) {
				continue
			}
			// A NotFound is of a copy that went between the read and the write.
			raced := apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) || d.observed != nil && apierrors.IsNotFound(err)
			if !raced {
				if !remote.LacksNamespace(err) && !apierrors.IsNotFound(err) {
					d.state.rejection, d.state.rejectedFor = err, uidOf(d.observed)
				}
				return err
			}
		}
		if err := d.read(ctx); err != nil {
			return err
		}
	}
	return err
}

// remember hashes a manifest once, and resets the writeState if its content is new.
func (d *delivery) remember(rendered *unstructured.Unstructured) error {
	if d.state.rendered == rendered {
		return nil
	}
	hashed, err := manifest.WithHash(rendered)
	if err != nil {
		return fmt.Errorf("encoding the manifest: %w", err)
	}
	if d.state.hashed == nil || manifest.Hash(hashed) != manifest.Hash(d.state.hashed) {
		d.state.writeState = writeState{desired: hashed}
		d.backoff.Forget(d.key)
	}
	d.state.rendered, d.state.hashed = rendered, hashed
	return nil
}

// mayWrite keeps events on the copy from turning a rejection, or a fight with another writer, into a busy loop.
func (d *delivery) mayWrite() error {
	if wait := time.Until(d.state.retryAt); d.state.rejection != nil && wait > 0 && d.state.rejectedFor == uidOf(d.observed) {
		d.again = wait
		return d.state.rejection
	}
	d.state.rejection = nil
	if d.state.repairs != nil {
		if lacking := 1 - d.state.repairs.Tokens(); lacking > 0 {
			d.again = time.Duration(lacking*float64(repairInterval)) + time.Millisecond
			return errContested
		}
	}
	return nil
}

func (d *delivery) wrote() (err error) {
	d.metrics.applies.Inc()
	// Only a copy that the member has altered needs one.
	if d.state.fingerprint = ""; !manifest.Covers(d.observed, d.state.desired) {
		d.state.fingerprint, err = manifest.Fingerprint(d.observed, d.state.desired)
	}
	return err
}

// countRepair counts a write that changed the copy. The first of each manifest is no repair.
func (d *delivery) countRepair() {
	if d.state.repairs == nil {
		d.state.repairs = rate.NewLimiter(rate.Every(repairInterval), repairBurst)
		return
	}
	d.state.repairs.Allow()
}

func (d *delivery) read(ctx context.Context) error {
	obj, err := d.remote.Get(ctx)
	if err == nil {
		d.observe(obj)
	}
	return err
}

// observe records what a request returned.
func (d *delivery) observe(obj *unstructured.Unstructured) {
	d.observed, d.live = obj, true
	stamped := obj != nil && manifest.Label(obj, flotillav1alpha1.HubLabel) == d.HubID
	d.state.unwatched = obj != nil && !stamped
	if stamped {
		d.copies.Returned(obj, time.Now())
	} else {
		d.copies.Missed(d.key)
	}
}

func uidOf(obj *unstructured.Unstructured) types.UID {
	if obj == nil {
		return ""
	}
	return obj.GetUID()
}

func held(work *workv1alpha1.Work) bool {
	return work.Spec.SuspendDispatching != nil && *work.Spec.SuspendDispatching
}
