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
	// userErrorRetry is how often something that stands in a request's way is looked at again. No watch covers them all.
	userErrorRetry = 5 * time.Second
	raceRetry      = 250 * time.Millisecond
)

// errStale ends a reconcile that was decided from objects that have changed since.
var errStale = errors.New("the cache is behind")

type reconciler struct {
	client   client.Client
	live     client.Reader
	recorder *events.Recorder
}

// scope is the state of one reconcile of one Workload.
type scope struct {
	*reconciler

	workload *kueue.Workload
	// confirmed is set once the API server has shown the same version of the Workload.
	confirmed bool
	result    reconcile.Result
}

func (r *reconciler) Reconcile(ctx context.Context, key reconcile.Request) (reconcile.Result, error) {
	s := &scope{reconciler: r, workload: &kueue.Workload{}}
	if err := r.client.Get(ctx, key.NamespacedName, s.workload); err != nil {
		// The garbage collector takes the requests of one that is gone.
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	err := s.run(ctx)
	return retryIfRaced(s.result, err)
}

// retryIfRaced keeps a lost race out of the log.
func retryIfRaced(result reconcile.Result, err error) (reconcile.Result, error) {
	switch {
	case errors.Is(err, errStale), apierrors.IsConflict(err), apierrors.IsNotFound(err), apierrors.IsAlreadyExists(err):
		return reconcile.Result{RequeueAfter: raceRetry}, nil
	case err != nil:
		return reconcile.Result{}, err
	}
	return result, nil
}

func (s *scope) run(ctx context.Context) error {
	in, err := s.observe(ctx)
	if err != nil {
		return err
	}
	if in.FlavorError != nil {
		s.requeueAfter(userErrorRetry)
	}
	plan := provisioning.Decide(in)
	for i, step := range plan.Steps {
		if in.Checks[i].State.State == kueue.CheckReady && step.State.State != kueue.CheckReady {
			// A Ready check with no request stays Ready, so its request must not go first. The write brings another reconcile.
			return s.writeStates(ctx, plan.Steps[i:i+1])
		}
	}
	for _, request := range plan.Delete {
		if err := s.deleteRequest(ctx, request); err != nil {
			return err
		}
	}
	for i := range plan.Steps {
		step := &plan.Steps[i]
		s.requeueAfter(step.Wait)
		if step.Request == nil {
			continue
		}
		if err := s.ensureRequest(ctx, step); errors.As(err, new(userError)) {
			step.Set(kueue.CheckPending, err.Error())
			s.requeueAfter(userErrorRetry)
		} else if err != nil {
			return err
		}
	}
	return s.writeStates(ctx, plan.Steps)
}

func (s *scope) observe(ctx context.Context) (in provisioning.Input, err error) {
	w := s.workload
	in = provisioning.Input{Workload: w, Flavors: map[string][]kueue.PodSetUpdate{}, Now: time.Now()}
	if in.Checks, err = queued.ProvisioningChecks(ctx, s.client, w); err != nil {
		return in, err
	}
	if in.Requests, err = s.requestsOf(ctx, w); err != nil {
		return in, err
	}
	in.Requests = slices.DeleteFunc(in.Requests, func(request *autoscaling.ProvisioningRequest) bool { return !ownedBy(request, w) })
	if workload.Finished(w) || !slices.ContainsFunc(in.Checks, func(c provisioning.Check) bool { return c.Config != nil && c.State.State == kueue.CheckPending }) {
		return in, nil
	}
	for _, set := range w.Spec.PodSets {
		if in.Flavors[set.Name], in.FlavorError = queued.FlavorUpdates(ctx, s.client, w, set.Name); in.FlavorError != nil {
			break
		}
	}
	if name := provisioning.MemberOf(w); name != "" {
		var member clusterv1alpha1.Cluster
		if err := s.client.Get(ctx, client.ObjectKey{Name: name}, &member); client.IgnoreNotFound(err) != nil {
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

func (s *scope) writeStates(ctx context.Context, steps []provisioning.Step) error {
	next := s.workload.DeepCopy()
	for _, step := range steps {
		checks := next.Status.AdmissionChecks
		checks[slices.IndexFunc(checks, func(c kueue.AdmissionCheckState) bool { return c.Name == step.State.Name })] = step.State
	}
	if equality.Semantic.DeepEqual(next.Status.AdmissionChecks, s.workload.Status.AdmissionChecks) {
		return nil
	}
	return s.client.Status().Update(ctx, next)
}

// confirm comes before each write to another object, where the Workload's version cannot be a precondition.
func (s *scope) confirm(ctx context.Context) error {
	if s.confirmed {
		return nil
	}
	var stored kueue.Workload
	if err := s.live.Get(ctx, client.ObjectKeyFromObject(s.workload), &stored); err != nil {
		return err
	}
	if s.confirmed = stored.ResourceVersion == s.workload.ResourceVersion; !s.confirmed {
		return errStale
	}
	return nil
}

// requeueAfter asks for another reconcile after at most this time, unless that is 0.
func (s *scope) requeueAfter(after time.Duration) {
	if after > 0 && (s.result.RequeueAfter == 0 || after < s.result.RequeueAfter) {
		s.result.RequeueAfter = after
	}
}

func (s *scope) deleteRequest(ctx context.Context, request *autoscaling.ProvisioningRequest) error {
	if err := s.delete(ctx, request); err != nil {
		return err
	}
	// The garbage collector would take them too, but may be slow to.
	var templates corev1.PodTemplateList
	if err := s.client.List(ctx, &templates, client.InNamespace(request.Namespace), client.MatchingFields{byOwner: request.Name}); err != nil {
		return fmt.Errorf("listing PodTemplates: %w", err)
	}
	for _, template := range templates.Items {
		if len(template.OwnerReferences) == 1 && ownedBy(&template, request) {
			if err := s.delete(ctx, &template); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *scope) delete(ctx context.Context, obj client.Object) error {
	if err := s.confirm(ctx); err != nil {
		return err
	}
	return client.IgnoreNotFound(s.client.Delete(ctx, obj, client.Preconditions{ResourceVersion: new(obj.GetResourceVersion())}))
}
