// Package registration is the hub's side of enrolment: it decides on agents' certificates, makes their Clusters,
// and gives each agent its rights for as long as its Cluster lasts.
package registration

import (
	"context"
	"errors"
	"sync/atomic"

	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
)

// Gate is the part that stands in the way of requests, and so runs in every replica of a hub. Its zero value turns
// agents away until Start.
type Gate struct {
	hub     atomic.Pointer[reviewer]
	members members
}

// Start follows the Clusters until ctx ends. It does not block. live must not read from a cache.
func (g *Gate) Start(ctx context.Context, config *rest.Config, live client.Client) error {
	g.hub.Store(&reviewer{live})
	return g.members.follow(ctx, config)
}

// Add registers the controllers with a manager. live must not read from a cache.
func Add(mgr manager.Manager, live client.Client) error {
	return errors.Join(addApprover(mgr, reviewer{live}), addRights(mgr))
}
