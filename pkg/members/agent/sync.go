package agent

import (
	"context"
	"errors"
	"time"

	"golang.org/x/time/rate"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/klog/v2"

	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/kinds/interpreter"
	"github.com/flotilla-federation/flotilla/pkg/members/agent/remote"
	"github.com/flotilla-federation/flotilla/pkg/works/manifest"
)

// unobservedRetries is how often the agent fails to see a copy before it says so. Until then the hub keeps the status
// that it has, so a brief failure at a start changes nothing.
const unobservedRetries = 6

// objectState is what the agent remembers about one object between syncs. Only the worker that holds the key uses it,
// and losing it costs requests, not correctness.
type objectState struct {
	// shared is the manifest as the Source has it, and addressed the same for the Work with that UID.
	shared, addressed *unstructured.Unstructured
	addressedTo       types.UID
	// rendered is the addressed manifest, and hashed the same with its hash.
	rendered, hashed *unstructured.Unstructured
	// rules are those of the last attempt.
	rules interpreter.Rules
	writeState
	// unwatched is set while an object of this name exists without the hub's stamp.
	unwatched  bool
	unnamed    bool
	statusWait statusWait
	// orphanedData is set once a withdrawal has left claims with the retained-for label.
	orphanedData bool

	reported    *workv1alpha1.WorkStatus
	reportedFor types.UID
	logged      string
}

// writeState is the part of an objectState that is reset with each new manifest.
type writeState struct {
	// desired is the hashed manifest less the defaults among the first so many fields that the member does not know.
	desired        *unstructured.Unstructured
	unknownChecked int
	// fingerprint is that of the copy after the last write.
	fingerprint string
	// repairs limits the writes after the first.
	repairs *rate.Limiter
	// rejection stands in for the member's answer until retryAt, unless the copy is no longer the one that was rejected.
	rejection   error
	rejectedFor types.UID
	retryAt     time.Time
}

// outcome is the result of one sync of a Work.
type outcome struct {
	// err says why the member is not as the Work asks.
	err error
	// unobserved is set if the agent could not tell what the member has.
	unobserved bool
	// observed is the copy to report on, if there is one.
	observed *unstructured.Unstructured
	rules    interpreter.Rules
	resource remote.Resource
	// seen is the member's object, whoever's it is. An error may quote it.
	seen *unstructured.Unstructured
	// again, if set, is when to look again, in place of the back-off.
	again time.Duration
	// needs is what the member must gain before the Work can succeed.
	needs prerequisite
	// lastReport is the report on a finished copy that is gone, in place of observed.
	lastReport []workv1alpha1.ManifestStatus
	// deleting is set once a terminating Work's copy is on its way out.
	deleting bool
	// retention is set if a terminating Work's copy stays.
	retention workv1alpha1.Retention
}

func (a *agent) sync(ctx context.Context, key object.Key, priority int) {
	work := a.Source.Get(key)
	if work == nil {
		a.waiting.set(key, prerequisite{})
		if err := a.checkUnnamed(ctx, key); err != nil {
			a.queue.after(key, a.backoff.When(key), backlog)
		} else {
			a.backoff.Forget(key)
		}
		return
	}
	state := a.stateOf(key)
	a.setUnnamed(state, false)

	var result outcome
	rendered := state.manifestOf(work)
	switch {
	case rendered == nil:
		result.err = errors.New("the Work has no manifest")
	case work.DeletionTimestamp != nil:
		state.rendered, state.hashed, state.writeState = nil, nil, writeState{}
		result = a.withdraw(ctx, key, work, rendered, state)
	default:
		state.statusWait = statusWait{}
		result = a.deliver(ctx, key, work, rendered, state)
	}
	if ctx.Err() != nil {
		return
	}
	a.waiting.set(key, result.needs)

	var problem string
	if result.err != nil {
		problem = bounded(manifest.Redact(result.err.Error(), rendered, result.seen))
	}
	failed := result.err != nil && result.again == 0
	if !result.unobserved || a.backoff.NumRequeues(key) >= unobservedRetries {
		if failed && !errors.Is(result.err, errWaiting) {
			a.metrics.errors.Inc()
			if problem != state.logged {
				klog.FromContext(ctx).Info("Cannot bring a copy in step with its Work", "object", key, "problem", problem)
			}
		}
		state.logged = problem
		status := statusOf(work, state.lastConditions(work), result, problem, metav1.Now())
		if unread(status) {
			// The script may have failed by a timeout, and the copy may never change again.
			a.queue.after(key, lastRetry, backlog)
		}
		if err := a.report(ctx, key, work, state, status); err != nil {
			klog.FromContext(ctx).V(2).Info("Cannot report on a Work", "object", key, "err", err)
			failed = true
		}
	}

	if priority = retryPriority(result, priority); failed {
		delay := a.backoff.When(key)
		state.retryAt = time.Now().Add(delay)
		a.queue.after(key, delay, priority)
	} else if result.err == nil {
		a.backoff.Forget(key)
	}
	if result.again > 0 {
		a.queue.after(key, result.again, priority)
	}
	if a.order.synced(key, work, result, time.Now()) {
		a.wakeRetained(key)
	}
	// The Work may have changed during the sync.
	if now := a.Source.Get(key); now == nil || now.UID != work.UID || now.Generation != work.Generation {
		a.order.changed(key, now, arriving, time.Now())
	}
}

func (a *agent) stateOf(key object.Key) *objectState {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.states[key] == nil {
		a.states[key] = &objectState{}
	}
	return a.states[key]
}

func (a *agent) forget(key object.Key) {
	a.mu.Lock()
	defer a.mu.Unlock()
	delete(a.states, key)
}

// manifestOf returns the same address for as long as the manifest is the same, or nil.
func (m *objectState) manifestOf(work *workv1alpha1.Work) *unstructured.Unstructured {
	shared := ManifestOf(work)
	if shared == nil {
		return nil
	}
	if shared != m.shared || work.UID != m.addressedTo {
		m.shared, m.addressed, m.addressedTo = shared, object.WithWorkIdentity(shared, work), work.UID
	}
	return m.addressed
}

// ManifestOf returns the manifest of a Work from a Source, or nil.
func ManifestOf(work *workv1alpha1.Work) *unstructured.Unstructured {
	if len(work.Spec.Workload.Manifests) == 0 {
		return nil
	}
	obj, _ := work.Spec.Workload.Manifests[0].Object.(*unstructured.Unstructured)
	return obj
}
