package propagation

import (
	"context"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/match"
)

// errTerminating holds the objects of a namespace that is being deleted. Its policies and overrides go in no order, so
// what is left of them must not decide what becomes of the copies.
var errTerminating = errors.New("the namespace is being deleted")

// freezeIfTerminating leaves the template with no policy and its binding as it is, if the cache shows the namespace
// being deleted. The retries of a held pass notice a new namespace of that name.
func (p *pass) freezeIfTerminating() bool {
	if p.key.Namespace == "" {
		return false
	}
	namespace := p.templates.Get(object.Key{Kind: namespaceKind.Kind, Name: p.key.Namespace}).Newest
	if namespace != nil && namespace.GetDeletionTimestamp() != nil {
		p.freeze()
	}
	return p.frozen()
}

func (p *pass) freeze() {
	p.read()
	p.policy, p.preempts, p.problem = nil, false, errTerminating
}

func (p *pass) frozen() bool { return errors.Is(p.problem, errTerminating) }

// confirmNamespace asks the API server before another policy takes over from one that has gone, since the watch of
// namespaces may be behind that of policies.
func (p *pass) confirmNamespace(ctx context.Context) error {
	if p.policy == nil || p.shadow {
		return nil
	}
	if claim := p.subject().Claim; claim.Namespace == "" || claim == match.ClaimBy(p.policy) || p.policies.Has(claim) {
		return nil
	}
	namespace := &corev1.Namespace{}
	if err := p.Client.Get(ctx, client.ObjectKey{Name: p.key.Namespace}, namespace); err != nil {
		return fmt.Errorf("reading the namespace: %w", err)
	}
	if namespace.DeletionTimestamp != nil {
		p.freeze()
	}
	return nil
}
