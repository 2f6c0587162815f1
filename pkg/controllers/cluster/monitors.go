package cluster

import (
	"context"
	"sync"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/klog/v2"

	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
)

// task is a goroutine that can be ended and waited for. A nil task is one that does not run.
type task struct {
	cancel context.CancelFunc
	done   chan struct{}
}

func startTask(ctx context.Context, run func(context.Context)) *task {
	ctx, cancel := context.WithCancel(ctx)
	t := &task{cancel: cancel, done: make(chan struct{})}
	go func() {
		defer close(t.done)
		run(ctx)
	}()
	return t
}

func (t *task) stop() {
	if t != nil {
		t.cancel()
		<-t.done
	}
}

// monitors runs one monitor for each Push cluster, and one listener for each Pull cluster. Calls about one cluster come one at a time.
type monitors struct {
	hub        hub
	opts       Options
	hooks      Hooks
	identities *identities

	mu      sync.Mutex
	running map[string]*runningMonitor
	closed  bool
}

type runningMonitor struct {
	*task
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
		running.cancel()
	}
	for _, running := range m.running {
		running.stop()
	}
	return nil
}

// sync starts or stops the cluster's monitor, or tells it that the spec or the training label has changed.
func (m *monitors) sync(ctx context.Context, cluster *clusterv1alpha1.Cluster) {
	if running := m.get(cluster.Name); running != nil && running.uid == cluster.UID && running.mode == cluster.Spec.SyncMode {
		if running.generation != cluster.Generation || running.trainer != wantsTrainer(cluster) {
			running.generation, running.trainer = cluster.Generation, wantsTrainer(cluster)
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
	running := &runningMonitor{uid: cluster.UID, mode: cluster.Spec.SyncMode, generation: cluster.Generation, trainer: wantsTrainer(cluster)}
	if room := m.hooks.Capacity.Cluster(cluster.Name); running.mode == clusterv1alpha1.Pull {
		listener := &listener{hub: m.hub, opts: m.opts, room: room, beats: m.hooks.Heartbeats, name: cluster.Name, uid: cluster.UID}
		running.task, running.wake = startTask(ctx, listener.run), func() {}
	} else {
		monitor := newMonitor(m.hub, m.opts, m.hooks, room, cluster)
		monitor.identities = m.identities
		running.task, running.wake = startTask(ctx, monitor.run), monitor.wake
	}
	m.running[cluster.Name] = running
}

// stop returns once the cluster's monitor and agent have, so that a name never has two.
func (m *monitors) stop(name string) {
	running := m.get(name)
	if running == nil {
		return
	}
	running.stop()
	m.mu.Lock()
	defer m.mu.Unlock()
	delete(m.running, name)
}

func (m *monitors) get(name string) *runningMonitor {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.running[name]
}
