package pull

import (
	"context"
	"sync"

	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"

	"github.com/flotilla-federation/flotilla/pkg/controllers/cluster"
	"github.com/flotilla-federation/flotilla/pkg/kube/leader"
	"github.com/flotilla-federation/flotilla/pkg/members/agent"
	"github.com/flotilla-federation/flotilla/pkg/members/trainer"
)

// session is all that a replica does for one Cluster of one hub, while it speaks for it.
type session struct {
	*replica
	settings settings
	relay    *relay
	cancel   context.CancelFunc
	running  sync.WaitGroup
}

func startSession(ctx context.Context, r *replica, told settings) *session {
	s := &session{replica: r, settings: told, relay: newRelay(r.hub)}
	ctx, s.cancel = context.WithCancel(ctx)
	monitor := cluster.Inside{
		Name: r.Cluster, Hub: r.hub.objects, Member: r.member, Room: s.relay.room,
		Current: func(version string) bool { return r.clusterVersion.Load() == version },
		Hooks: cluster.Hooks{RunAgent: func(ctx context.Context, _ string, member *rest.Config) {
			r.leadership.during(ctx, func(ctx context.Context, fence leader.Fence) {
				if err := s.deliver(ctx, fence, member); err != nil {
					klog.FromContext(ctx).Error(err, "The agent stopped")
				}
			})
		}},
		Options: cluster.Options{
			StatusPeriod: told.StatusPeriod.Duration, FailureThreshold: told.FailureThreshold.Duration, SuccessThreshold: told.SuccessThreshold.Duration,
		},
	}
	if told.Training && !r.NoTrainer {
		monitor.Hooks.RunTrainer = s.train
	}
	s.running.Go(func() { _ = persist(ctx, "look after its Cluster", func() error { return monitor.Run(ctx) }) })
	s.running.Go(func() { s.relay.sendInventories(ctx) })
	s.running.Go(func() { s.relay.sendWarnings(ctx) })
	return s
}

// stop returns once nothing of the session runs. A nil session is one that does not.
func (s *session) stop() {
	if s != nil {
		s.cancel()
		s.running.Wait()
	}
}

// deliver runs the agent, from the first complete list of Works until ctx ends. Once its term is over, what it
// remembers reaches neither the member nor the hub.
func (s *session) deliver(ctx context.Context, fence leader.Fence, member *rest.Config) error {
	hub, err := s.hub.behind(fence)
	if err != nil {
		return err
	}
	works, listed := newSource(hub), make(chan struct{}, 1)
	var following sync.WaitGroup
	defer following.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	following.Go(func() {
		works.run(ctx, s.settings.StatusPeriod.Duration, func() {
			nudge(listed)
			// The hub may have restarted, and then lacks the inventory.
			nudge(s.woken)
		})
	})
	following.Go(func() { works.sendReports(ctx) })
	select {
	case <-listed:
	case <-ctx.Done():
		return nil
	}
	return agent.Run(ctx, agent.Options{
		Cluster: s.Cluster, HubID: s.settings.HubID, Member: fence.Config(member),
		Source: works, Kinds: works.kinds, Defaulted: works.defaulted, StillDue: hub.stillDue,
		Unnamed: hub.putUnnamed,
	})
}

// train needs no term: the training controller has a Lease of its own.
func (s *session) train(ctx context.Context, _ string, member *rest.Config) {
	if err := trainer.Run(ctx, member, trainer.Options{ClusterDomain: s.ClusterDomain, Warn: s.relay.warn}); err != nil {
		klog.FromContext(ctx).Error(err, "The training controller cannot start")
		s.relay.warn(trainer.ReasonFailed, "The training controller cannot start: "+err.Error())
	}
}
