package core

import (
	"github.com/flotilla-federation/flotilla/pkg/kube/metric"
)

const queueLabel = "cluster_queue"

// The gauges have Kueue's names, which dashboards and alerts rely on.
var (
	pending = metric.GaugeVec("kueue_pending_workloads",
		"Workloads that wait for quota. The status is inadmissible for those tried and set aside, otherwise active.", queueLabel, "status")
	reserving  = metric.GaugeVec("kueue_reserving_active_workloads", "Unfinished Workloads that hold quota.", queueLabel)
	admissions = metric.CounterVec("flotilla_queue_admissions_total", "Admissions of Workloads.", queueLabel)
	evictions  = metric.CounterVec("flotilla_queue_evictions_total", "Evictions of Workloads by the queue.", queueLabel, "reason")
)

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
