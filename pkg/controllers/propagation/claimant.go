package propagation

import (
	"context"
	"errors"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"

	policyv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/policy/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/match"
)

// awaitClaimant keeps other policies from a template that was created with a claim, as karmadactl promote does it.
// Templates and policies come by separate watches, so the template can arrive before the policy that it names.
func (p *pass) awaitClaimant(ctx context.Context) error {
	if p.policy == nil || p.binding != nil {
		return nil
	}
	claim := match.ClaimOn(p.template)
	if claim.ID == "" || claim == p.holder() || len(validation.IsDNS1123Subdomain(claim.Name)) > 0 ||
		claim.Namespace != "" && claim.Namespace != p.key.Namespace {
		return nil
	}
	if p.policies.Has(claim) {
		// It may have arrived since the choice was made.
		p.choose()
		return nil
	}
	policy := &match.Policy{}
	var kind client.Object = policy
	if claim.Namespace == "" {
		kind = (*policyv1alpha1.ClusterPropagationPolicy)(policy)
	}
	err := p.Client.Get(ctx, client.ObjectKey{Namespace: claim.Namespace, Name: claim.Name}, kind)
	switch {
	case apierrors.IsNotFound(err):
		return nil
	case err != nil:
		return err
	case policy.DeletionTimestamp == nil && match.ClaimBy(policy) == claim:
		return apierrors.NewConflict(schema.GroupResource{}, claim.String(), errors.New("it has not been seen yet"))
	}
	return nil
}
