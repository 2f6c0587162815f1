package cluster

import (
	"context"
	"sync"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/klog/v2"

	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/kube/task"
	"github.com/flotilla-federation/flotilla/pkg/members/monitor"
)

// monitors runs one monitor for each Push cluster, and one heartbeatChecker for each Pull cluster. Calls about one cluster come one at a time.
type monitors struct {
	hub        hub
	opts       monitor.Options
	hooks      Hooks
	identities *identities

	mu      sync.Mutex
	running map[string]*runningMonitor
	closed  bool
}

type runningMonitor struct {
	*task.Task
	wake       func()
	uid        types.UID
	mode       clusterv1alpha1.SyncMode
	generation int64
	trainer    bool
}

// Start holds up the manager's shutdown until every monitor and agent has returned.
func (m *monitors) Start(ctx context.Context) error {
	<-ctx.Done()
	m.mu.Lock()
	defer m.mu.Unlock()
	m.closed = true
	for _, running := range m.running {
		running.Cancel()
	}
	for _, running := range m.running {
		running.Stop()
	}
	return nil
}

// sync starts or stops the cluster's monitor, or tells it that the spec or the training label has changed.
func (m *monitors) sync(ctx context.Context, cluster *clusterv1alpha1.Cluster) {
	if running := m.get(cluster.Name); running != nil && running.uid == cluster.UID && running.mode == cluster.Spec.SyncMode {
		if running.generation != cluster.Generation || running.trainer != monitor.WantsTrainer(cluster) {
			running.generation, running.trainer = cluster.Generation, monitor.WantsTrainer(cluster)
			running.wake()
		}
		return
	}
	m.stop(cluster.Name)

	m.mu.Lock()
	defer m.mu.Unlock()
	if m.closed {
		return
	}
	// A monitor outlives the reconciliation that starts it.
	ctx = klog.NewContext(context.WithoutCancel(ctx), klog.Background().WithValues("cluster", cluster.Name))
	running := &runningMonitor{uid: cluster.UID, mode: cluster.Spec.SyncMode, generation: cluster.Generation, trainer: monitor.WantsTrainer(cluster)}
	if capacity := m.hooks.Capacity.Cluster(cluster.Name); running.mode == clusterv1alpha1.Pull {
		checker := &heartbeatChecker{hub: m.hub, opts: m.opts, capacity: capacity, heartbeats: m.hooks.Heartbeats, name: cluster.Name, uid: cluster.UID}
		running.Task, running.wake = task.Start(ctx, checker.run), func() {}
	} else {
		push := monitor.New(cluster, monitor.Config{
			Options: m.opts, Client: m.hub.Client, APIReader: m.hub.live, Capacity: capacity,
			RunAgent: m.hooks.RunAgent, RunTrainer: m.hooks.RunTrainer, ClaimID: m.identities.claim,
		})
		running.Task, running.wake = task.Start(ctx, push.Run), push.Wake
	}
	m.running[cluster.Name] = running
}

// stop returns once the cluster's monitor and agent have, so that a name never has two.
func (m *monitors) stop(name string) {
	running := m.get(name)
	if running == nil {
		return
	}
	running.Stop()
	m.mu.Lock()
	defer m.mu.Unlock()
	delete(m.running, name)
}

func (m *monitors) get(name string) *runningMonitor {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.running[name]
}
