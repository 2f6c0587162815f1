package workstore

import (
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/component-base/metrics"
	"k8s.io/component-base/metrics/legacyregistry"
	"k8s.io/utils/ptr"

	flotillav1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/flotilla/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/kube/metric"
)

var (
	worksGauge        = metric.Gauge("flotilla_works", "Number of Works that the hub holds, over all clusters.")
	clusterWorksGauge = metric.GaugeVec("flotilla_cluster_works",
		"Number of a cluster's Works that are applied, pending, failing, held, removing or retained.", "cluster", "state")
	delays = metrics.NewHistogram(&metrics.HistogramOpts{
		Name:    "flotilla_propagation_delay_seconds",
		Help:    "Time from a change to a Work until its member has it.",
		Buckets: metrics.ExponentialBuckets(0.005, 3, 11),
	})
)

func init() {
	legacyregistry.MustRegister(delays)
}

// state is how far a member is with a Work.
type state string

const (
	applied  state = "applied"
	pending  state = "pending"
	failing  state = "failing"
	onHold   state = "held"
	removing state = "removing"
	retained state = "retained"
)

var states = []state{applied, pending, failing, onHold, removing, retained}

func stateOf(work *workv1alpha1.Work) state {
	report := meta.FindStatusCondition(work.Status.Conditions, workv1alpha1.ConditionApplied)
	switch {
	case work.DeletionTimestamp != nil && work.Status.Withdrawn == work.Annotations[flotillav1alpha1.WithdrawalAnnotation]:
		if work.Status.Retained != "" {
			return retained
		}
		return applied
	case work.DeletionTimestamp != nil:
		return removing
	case ptr.Deref(work.Spec.SuspendDispatching, false):
		return onHold
	case report == nil || report.ObservedGeneration != work.Generation:
		return pending
	case report.Status == metav1.ConditionTrue:
		return applied
	}
	return failing
}

// clusterMetrics keeps the metrics of one cluster. They come from the hub's Works, and so are the same for push and pull.
type clusterMetrics struct {
	cluster string
	gauges  map[state]metrics.GaugeMetric
	// since holds when the Works that the member does not have yet first changed.
	since map[object.Key]time.Time
}

func newClusterMetrics(cluster string) *clusterMetrics {
	m := &clusterMetrics{cluster: cluster, gauges: map[state]metrics.GaugeMetric{}, since: map[object.Key]time.Time{}}
	for _, s := range states {
		m.gauges[s] = clusterWorksGauge.WithLabelValues(cluster, string(s))
	}
	return m
}

// replace counts one version of a Work out and the next one in. Either may be nil. The Works of a start are not timed,
// since members have them already.
func (m *clusterMetrics) replace(key object.Key, before, after *workv1alpha1.Work, timed bool) {
	if before == nil {
		worksGauge.Inc()
	} else {
		m.gauges[stateOf(before)].Dec()
	}
	if after == nil {
		worksGauge.Dec()
		delete(m.since, key)
		return
	}
	now := stateOf(after)
	m.gauges[now].Inc()
	switch since, waiting := m.since[key]; {
	case now == applied && waiting:
		delays.Observe(time.Since(since).Seconds())
		delete(m.since, key)
	case now == onHold || now == removing:
		delete(m.since, key)
	case now == pending && !waiting && timed:
		m.since[key] = time.Now()
	}
}

func (m *clusterMetrics) close() {
	for _, s := range states {
		clusterWorksGauge.DeleteLabelValues(m.cluster, string(s))
	}
}
