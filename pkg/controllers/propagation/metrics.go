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

// measureQueue can be called once for each reconciler in a process.
func measureQueue(reconciler string, queue interface{ Len() int }) {
	legacyregistry.RawMustRegister(metrics.NewGaugeFunc(&metrics.GaugeOpts{
		Name:        "flotilla_reconcile_queue_depth",
		Help:        "Objects that are due for a reconcile and wait for a worker.",
		ConstLabels: map[string]string{"reconciler": reconciler},
	}, func() float64 { return float64(queue.Len()) }))
}
