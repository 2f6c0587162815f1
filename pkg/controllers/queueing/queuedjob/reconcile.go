package queuedjob

import (
	"context"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	kueue "github.com/flotilla-federation/flotilla/pkg/apis/external/kueue/v1beta2"
	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	"github.com/flotilla-federation/flotilla/pkg/controllers/queueing/queued"
	"github.com/flotilla-federation/flotilla/pkg/queueing"
	"github.com/flotilla-federation/flotilla/pkg/queueing/jobs"
	"github.com/flotilla-federation/flotilla/pkg/queueing/workload"
)

const (
	// recheckInterval is for what no event announces, such as the end of someone else's Workload that has a job's name. It also
	// bounds how long quota would idle if the fleet missed a change.
	recheckInterval = 10 * time.Second
	// conflictDelay leaves time for the cache to catch up.
	conflictDelay = 100 * time.Millisecond
)

type reconciler struct {
	kinds    map[schema.GroupKind]schema.GroupVersionKind
	jobs     client.Reader
	hub      client.Client
	live     client.Reader
	recorder queued.Recorder
	fleet    queueing.Fleet
}

// scope is a job and its Workload, either of which may be nil, and the step that they call for.
type scope struct {
	*reconciler
	key  object.Key
	job  *jobs.Job
	w    *kueue.Workload
	step jobs.Step
}

// Reconcile takes one step. The event of that write brings the next.
func (r *reconciler) Reconcile(ctx context.Context, key object.Key) (reconcile.Result, error) {
	s, err := r.decide(ctx, key, r.jobs, r.hub)
	if err == nil && s.step.Action != jobs.Rest && s.step.Action != jobs.AwaitStop {
		// A resource version guards only the object that is written, and each step also rests on the other.
		s, err = r.decide(ctx, key, r.live, r.live)
	}
	if err != nil {
		return reconcile.Result{}, err
	}
	switch err := s.apply(ctx); {
	case apierrors.IsConflict(err), apierrors.IsAlreadyExists(err):
		return reconcile.Result{RequeueAfter: conflictDelay}, nil
	case err != nil:
		return reconcile.Result{}, fmt.Errorf("%s: %s: %w", key, s.step.Action, err)
	case s.step.Action == jobs.AwaitStop, s.step.Action == jobs.Complain:
		return reconcile.Result{RequeueAfter: recheckInterval}, nil
	}
	return reconcile.Result{}, nil
}

func (r *reconciler) decide(ctx context.Context, key object.Key, jobsFrom, workloadsFrom client.Reader) (*scope, error) {
	s := &scope{reconciler: r, key: key, w: &kueue.Workload{}}
	job := &unstructured.Unstructured{}
	job.SetGroupVersionKind(r.kinds[key.GroupKind()])
	if err := jobsFrom.Get(ctx, client.ObjectKey{Namespace: key.Namespace, Name: key.Name}, job); err == nil {
		s.job = jobs.Of(job)
	} else if !apierrors.IsNotFound(err) && !meta.IsNoMatchError(err) {
		return nil, err
	}
	if err := workloadsFrom.Get(ctx, client.ObjectKey{Namespace: key.Namespace, Name: s.workloadName()}, s.w); apierrors.IsNotFound(err) {
		s.w = nil
	} else if err != nil {
		return nil, err
	}
	presence := queueing.Running
	switch {
	case s.w != nil && jobs.Abandoned(s.w, s.job):
		presence = r.fleet.Presence(key, nil)
	case s.job != nil && queueing.Queued(job):
		presence = r.fleet.Presence(key, job)
	}
	s.step = jobs.Next(s.job, s.w, presence)
	return s, nil
}

func (s *scope) workloadName() string { return workload.Name(s.key.GroupKind(), s.key.Name) }
