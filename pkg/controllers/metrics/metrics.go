package metrics

import (
	"time"

	"k8s.io/component-base/metrics"
	"k8s.io/component-base/metrics/legacyregistry"
)

var reconciles = metrics.NewHistogramVec(&metrics.HistogramOpts{
	Name:    "flotilla_reconcile_duration_seconds",
	Help:    "Time taken to reconcile one object, by reconciler and result.",
	Buckets: metrics.ExponentialBuckets(0.001, 4, 8),
}, []string{"reconciler", "result"})

func init() {
	legacyregistry.MustRegister(reconciles)
}

// ObserveReconcile records one reconcile. Its result is success, held, conflict or error.
func ObserveReconcile(reconciler, result string, start time.Time) {
	reconciles.WithLabelValues(reconciler, result).Observe(time.Since(start).Seconds())
}
