package works

import (
	"k8s.io/component-base/metrics"
	"k8s.io/component-base/metrics/legacyregistry"
)

var worksGauge = metrics.NewGauge(&metrics.GaugeOpts{
	Name:           "flotilla_works",
	Help:           "Number of Works that the hub holds, over all clusters.",
	StabilityLevel: metrics.ALPHA,
})

func init() {
	legacyregistry.MustRegister(worksGauge)
}
