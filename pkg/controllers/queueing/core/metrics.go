package core

import (
	"sync"

	"k8s.io/component-base/metrics"
	"k8s.io/component-base/metrics/legacyregistry"
)

const queueLabel = "cluster_queue"

// The gauges have Kueue's names, which dashboards and alerts rely on.
var (
	pending = metrics.NewGaugeVec(&metrics.GaugeOpts{
		Name: "kueue_pending_workloads",
		Help: "Workloads that wait for quota. The status is inadmissible for those tried and set aside, otherwise active.",
	}, []string{queueLabel, "status"})
	reserving = metrics.NewGaugeVec(&metrics.GaugeOpts{
		Name: "kueue_reserving_active_workloads",
		Help: "Unfinished Workloads that hold quota.",
	}, []string{queueLabel})
	admissions = metrics.NewCounterVec(&metrics.CounterOpts{
		Name: "flotilla_queue_admissions_total",
		Help: "Admissions of Workloads.",
	}, []string{queueLabel})
	evictions = metrics.NewCounterVec(&metrics.CounterOpts{
		Name: "flotilla_queue_evictions_total",
		Help: "Evictions of Workloads by the queue.",
	}, []string{queueLabel, "reason"})
)

var registerMetrics = sync.OnceFunc(func() { legacyregistry.MustRegister(pending, reserving, admissions, evictions) })

// updateMetrics sets the gauges of a ClusterQueue, or drops its series if it is gone.
func (c *controller) updateMetrics(name string) {
	report, exists := c.state.ClusterQueue(name)
	if !exists {
		series := map[string]string{queueLabel: name}
		pending.DeletePartialMatch(series)
		reserving.DeletePartialMatch(series)
		admissions.DeletePartialMatch(series)
		evictions.DeletePartialMatch(series)
		return
	}
	pending.WithLabelValues(name, "active").Set(float64(report.Status.PendingWorkloads - report.Inadmissible))
	pending.WithLabelValues(name, "inadmissible").Set(float64(report.Inadmissible))
	reserving.WithLabelValues(name).Set(float64(report.Status.ReservingWorkloads))
}
