package agent

import (
	"k8s.io/component-base/metrics"

	"github.com/flotilla-federation/flotilla/pkg/kube/metric"
)

var (
	appliesTotal  = metric.CounterVec("flotilla_agent_applies_total", "Manifests written to the member.", "cluster")
	deletesTotal  = metric.CounterVec("flotilla_agent_deletes_total", "Copies deleted from the member.", "cluster")
	releasesTotal = metric.CounterVec("flotilla_agent_releases_total", "Copies left on the member, unmanaged, instead of being deleted.", "cluster")
	errorsTotal   = metric.CounterVec("flotilla_agent_errors_total", "Failed attempts to apply or withdraw a Work.", "cluster")
	unnamedCopies = metric.GaugeVec("flotilla_agent_unnamed_copies",
		"Copies on the member that have this hub's stamp but no Work.", "cluster")
)

type clusterMetrics struct {
	cluster                            string
	applies, deletes, releases, errors metrics.CounterMetric
	unnamed                            metrics.GaugeMetric
}

func metricsFor(cluster string) clusterMetrics {
	return clusterMetrics{
		cluster:  cluster,
		applies:  appliesTotal.WithLabelValues(cluster),
		deletes:  deletesTotal.WithLabelValues(cluster),
		releases: releasesTotal.WithLabelValues(cluster),
		errors:   errorsTotal.WithLabelValues(cluster),
		unnamed:  unnamedCopies.WithLabelValues(cluster),
	}
}

// stop drops the gauge, which nothing keeps true any more. The counters go on if the agent starts again.
func (m clusterMetrics) stop() {
	unnamedCopies.Delete(map[string]string{"cluster": m.cluster})
}
