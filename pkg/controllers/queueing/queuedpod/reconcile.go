package queuedpod

import (
	"context"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	kueue "github.com/flotilla-federation/flotilla/pkg/apis/external/kueue/v1beta2"
	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	"github.com/flotilla-federation/flotilla/pkg/controllers/queueing/queued"
	"github.com/flotilla-federation/flotilla/pkg/queueing"
	"github.com/flotilla-federation/flotilla/pkg/queueing/pods"
)

const (
	// conflictDelay is the wait after a write has lost to another.
	conflictDelay = 50 * time.Millisecond
	// maxWarned is how many pods of a group get one warning.
	maxWarned = 10
)

type reconciler struct {
	hub      client.Client
	live     client.Reader
	managed  cache.Cache
	fleet    queueing.Fleet
	recorder queued.Recorder
	history  history
	// warned holds, by key, the set of warnings of the last decision. One key has one reconcile at a time.
	warned sync.Map
}

// Reconcile asks the caches whether there is anything to do, and the API server what. A step for one pod depends on
// all the others and on the Workload, which no precondition of a write can cover.
func (r *reconciler) Reconcile(ctx context.Context, work object.Key) (reconcile.Result, error) {
	key := pods.Key{Namespace: work.Namespace, Name: work.Name, Group: work.Kind == groupKind}
	deleted := r.history.deletions(key)
	state, err := r.read(ctx, key, r.managed, r.hub, client.MatchingFields{byGroup: key.Name}, deleted)
	if err != nil {
		return reconcile.Result{}, err
	}
	plan := pods.Decide(state, time.Now())
	if writes(state, plan) {
		known := deleted.Clone()
		for _, pod := range state.Pods {
			known.Insert(pod.Name)
		}
		if state, err = r.read(ctx, key, r.live, r.live, client.MatchingLabels{kueue.PodGroupLabel: key.Name}, known); err != nil {
			return reconcile.Result{}, err
		}
		plan = pods.Decide(state, time.Now())
		switch err := r.apply(ctx, state, plan); {
		case apierrors.IsConflict(err), apierrors.IsAlreadyExists(err):
			return reconcile.Result{RequeueAfter: conflictDelay}, nil
		case err != nil:
			return reconcile.Result{}, err
		}
	}
	r.history.forget(key, deleted.Clone().Delete(state.Vanished...))
	r.warn(key, plan.Warnings)
	return reconcile.Result{RequeueAfter: plan.Recheck}, nil
}

// read returns objects that must not be changed. known names pods that the key has had.
func (r *reconciler) read(ctx context.Context, key pods.Key, podReader, workloads client.Reader, inGroup client.ListOption, known sets.Set[string]) (pods.State, error) {
	state := pods.State{Key: key}
	var list corev1.PodList
	var err error
	if key.Group {
		err = podReader.List(ctx, &list, client.InNamespace(key.Namespace), inGroup, client.UnsafeDisableDeepCopy)
	} else {
		list.Items = make([]corev1.Pod, 1)
		err = podReader.Get(ctx, client.ObjectKey{Namespace: key.Namespace, Name: key.Name}, &list.Items[0])
	}
	if client.IgnoreNotFound(err) != nil {
		return state, err
	}

	if key.Group {
		var namespace corev1.Namespace
		if err := r.hub.Get(ctx, client.ObjectKey{Name: key.Namespace}, &namespace); client.IgnoreNotFound(err) != nil {
			return state, err
		}
		state.Closing = namespace.DeletionTimestamp != nil
	}

	missing := known.Clone()
	w := &kueue.Workload{}
	if err := workloads.Get(ctx, client.ObjectKey{Namespace: key.Namespace, Name: key.WorkloadName()}, w); client.IgnoreNotFound(err) != nil {
		return state, err
	} else if err == nil {
		state.Workload = w
		if owner, ok := pods.KeyOfWorkload(w); ok && owner == key {
			missing.Insert(pods.Named(w)...)
		}
	}

	for i := range list.Items {
		if pod := &list.Items[i]; queueing.Queued(pod) && pods.KeyOf(pod) == key {
			state.Pods = append(state.Pods, pods.Pod{Pod: pod, Presence: r.fleet.Presence(podKey(key, pod.Name), pod)})
			missing.Delete(pod.Name)
		}
	}
	for _, name := range sets.List(missing) {
		if r.fleet.Presence(podKey(key, name), nil) != queueing.Running {
			continue
		}
		// The name may have passed to a pod that has nothing to do with this key, and runs for ever.
		var successor corev1.Pod
		switch err := r.live.Get(ctx, client.ObjectKey{Namespace: key.Namespace, Name: name}, &successor); {
		case client.IgnoreNotFound(err) != nil:
			return state, err
		case err != nil || pods.Gated(&successor) || queueing.Queued(&successor) && pods.KeyOf(&successor) == key:
			state.Vanished = append(state.Vanished, name)
		}
	}
	return state, nil
}

func podKey(key pods.Key, name string) object.Key {
	return object.Key{Group: pods.Kind.Group, Kind: pods.Kind.Kind, Namespace: key.Namespace, Name: name}
}

// warn records the warnings that are new.
func (r *reconciler) warn(key pods.Key, warnings []pods.Warning) {
	stored, _ := r.warned.LoadAndDelete(key)
	before, _ := stored.(sets.Set[string])
	current := sets.New[string]()
	for _, warning := range warnings {
		for _, pod := range warning.Pods[:min(maxWarned, len(warning.Pods))] {
			id := string(pod.UID) + warning.Message
			current.Insert(id)
			if !before.Has(id) {
				r.recorder.Warning(pod.Pod, warning.Reason, warning.Message)
			}
		}
	}
	if len(current) > 0 {
		r.warned.Store(key, current)
	}
}
