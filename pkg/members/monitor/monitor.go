package monitor

import (
	"context"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/retry"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
	flotillav1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/flotilla/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/kube/task"
	"github.com/flotilla-federation/flotilla/pkg/members/probe"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/capacity"
)

const (
	// settleTime gathers a burst of changes into one sync.
	settleTime = 100 * time.Millisecond
	// After a change, the time between syncs starts at firstInterval and grows to the period. That catches a
	// member's discovery trailing its CRDs, and a Secret created just after its Cluster.
	firstInterval  = 400 * time.Millisecond
	intervalGrowth = 3
	hubTimeout     = 30 * time.Second
)

// Config is what a Monitor works with.
type Config struct {
	Options
	// Client may read the hub from a cache. APIReader must not.
	Client    client.Client
	APIReader client.Reader
	// Capacity tracks the member's nodes and pods.
	Capacity *capacity.Cluster
	// RunAgent is called while the cluster is Ready, and RunTrainer, if it is set, while the cluster also asks for it by
	// label. Each must block until its context ends.
	RunAgent, RunTrainer func(ctx context.Context, cluster string, config *rest.Config)
	// ClaimID is given the id of the cluster that has answered a probe. It returns a problem if that must not be taken
	// for this Cluster's member.
	ClaimID func(ctx context.Context, cluster *clusterv1alpha1.Cluster, id string) (problem string, err error)

	// Member is set by a pull agent. Without it, the Monitor connects as the Cluster's spec and Secret say.
	Member *probe.Client
	// IsCurrent is set if Client has no cache. It saves a read by telling that the Cluster still has a resource version.
	IsCurrent func(resourceVersion string) bool
}

// Monitor is one cluster's loop.
type Monitor struct {
	config Config
	name   string
	uid    types.UID
	woken  chan struct{}

	// lastRead is the Cluster as it was last read, or nil if the Monitor has written it since.
	lastRead   *clusterv1alpha1.Cluster
	readiness  readiness
	connection probe.Connection
	// member is nil while there is no usable connection, and connectErr then says why.
	member     *probe.Client
	connectErr error
	// identified is set once this connection is known to reach the Cluster's own member.
	identified bool
	// watcher and the tasks are nil unless the cluster is Ready.
	watcher                  *probe.Watcher
	watching, agent, trainer *task.Task
}

// New returns a Monitor that goes on from the Cluster's stored status.
func New(cluster *clusterv1alpha1.Cluster, config Config) *Monitor {
	return &Monitor{
		config: config, name: cluster.Name, uid: cluster.UID, member: config.Member,
		woken: make(chan struct{}, 1), readiness: storedReadiness(cluster),
	}
}

// Wake asks for a sync soon. It does not block.
func (m *Monitor) Wake() { task.Notify(m.woken) }

// Run returns when ctx has ended and the agent has stopped.
func (m *Monitor) Run(ctx context.Context) {
	defer m.stopTasks()
	interval := firstInterval
	for {
		interval = min(interval, m.config.StatusPeriod)
		next := time.After(interval)
		interval *= intervalGrowth
		if err := m.sync(ctx); err != nil && ctx.Err() == nil {
			klog.FromContext(ctx).Error(err, "Failed to update the cluster's status")
		}
		select {
		case <-ctx.Done():
			return
		case <-next:
		case <-m.woken:
			time.Sleep(settleTime)
			select {
			case <-m.woken:
			default:
			}
			interval = firstInterval
		}
	}
}

