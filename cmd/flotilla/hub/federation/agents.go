package federation

import (
	"context"
	"os"
	"sync"

	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/controllers/propagation"
	"github.com/flotilla-federation/flotilla/pkg/kube/events"
	"github.com/flotilla-federation/flotilla/pkg/members/agent"
	"github.com/flotilla-federation/flotilla/pkg/members/trainer"
	"github.com/flotilla-federation/flotilla/pkg/works/leftover"
	"github.com/flotilla-federation/flotilla/pkg/works/workstore"
)

// pushAgents runs agents inside the hub, straight on its store of Works.
type pushAgents struct {
	hubID      string
	hub        client.Client
	works      *workstore.Store
	controller *propagation.Controller
	recorder   *events.Recorder
}

func (a pushAgents) run(ctx context.Context, name string, member *rest.Config) {
	select {
	case <-a.works.Opened():
	case <-ctx.Done():
		return
	}
	var beside sync.WaitGroup
	defer beside.Wait()
	beside.Go(func() { a.tendImpersonation(ctx, name, member) })
	err := agent.Run(ctx, agent.Options{
		Cluster: name, HubID: a.hubID, Member: member, Source: a.works.Cluster(name),
		Kinds: a.controller.Kinds(), Defaulted: a.controller.Defaulted,
		Unnamed: func(ctx context.Context, found leftover.Copy) (bool, error) { return a.unnamed(ctx, name, found) },
	})
	if err != nil && ctx.Err() == nil {
		klog.ErrorS(err, "The agent stopped", "cluster", name)
	}
}

// unnamed tells the controller of a copy with no Work, and warns of one that it does not remember.
func (a pushAgents) unnamed(ctx context.Context, name string, found leftover.Copy) (known bool, err error) {
	if known, err = a.controller.Unnamed(ctx, name, found); err == nil && !known && !found.Released {
		a.warn(ctx, name, agent.ReasonUnnamed, agent.UnnamedMessage(found.Key()))
	}
	return known, err
}

// train runs a member's training jobs.
func (a pushAgents) train(ctx context.Context, name string, member *rest.Config) {
	warn := func(reason, message string) { a.warn(ctx, name, reason, message) }
	if err := trainer.Run(ctx, member, trainer.Options{ClusterDomain: os.Getenv(trainer.ClusterDomainVariable), Warn: warn}); err != nil {
		klog.ErrorS(err, "The training controller cannot start", "cluster", name)
		warn(trainer.ReasonFailed, "The training controller cannot start: "+err.Error())
	}
}

func (a pushAgents) warn(ctx context.Context, name, reason, message string) {
	var cluster clusterv1alpha1.Cluster
	if a.hub.Get(ctx, client.ObjectKey{Name: name}, &cluster) == nil {
		a.recorder.Warning(&cluster, reason, message)
	}
}
