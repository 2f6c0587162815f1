package main

import (
	"context"
	"path/filepath"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/controlplane/pki"
	"github.com/flotilla-federation/flotilla/pkg/members/bootstrap"
	"github.com/flotilla-federation/flotilla/pkg/members/probe"
	"github.com/flotilla-federation/flotilla/pkg/members/protocol"
)

// writers is how many clients create objects at once.
const writers = 8

func inParallel(ctx context.Context, n int, do func(ctx context.Context, i int) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(writers)
	for i := 0; i < n && ctx.Err() == nil; i++ {
		group.Go(func() error { return do(ctx, i) })
	}
	return group.Wait()
}

// join makes every Cluster and starts its agent, which runs until ctx ends. Each lists the hub's own APIs, so that
// its status is as large as a real member's.
func (b *bench) join(ctx context.Context) error {
	self, err := probe.ClientFor(b.hub.config)
	if err != nil {
		return err
	}
	apis, err := self.Discover(ctx)
	if err != nil {
		return err
	}
	authority, err := pki.Keys(filepath.Join(b.hub.dir, "pki")).Load(time.Now())
	if err != nil {
		return err
	}
	status := clusterv1alpha1.ClusterStatus{KubernetesVersion: apis.Version, APIEnablements: apis.Enablements(nil), Conditions: readyConditions()}
	err = inParallel(ctx, b.clusters, func(writing context.Context, i int) error {
		cluster := b.cluster(i)
		if err := b.hub.objects.Create(writing, cluster); err != nil {
			return err
		}
		patch := client.MergeFrom(cluster.DeepCopy())
		status.DeepCopyInto(&cluster.Status)
		if err := b.hub.objects.Status().Patch(writing, cluster, patch); err != nil {
			return err
		}
		return b.startAgent(ctx, authority, cluster.Name)
	})
	if err != nil {
		return err
	}
	return b.hub.until(ctx, func(context.Context) bool { return b.connected() && b.tally.beating.Load() == int64(b.clusters) })
}

func (b *bench) connected() bool { return b.tally.watching.Load() == int64(b.clusters) }

func (b *bench) startAgent(ctx context.Context, authority *pki.Authority, cluster string) error {
	identity := pki.Identity{Name: bootstrap.UserName(cluster), Groups: []string{bootstrap.AgentGroup}, Life: pki.DefaultLife}
	pair, err := authority.Ensure(filepath.Join(b.dir, cluster+".pem"), identity, time.Now())
	if err != nil {
		return err
	}
	config := rest.AnonymousClientConfig(b.hub.config)
	config.CertData, config.KeyData = pair.CertPEM, pair.KeyPEM
	hub, err := protocol.NewClient(config, cluster)
	if err != nil {
		return err
	}
	a := &agent{cluster: cluster, hub: hub, tally: &b.tally, copies: map[string]memberCopy{}}
	go a.run(ctx)
	return nil
}
