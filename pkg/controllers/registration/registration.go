package registration

import (
	"context"
	"errors"

	"k8s.io/client-go/rest"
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

// Start watches the Clusters until ctx ends. It does not block.
func (f *AgentFilter) Start(ctx context.Context, config *rest.Config) error {
	return f.registrations.watch(ctx, config)
}

// Add registers the controllers with a manager. live must not read from a cache.
func Add(mgr manager.Manager, live client.Client) error {
	return errors.Join(addApprover(mgr, reviewer{live}), addRBAC(mgr))
}
