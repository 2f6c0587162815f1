package hub

import (
	"context"
	"os"
	"sync"

	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/members/agent"
	"github.com/flotilla-federation/flotilla/pkg/members/trainer"
	"github.com/flotilla-federation/flotilla/pkg/server/proxy"
	"github.com/flotilla-federation/flotilla/pkg/works/leftover"
)

// runPushAgent runs a member's agent inside the hub, directly on the store of Works.
func (c *controllers) runPushAgent(ctx context.Context, name string, member *rest.Config) {
	select {
	case <-c.works.Opened():
	case <-ctx.Done():
		return
	}
	// A replica that no longer leads must not touch the member.
	member = c.election.Fence(member)
	var impersonation sync.WaitGroup
	defer impersonation.Wait()
	impersonation.Go(func() { c.syncImpersonation(ctx, name, member) })
	err := agent.Run(ctx, agent.Options{
		Cluster: name, HubID: c.hubID, Member: member, Source: c.works.Cluster(name),
		Kinds: c.propagation.Kinds(), Defaulted: c.propagation.Defaulted,
		Unnamed: func(ctx context.Context, found leftover.Copy) (bool, error) { return c.reportUnnamed(ctx, name, found) },
	})
	if err != nil && ctx.Err() == nil {
		klog.ErrorS(err, "The agent stopped", "cluster", name)
	}
}

// runTrainer runs a member's training jobs.
func (c *controllers) runTrainer(ctx context.Context, name string, member *rest.Config) {
	warn := func(reason, message string) { c.warn(ctx, name, reason, message) }
	if err := trainer.Run(ctx, c.election.Fence(member), trainer.Options{ClusterDomain: os.Getenv(trainer.ClusterDomainVariable), Warn: warn}); err != nil {
		klog.ErrorS(err, "The training controller cannot start", "cluster", name)
		warn(trainer.ReasonFailed, "The training controller cannot start: "+err.Error())
	}
}

// syncImpersonation keeps the proxy's role on a member up to date until ctx ends.
func (c *controllers) syncImpersonation(ctx context.Context, name string, member *rest.Config) {
	var cluster clusterv1alpha1.Cluster
	hub := c.manager.GetClient()
	if hub.Get(ctx, client.ObjectKey{Name: name}, &cluster) != nil || cluster.Spec.ImpersonatorSecretRef == nil {
		return
	}
	proxy.TendRole(ctx, hub, name, member, func() {
		c.recorder.Routine(&cluster, "SyncImpersonationConfigSucceed", "The member lets the hub impersonate only callers that may use its proxy")
	})
}

// reportUnnamed tells the propagation controller of a copy with no Work, and warns of one that it does not know.
func (c *controllers) reportUnnamed(ctx context.Context, name string, found leftover.Copy) (known bool, err error) {
	if known, err = c.propagation.Unnamed(ctx, name, found); err == nil && !known && !found.Released {
		c.warn(ctx, name, agent.ReasonUnnamed, agent.UnnamedMessage(found.Key()))
	}
	return known, err
}

func (c *controllers) warn(ctx context.Context, name, reason, message string) {
	var cluster clusterv1alpha1.Cluster
	if c.manager.GetClient().Get(ctx, client.ObjectKey{Name: name}, &cluster) == nil {
		c.recorder.Warning(&cluster, reason, message)
	}
}
