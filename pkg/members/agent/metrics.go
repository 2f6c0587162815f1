package agent

import (
	"k8s.io/component-base/metrics"
	"k8s.io/component-base/metrics/legacyregistry"
)

var (
	appliesTotal  = counter("applies_total", "Manifests written to the member.")
	deletesTotal  = counter("deletes_total", "Copies deleted from the member.")
	releasesTotal = counter("releases_total", "Copies left on the member, unmanaged, instead of being deleted.")
	errorsTotal   = counter("errors_total", "Failed attempts to apply or withdraw a Work.")
	unnamedCopies = metrics.NewGaugeVec(&metrics.GaugeOpts{
		Namespace: "flotilla", Subsystem: "agent", Name: "unnamed_copies",
		Help: "Copies on the member that have this hub's stamp but no Work.",
	}, []string{"cluster"})
)

func init() {
	legacyregistry.MustRegister(appliesTotal, deletesTotal, releasesTotal, errorsTotal, unnamedCopies)
}

func counter(name, help string) *metrics.CounterVec {
	return metrics.NewCounterVec(&metrics.CounterOpts{Namespace: "flotilla", Subsystem: "agent", Name: name, Help: help},
		[]string{"cluster"})
}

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
