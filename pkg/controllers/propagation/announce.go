package propagation

import (
	"k8s.io/component-base/metrics"
	"k8s.io/component-base/metrics/legacyregistry"
	"k8s.io/klog/v2"

	"github.com/flotilla-federation/flotilla/pkg/controllers/propagation/reconcile"
	"github.com/flotilla-federation/flotilla/pkg/kube/fairqueue"
	"github.com/flotilla-federation/flotilla/pkg/kube/metric"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/failover"
)

var (
	placements       = metric.Counter("flotilla_placements_total", "Bindings whose clusters or shares were set or changed.")
	evictionsBegun   = metric.Counter("flotilla_evictions_total", "Evictions of one object from one cluster that have begun.")
	evictionsWaiting = metric.Gauge("flotilla_evictions_waiting", "Objects whose eviction waits for the rate limit.")
	evictionsPaused  = metric.Gauge("flotilla_evictions_paused",
		"1 while evictions are paused because more than half of the fleet is unreachable, otherwise 0.")
	rolloutsEnded = metric.CounterVec("flotilla_rollouts_total",
		"Staged rollouts that have ended, by outcome: Complete, Failed or RolledBack.", "outcome")
	restoreHold = metric.Gauge("flotilla_restore_hold",
		"1 while a hub that was restored from a backup removes nothing from members.")
)

// measureQueue can be called once for each reconciler in a process.
func measureQueue(reconciler string, queue *fairqueue.Queue) {
	legacyregistry.RawMustRegister(metrics.NewGaugeFunc(&metrics.GaugeOpts{
		Name:        "flotilla_reconcile_queue_depth",
		Help:        "Objects that are due for a reconcile and wait for a worker.",
		ConstLabels: map[string]string{"reconciler": reconciler},
	}, func() float64 { return float64(queue.Len()) }))
}

// announce records the Events, metrics and log lines of a reconcile.
func (c *Controller) announce(result *reconcile.Result) {
	for _, event := range result.Events {
		event.Level(c.Recorder, event.Object, event.Reason, event.Message)
	}
	if result.Placed {
		placements.Inc()
	}
	for _, task := range result.Evicted {
		evictionsBegun.Inc()
		klog.InfoS("Evicting", "object", result.Key, "cluster", task.FromCluster, "reason", task.Reason, "message", task.Message)
	}
	if result.RolloutEnded != "" {
		rolloutsEnded.WithLabelValues(string(result.RolloutEnded)).Inc()
	}
}

// announceOutage tells of a pause of evictions that has begun or ended, and returns whether there is one.
func (c *Controller) announceOutage(paused bool) bool {
	unreachable := failover.Outage(c.store.Clusters().List)
	switch {
	case unreachable != nil && !paused:
		evictionsPaused.Set(1)
		klog.ErrorS(nil, "Evictions are paused: more than half of the fleet is unreachable, so check the hub's own network",
			"unreachable", klog.KObjSlice(unreachable))
		for _, cluster := range unreachable {
			c.Recorder.Warning(cluster, "EvictionsPaused", "The cluster keeps its workloads: "+reconcile.EvictionsPaused+".")
		}
	case unreachable == nil && paused:
		evictionsPaused.Set(0)
		klog.InfoS("Evictions resume: at least half of the fleet is reachable")
	}
	return unreachable != nil
}
