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
	// lookAgain is for what no event announces, such as the end of a stranger's Workload that has a job's name. It also
	// bounds how long quota would idle if the fleet missed a change.
	lookAgain = 10 * time.Second
	// afterConflict leaves time for the cache to catch up.
	afterConflict = 100 * time.Millisecond
)

type reconciler struct {
	kinds    map[schema.GroupKind]schema.GroupVersionKind
	jobs     client.Reader
	hub      client.Client
	live     client.Reader
	recorder queued.Recorder
	fleet    queueing.Fleet
}

// pass is a job and its Workload, either of which may be nil, and the step that they call for.
type pass struct {
	*reconciler
	key  object.Key
	job  *jobs.Job
	w    *kueue.Workload
	step jobs.Step
}

// Reconcile takes one step. The event of that write brings the next.
func (r *reconciler) Reconcile(ctx context.Context, key object.Key) (reconcile.Result, error) {
	p, err := r.decide(ctx, key, r.jobs, r.hub)
	if err == nil && p.step.Action != jobs.Rest && p.step.Action != jobs.AwaitStop {
		// A resource version guards only the object that is written, and each step also rests on the other.
		p, err = r.decide(ctx, key, r.live, r.live)
	}
	if err != nil {
		return reconcile.Result{}, err
	}
	switch err := p.act(ctx); {
	case apierrors.IsConflict(err), apierrors.IsAlreadyExists(err):
		return reconcile.Result{RequeueAfter: afterConflict}, nil
	case err != nil:
		return reconcile.Result{}, fmt.Errorf("%s: %s: %w", key, p.step.Action, err)
	case p.step.Action == jobs.AwaitStop, p.step.Action == jobs.Complain:
		return reconcile.Result{RequeueAfter: lookAgain}, nil
	}
	return reconcile.Result{}, nil
}

func (r *reconciler) decide(ctx context.Context, key object.Key, jobsFrom, workloadsFrom client.Reader) (*pass, error) {
	p := &pass{reconciler: r, key: key, w: &kueue.Workload{}}
	job := &unstructured.Unstructured{}
	job.SetGroupVersionKind(r.kinds[key.GroupKind()])
	if err := jobsFrom.Get(ctx, client.ObjectKey{Namespace: key.Namespace, Name: key.Name}, job); err == nil {
		p.job = jobs.Of(job)
	} else if !apierrors.IsNotFound(err) && !meta.IsNoMatchError(err) {
		return nil, err
	}
	if err := workloadsFrom.Get(ctx, client.ObjectKey{Namespace: key.Namespace, Name: p.workloadName()}, p.w); apierrors.IsNotFound(err) {
		p.w = nil
	} else if err != nil {
		return nil, err
	}
	presence := queueing.Running
	switch {
	case p.w != nil && jobs.Abandoned(p.w, p.job):
		presence = r.fleet.Presence(key, nil)
	case p.job != nil && queueing.Queued(job):
		presence = r.fleet.Presence(key, job)
	}
	p.step = jobs.Next(p.job, p.w, presence)
	return p, nil
}

func (p *pass) workloadName() string { return workload.Name(p.key.GroupKind(), p.key.Name) }
