package cluster

import (
	"context"
	"fmt"

	"sigs.k8s.io/controller-runtime/pkg/client"

	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/members/probe"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/capacity"
)

// Inside is a pull agent's place to run the monitor that the hub runs for a Push cluster.
type Inside struct {
	// Name is the Cluster's.
	Name string
	// Hub has no cache, and a timeout on each request.
	Hub    client.Client
	Member *probe.Client
	// Current reports whether the Cluster had this resource version when the hub last said.
	Current func(version string) bool
	// Room is told of the member's nodes and pods.
	Room    *capacity.Cluster
	Options Options
	// Hooks need only RunAgent and RunTrainer.
	Hooks Hooks
}

// Run probes the member, writes the Cluster's status and runs the hooks while it is Ready, until ctx ends. It fails
// only if it cannot begin.
func (i Inside) Run(ctx context.Context) error {
	if err := i.Options.Validate(); err != nil {
		return fmt.Errorf("the hub's settings: %w", err)
	}
	cluster := &clusterv1alpha1.Cluster{}
	if err := i.Hub.Get(ctx, client.ObjectKey{Name: i.Name}, cluster); err != nil {
		return fmt.Errorf("reading Cluster %s: %w", i.Name, err)
	}
	m := newMonitor(hub{Client: i.Hub, live: i.Hub}, i.Options, i.Hooks, i.Room, cluster)
	m.member, m.current = i.Member, i.Current
	m.run(ctx)
	return nil
}
