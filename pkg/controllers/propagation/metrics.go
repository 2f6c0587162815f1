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
)

func init() {
	legacyregistry.MustRegister(placements)
}

// measureQueue can be called once for each reconciler in a process.
func measureQueue(reconciler string, queue interface{ Len() int }) {
	legacyregistry.RawMustRegister(metrics.NewGaugeFunc(&metrics.GaugeOpts{
		Name:        "flotilla_reconcile_queue_depth",
		Help:        "Objects that are due for a reconcile and wait for a worker.",
		ConstLabels: map[string]string{"reconciler": reconciler},
	}, func() float64 { return float64(queue.Len()) }))
}