// sync probes the member once, and acts on the result. Only the hub's failures are errors: a member's go into the status.
func (m *Monitor) sync(ctx context.Context) error {
	cluster := m.lastRead
	if cluster == nil || m.config.IsCurrent == nil || !m.config.IsCurrent(cluster.ResourceVersion) {
		cluster = &clusterv1alpha1.Cluster{}
		if err := m.config.Client.Get(ctx, client.ObjectKey{Name: m.name}, cluster); err != nil || cluster.UID != m.uid {
			return client.IgnoreNotFound(err)
		}
		m.lastRead = cluster
	}
	if m.config.Member == nil {
		if err := m.connect(ctx, cluster); err != nil {
			return err
		}
	}
	result, apis := m.probe(ctx, cluster.Status.APIEnablements)
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if result.OK() {
		var err error
		if result.Health, err = m.identify(ctx, cluster, result.id); err != nil {
			return err
		}
	}
	before := m.readiness
	m.readiness = before.after(result, m.config.Options)
	if m.readiness.ready != before.ready || m.readiness.health.Reason != before.health.Reason {
		klog.FromContext(ctx).Info("Cluster's readiness changed", "ready", m.readiness.ready, "reason", result.Reason, "message", result.Message)
	}

	seen := observation{ready: m.readiness.condition()}
	if m.readiness.ready {
		seen.apis = apis
		if m.watcher != nil && result.OK() {
			seen.summary = m.watcher.Summary(cluster.Spec.ResourceModels)
		}
	}
	err := m.write(ctx, cluster, seen)
	switch {
	case !m.readiness.ready:
		m.stopTasks()
	case err == nil && m.identified && m.agent == nil:
		err = m.startTasks(ctx)
	}
	m.syncTrainer(ctx, cluster)
	return err
}

// write stores an observation, unless that would change nothing.
func (m *Monitor) write(ctx context.Context, cached *clusterv1alpha1.Cluster, seen observation) error {
	ctx, cancel := context.WithTimeout(ctx, hubTimeout)
	defer cancel()
	return client.IgnoreNotFound(retry.RetryOnConflict(retry.DefaultRetry, func() error {
		stored := cached
		cached = nil
		if stored == nil {
			stored = &clusterv1alpha1.Cluster{}
			if err := m.config.APIReader.Get(ctx, client.ObjectKey{Name: m.name}, stored); err != nil || stored.UID != m.uid {
				return err
			}
		}
		updated := stored.DeepCopy()
		seen.applyTo(&updated.Status, metav1.Now())
		if equality.Semantic.DeepEqual(updated.Status, stored.Status) {
			return nil
		}
		m.lastRead = nil
		// A merge patch replaces whole lists, so it must fail on a stale base.
		return m.config.Client.Status().Patch(ctx, updated, client.MergeFromWithOptions(stored, client.MergeFromWithOptimisticLock{}))
	}))
}

func (m *Monitor) startTasks(ctx context.Context) error {
	watcher, err := m.member.NewWatcher(klog.FromContext(ctx), m.config.Capacity, m.Wake)
	if err != nil {
		return fmt.Errorf("watching the member: %w", err)
	}
	config := m.member.Config()
	m.watcher = watcher
	m.watching = task.Start(ctx, func(ctx context.Context) { watcher.Run(ctx, m.Wake) })
	m.agent = task.Start(ctx, func(ctx context.Context) { m.config.RunAgent(ctx, m.name, config) })
	return nil
}

// WantsTrainer reports whether a Cluster asks for the training controller.
func WantsTrainer(cluster *clusterv1alpha1.Cluster) bool {
	return cluster.Labels[flotillav1alpha1.TrainingControllerLabel] == "true"
}

// syncTrainer starts or stops the training controller, and leaves the agent as it is.
func (m *Monitor) syncTrainer(ctx context.Context, cluster *clusterv1alpha1.Cluster) {
	switch wanted := m.agent != nil && m.config.RunTrainer != nil && WantsTrainer(cluster); {
	case !wanted:
		m.trainer.Stop()
		m.trainer = nil
	case m.trainer == nil:
		config := m.member.Config()
		m.trainer = task.Start(ctx, func(ctx context.Context) { m.config.RunTrainer(ctx, m.name, config) })
	}
}

func (m *Monitor) stopTasks() {
	m.agent.Stop()
	m.trainer.Stop()
	m.watching.Stop()
	m.watcher, m.watching, m.agent, m.trainer = nil, nil, nil, nil
}
