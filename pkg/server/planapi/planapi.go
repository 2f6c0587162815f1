package planapi

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/rest"

	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	policyv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/policy/v1alpha1"
	reviewv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/review/v1alpha1"
	workv1alpha2 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha2"
	"github.com/flotilla-federation/flotilla/pkg/controllers/propagation"
	"github.com/flotilla-federation/flotilla/pkg/controllers/propagation/simulate"
	"github.com/flotilla-federation/flotilla/pkg/kube/authz"
	"github.com/flotilla-federation/flotilla/pkg/server/reviewapi"
	"github.com/flotilla-federation/flotilla/pkg/works/plan"
)

// Limits are those of a request.
var Limits = reviewapi.Limits{Bytes: 16 << 20, Concurrent: 2}

const (
	maxObjects     = 2000
	maxAnswerBytes = 32 << 20
	// maxTime leaves time, within the API server's minute, to say that it has run out.
	maxTime = 50 * time.Second
	// maxStepwiseTime bounds the second run, which a plan can do without.
	maxStepwiseTime = 15 * time.Second
)

var (
	clusters         = clusterv1alpha1.GroupVersion.WithResource("clusters")
	overrides        = schema.GroupResource{Group: policyv1alpha1.GroupVersion.Group, Resource: "overridepolicies"}
	clusterOverrides = schema.GroupResource{Group: policyv1alpha1.GroupVersion.Group, Resource: "clusteroverridepolicies"}
	quotas           = schema.GroupResource{Group: policyv1alpha1.GroupVersion.Group, Resource: "federatedresourcequotas"}
	bindings         = schema.GroupResource{Group: workv1alpha2.GroupVersion.Group, Resource: "resourcebindings"}
	clusterBindings  = schema.GroupResource{Group: workv1alpha2.GroupVersion.Group, Resource: "clusterresourcebindings"}
)

// Answer fills in a Plan's status. loopback is the hub's own connection to its API server.
func Answer(ctx context.Context, controller *propagation.Controller, loopback *rest.Config, caller *authz.Caller, asked *reviewv1alpha1.Plan) error {
	if count := len(asked.Spec.Objects) + len(asked.Spec.Deletions) + len(asked.Spec.WithoutClusters); count > maxObjects {
		return apierrors.NewRequestEntityTooLargeError(fmt.Sprintf("a plan takes at most %d objects and clusters, and this one has %d", maxObjects, count))
	}
	ctx, cancel := context.WithTimeout(ctx, maxTime)
	defer cancel()
	r, err := newRequest(loopback, caller, asked.Spec)
	if err == nil {
		err = r.answer(ctx, controller)
	}
	if err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return apierrors.NewTimeoutError(fmt.Sprintf("the plan was not ready in %s; plan a smaller change", maxTime), 0)
	} else if err != nil {
		return err
	}
	asked.Spec.Objects, asked.Status = nil, r.status
	return nil
}

func (r *request) answer(ctx context.Context, controller *propagation.Controller) error {
	proposal, err := r.admit(ctx)
	if err == nil {
		err = r.admitDeletions(ctx, &proposal)
	}
	if err != nil || len(proposal.Objects)+len(proposal.Without) == 0 {
		return err
	}
	r.lost = sets.New(proposal.Without...)
	outcomes, err := controller.Simulate(ctx, proposal)
	if err != nil {
		return err
	}
	stepwise, err := r.stepwise(ctx, controller, proposal)
	if err != nil {
		return err
	}
	for key, o := range stepwise {
		if outcomes[key] == nil {
			outcomes[key] = plan.Untouched(o)
		}
	}
	bytesLeft := maxAnswerBytes
	for _, key := range slices.SortedFunc(maps.Keys(outcomes), object.Compare) {
		if err := ctx.Err(); err != nil {
			return err
		}
		other := stepwise[key]
		if other == nil && stepwise != nil {
			other = plan.Untouched(outcomes[key])
		}
		r.add(ctx, outcomes[key], other, &bytesLeft)
	}
	return nil
}

// stepwise returns the outcomes if the hub acts between the writes, or nil if there is no telling or no need.
func (r *request) stepwise(ctx context.Context, controller *propagation.Controller, proposal simulate.Proposal) (map[object.Key]*plan.Outcome, error) {
	if len(proposal.Objects) < 2 {
		return nil, nil
	}
	deadline, _ := ctx.Deadline()
	limited, cancel := context.WithTimeout(ctx, min(maxStepwiseTime, time.Until(deadline)/2))
	defer cancel()
	proposal.Stepwise = true
	outcomes, err := controller.Simulate(limited, proposal)
	if err != nil && limited.Err() != nil {
		r.warn("there was no time to find out whether the order of the writes matters")
		return nil, nil
	}
	return outcomes, err
}

// add tells of an object, or counts it if the caller may not read it or the answer is full.
func (r *request) add(ctx context.Context, o, stepwise *plan.Outcome, bytesLeft *int) {
	visible := r.mayRead(ctx, o)
	finding := plan.Describe(o, stepwise, plan.Question{
		Manifests: r.spec.Manifests && visible && *bytesLeft > 0, Lost: r.lost,
		MayReadOverride: func(namespace, name string) bool {
			if namespace == "" {
				return visible && r.caller.MayRead(ctx, clusterOverrides, "", name)
			}
			return visible && r.caller.MayRead(ctx, overrides, namespace, name)
		},
	})
	switch {
	case finding == nil:
		return
	case !visible:
		r.status.Hidden.Objects++
		r.status.Hidden.Deletions += finding.Summary.Delete + finding.Summary.AtRisk
		return
	}
	finding.Add(&r.status.Summary)
	if *bytesLeft > 0 {
		// All of it was JSON before.
		text, _ := json.Marshal(finding.PlannedObject)
		*bytesLeft -= len(text)
	}
	if *bytesLeft > 0 {
		r.status.Objects = append(r.status.Objects, finding.PlannedObject)
	} else {
		r.status.Omitted++
	}
}

// mayRead reports whether the caller may read an object, and the binding that says where it is.
func (r *request) mayRead(ctx context.Context, o *plan.Outcome) bool {
	key := o.Key
	if o.Assigned {
		return r.caller.MayRead(ctx, quotas, key.Namespace, key.Name)
	}
	if !r.caller.MayRead(ctx, r.resourceOf(key.GroupKind()), key.Namespace, key.Name) {
		return false
	}
	kind := bindings
	if key.Namespace == "" {
		kind = clusterBindings
	}
	for _, state := range []plan.State{o.Before, o.After} {
		if state.Binding != nil && !r.caller.MayRead(ctx, kind, key.Namespace, state.Binding.Name) {
			return false
		}
	}
	return true
}
