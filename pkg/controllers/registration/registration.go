package registration

import (
	"context"
	"errors"
	"sync/atomic"

	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
)

// AgentFilter checks the requests of agents, so it runs in every replica of a hub. Its zero value answers
// agents with 503 until Start.
type AgentFilter struct {
	hub     atomic.Pointer[reviewer]
	members registrations
}

// Start watches the Clusters until ctx ends. It does not block. live must not read from a cache.
func (f *AgentFilter) Start(ctx context.Context, config *rest.Config, live client.Client) error {
	f.hub.Store(&reviewer{live})
	return f.members.watch(ctx, config)
}

// Add registers the controllers with a manager. live must not read from a cache.
func Add(mgr manager.Manager, live client.Client) error {
	return errors.Join(addApprover(mgr, reviewer{live}), addRBAC(mgr))
}
