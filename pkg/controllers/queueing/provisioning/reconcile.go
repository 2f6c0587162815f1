package provisioning

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
	autoscaling "github.com/flotilla-federation/flotilla/pkg/apis/external/autoscaling/v1beta1"
	kueue "github.com/flotilla-federation/flotilla/pkg/apis/external/kueue/v1beta2"
	"github.com/flotilla-federation/flotilla/pkg/controllers/queueing/queued"
	"github.com/flotilla-federation/flotilla/pkg/kube/events"
	"github.com/flotilla-federation/flotilla/pkg/queueing/provisioning"
	"github.com/flotilla-federation/flotilla/pkg/queueing/workload"
)

const (
	// obstacleRetry is how often something that stands in a request's way is looked at again. No watch covers them all.
	obstacleRetry = 5 * time.Second
	raceRetry     = 250 * time.Millisecond
)

// errStale ends a pass that was decided from objects that have changed since.
var errStale = errors.New("the cache is behind")

type reconciler struct {
	client   client.Client
	live     client.Reader
	recorder *events.Recorder
}

// pass is one reconcile of one Workload.
type pass struct {
	*reconciler

	workload *kueue.Workload
	// confirmed is set once the API server has shown the same version of the Workload.
	confirmed bool
	result    reconcile.Result
}

func (r *reconciler) Reconcile(ctx context.Context, key reconcile.Request) (reconcile.Result, error) {
	p := &pass{reconciler: r, workload: &kueue.Workload{}}
	if err := r.client.Get(ctx, key.NamespacedName, p.workload); err != nil {
		// The garbage collector takes the requests of one that is gone.
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	err := p.run(ctx)
	return retried(p.result, err)
}

// retried keeps a lost race out of the log.
func retried(result reconcile.Result, err error) (reconcile.Result, error) {
	switch {
	case errors.Is(err, errStale), apierrors.IsConflict(err), apierrors.IsNotFound(err), apierrors.IsAlreadyExists(err):
		return reconcile.Result{RequeueAfter: raceRetry}, nil
	case err != nil:
		return reconcile.Result{}, err
	}
	return result, nil
}

func (p *pass) run(ctx context.Context) error {
	in, err := p.observe(ctx)
	if err != nil {
		return err
	}
	if in.FlavorError != nil {
		p.again(obstacleRetry)
	}
	plan := provisioning.Decide(in)
	for i, step := range plan.Steps {
		if in.Checks[i].State.State == kueue.CheckReady && step.State.State != kueue.CheckReady {
			// A Ready check with no request stays Ready, so its request must not go first. The write brings another pass.
			return p.writeStates(ctx, plan.Steps[i:i+1])
		}
	}
	for _, request := range plan.Delete {
		if err := p.deleteRequest(ctx, request); err != nil {
			return err
		}
	}
	for i := range plan.Steps {
		step := &plan.Steps[i]
		p.again(step.Wait)
		if step.Request == nil {
			continue
		}
		if err := p.provide(ctx, step); errors.As(err, new(obstacle)) {
			step.Set(kueue.CheckPending, err.Error())
			p.again(obstacleRetry)
		} else if err != nil {
			return err
		}
	}
	return p.writeStates(ctx, plan.Steps)
}

func (p *pass) observe(ctx context.Context) (in provisioning.Input, err error) {
	w := p.workload
	in = provisioning.Input{Workload: w, Flavors: map[string][]kueue.PodSetUpdate{}, Now: time.Now()}
	if in.Checks, err = queued.ProvisioningChecks(ctx, p.client, w); err != nil {
		return in, err
	}
	if in.Requests, err = p.requestsOf(ctx, w); err != nil {
		return in, err
	}
	in.Requests = slices.DeleteFunc(in.Requests, func(request *autoscaling.ProvisioningRequest) bool { return !ownedBy(request, w) })
	if workload.Finished(w) || !slices.ContainsFunc(in.Checks, func(c provisioning.Check) bool { return c.Config != nil && c.State.State == kueue.CheckPending }) {
		return in, nil
	}
	for _, set := range w.Spec.PodSets {
		if in.Flavors[set.Name], in.FlavorError = queued.FlavorUpdates(ctx, p.client, w, set.Name); in.FlavorError != nil {
			break
		}
	}
	if name := provisioning.MemberOf(w); name != "" {
		var member clusterv1alpha1.Cluster
		if err := p.client.Get(ctx, client.ObjectKey{Name: name}, &member); client.IgnoreNotFound(err) != nil {
			return in, fmt.Errorf("reading the Cluster %s: %w", name, err)
		}
		in.Version = provisioning.VersionOn(&member)
	}
	return in, nil
}

// requestsOf returns the requests of every Workload that has had this one's name.
func (r *reconciler) requestsOf(ctx context.Context, w client.Object) ([]*autoscaling.ProvisioningRequest, error) {
	var list autoscaling.ProvisioningRequestList
	if err := r.client.List(ctx, &list, client.InNamespace(w.GetNamespace()), client.MatchingFields{byOwner: w.GetName()}); err != nil {
		return nil, fmt.Errorf("listing ProvisioningRequests: %w", err)
	}
	requests := make([]*autoscaling.ProvisioningRequest, len(list.Items))
	for i := range list.Items {
		requests[i] = &list.Items[i]
	}
	return requests, nil
}

func (p *pass) writeStates(ctx context.Context, steps []provisioning.Step) error {
	next := p.workload.DeepCopy()
	for _, step := range steps {
		checks := next.Status.AdmissionChecks
		checks[slices.IndexFunc(checks, func(c kueue.AdmissionCheckState) bool { return c.Name == step.State.Name })] = step.State
	}
	if equality.Semantic.DeepEqual(next.Status.AdmissionChecks, p.workload.Status.AdmissionChecks) {
		return nil
	}
	return p.client.Status().Update(ctx, next)
}

// confirm comes before each write to another object, where the Workload's version cannot be a precondition.
func (p *pass) confirm(ctx context.Context) error {
	if p.confirmed {
		return nil
	}
	var stored kueue.Workload
	if err := p.live.Get(ctx, client.ObjectKeyFromObject(p.workload), &stored); err != nil {
		return err
	}
	if p.confirmed = stored.ResourceVersion == p.workload.ResourceVersion; !p.confirmed {
		return errStale
	}
	return nil
}

// again asks for another pass after at most this time, unless that is 0.
func (p *pass) again(after time.Duration) {
	if after > 0 && (p.result.RequeueAfter == 0 || after < p.result.RequeueAfter) {
		p.result.RequeueAfter = after
	}
}

func (p *pass) deleteRequest(ctx context.Context, request *autoscaling.ProvisioningRequest) error {
	if err := p.delete(ctx, request); err != nil {
		return err
	}
	// The garbage collector would take them too, but may be slow to.
	var templates corev1.PodTemplateList
	if err := p.client.List(ctx, &templates, client.InNamespace(request.Namespace), client.MatchingFields{byOwner: request.Name}); err != nil {
		return fmt.Errorf("listing PodTemplates: %w", err)
	}
	for _, template := range templates.Items {
		if len(template.OwnerReferences) == 1 && ownedBy(&template, request) {
			if err := p.delete(ctx, &template); err != nil {
				return err
			}
		}
	}
	return nil
}

func (p *pass) delete(ctx context.Context, obj client.Object) error {
	if err := p.confirm(ctx); err != nil {
		return err
	}
	return client.IgnoreNotFound(p.client.Delete(ctx, obj, client.Preconditions{ResourceVersion: new(obj.GetResourceVersion())}))
}
