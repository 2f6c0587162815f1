package pull

import (
	"context"
	"fmt"
	"sync"

	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/kube/leader"
	"github.com/flotilla-federation/flotilla/pkg/kube/task"
	"github.com/flotilla-federation/flotilla/pkg/members/agent"
	"github.com/flotilla-federation/flotilla/pkg/members/monitor"
	"github.com/flotilla-federation/flotilla/pkg/members/protocol"
	"github.com/flotilla-federation/flotilla/pkg/members/trainer"
)

// session is all that a replica runs for one Cluster of one hub, while it reports for that Cluster.
type session struct {
	*replica
	config  protocol.SessionConfig
	relay   *relay
	cancel  context.CancelFunc
	running sync.WaitGroup
}

func startSession(ctx context.Context, r *replica, config protocol.SessionConfig) *session {
	s := &session{replica: r, config: config, relay: newRelay(r.hub)}
	ctx, s.cancel = context.WithCancel(ctx)
	s.running.Go(func() { _ = retry(ctx, "look after its Cluster", func() error { return s.runMonitor(ctx) }) })
	s.running.Go(func() { s.relay.sendInventories(ctx) })
	s.running.Go(func() { s.relay.sendWarnings(ctx) })
	return s
}

// runMonitor runs the cluster's monitor until ctx ends. It fails only if it cannot begin.
func (s *session) runMonitor(ctx context.Context) error {
	config := monitor.Config{
		Options: monitor.Options{
			StatusPeriod: s.config.StatusPeriod.Duration, FailureThreshold: s.config.FailureThreshold.Duration, SuccessThreshold: s.config.SuccessThreshold.Duration,
		},
		Client: s.hub.Objects, APIReader: s.hub.Objects, Member: s.member, Capacity: s.relay.capacity, ClaimID: checkID,
		IsCurrent: func(version string) bool { return s.clusterVersion.Load() == version },
		RunAgent: func(ctx context.Context, _ string, member *rest.Config) {
			s.leadership.whileLeading(ctx, func(ctx context.Context, fence leader.Fence) {
				if err := s.runAgent(ctx, fence, member); err != nil {
					klog.FromContext(ctx).Error(err, "The agent stopped")
				}
			})
		},
	}
	if s.config.Training && !s.NoTrainer {
		config.RunTrainer = s.runTrainer
	}
	if err := config.Validate(); err != nil {
		return fmt.Errorf("the hub's settings: %w", err)
	}
	cluster := &clusterv1alpha1.Cluster{}
	if err := s.hub.Objects.Get(ctx, client.ObjectKey{Name: s.Cluster}, cluster); err != nil {
		return fmt.Errorf("reading Cluster %s: %w", s.Cluster, err)
	}
	monitor.New(cluster, config).Run(ctx)
	return nil
}

// checkID never changes the Cluster's id, which a pull member is given when it registers.
func checkID(_ context.Context, cluster *clusterv1alpha1.Cluster, id string) (problem string, _ error) {
	if id != cluster.Spec.ID && cluster.Spec.ID != "" {
		problem = fmt.Sprintf("The agent reaches another cluster (id %s) than the one that was registered. Unregister it, and register it again.", id)
	}
	return problem, nil
}

// runAgent runs the agent, from the first complete list of Works until ctx ends. The fence keeps what it has cached
// from reaching the member or the hub after its term.
func (s *session) runAgent(ctx context.Context, fence leader.Fence, member *rest.Config) error {
	hub, err := s.hub.Wrap(fence.Wrap)
	if err != nil {
		return err
	}
	works, listed := newSource(hub), make(chan struct{}, 1)
	var background sync.WaitGroup
	defer background.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	background.Go(func() {
		works.run(ctx, s.config.StatusPeriod.Duration, func() {
			task.Notify(listed)
			// The hub may have restarted, and then lacks the inventory.
			task.Notify(s.woken)
		})
	})
	background.Go(func() { works.sendReports(ctx) })
	select {
	case <-listed:
	case <-ctx.Done():
		return nil
	}
	return agent.Run(ctx, agent.Options{
		Cluster: s.Cluster, HubID: s.config.HubID, Member: fence.Config(member),
		Source: works, Kinds: works.kinds, Defaulted: works.defaulted, StillDue: works.stillDue,
		Unnamed: hub.PutUnnamed,
	})
}

// runTrainer needs no term: the training controller has a Lease of its own.
func (s *session) runTrainer(ctx context.Context, _ string, member *rest.Config) {
	if err := trainer.Run(ctx, member, trainer.Options{ClusterDomain: s.ClusterDomain, Warn: s.relay.warn}); err != nil {
		klog.FromContext(ctx).Error(err, "The training controller cannot start")
		s.relay.warn(trainer.ReasonFailed, "The training controller cannot start: "+err.Error())
	}
}
