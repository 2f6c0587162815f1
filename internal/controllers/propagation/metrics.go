package propagation

import (
	"k8s.io/component-base/metrics"
	"k8s.io/component-base/metrics/legacyregistry"
)

var (
	placements = metrics.NewCounter(&metrics.CounterOpts{
		Name: "flotilla_placements_total",
		Help: "Bindings whose clusters or shares were set or changed.",
	})
	reconciles = metrics.NewHistogramVec(&metrics.HistogramOpts{
		Name:    "flotilla_reconcile_duration_seconds",
		Help:    "Time taken to reconcile one object, by reconciler and result.",
		Buckets: metrics.ExponentialBuckets(0.001, 4, 8),
	}, []string{"reconciler", "result"})
)

func init() {
	legacyregistry.MustRegister(placements, reconciles)
}
