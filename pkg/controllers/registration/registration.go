package registration

import (
	"errors"

	certificatesv1 "k8s.io/api/certificates/v1"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
)

// AgentFilter checks the requests of agents, so it runs in every replica of a hub.
type AgentFilter struct {
	hub           reviewer
	registrations registrations
}

// NewAgentFilter returns a filter that answers agents with 503 until Start. live must not read from a cache.
func NewAgentFilter(live client.Client) *AgentFilter { return &AgentFilter{hub: reviewer{live}} }

// Add registers the controllers with a manager. live must not read from a cache.
func Add(mgr manager.Manager, live client.Client) error {
	approvals := builder.ControllerManagedBy(mgr).Named("agent-certificates").For(&certificatesv1.CertificateSigningRequest{})
	return errors.Join(approvals.Complete(approver{reviewer: reviewer{live}, cache: mgr.GetClient()}), addRBAC(mgr))
}
