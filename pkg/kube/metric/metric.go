package metric

import (
	"k8s.io/component-base/metrics"
	"k8s.io/component-base/metrics/legacyregistry"
)

// Counter returns a counter with no labels.
func Counter(name, help string) *metrics.Counter {
	return registered(metrics.NewCounter(&metrics.CounterOpts{Name: name, Help: help}))
}

// CounterVec returns a counter with labels.
func CounterVec(name, help string, labels ...string) *metrics.CounterVec {
	return registered(metrics.NewCounterVec(&metrics.CounterOpts{Name: name, Help: help}, labels))
}

// Gauge returns a gauge with no labels.
func Gauge(name, help string) *metrics.Gauge {
	return registered(metrics.NewGauge(&metrics.GaugeOpts{Name: name, Help: help}))
}

// GaugeVec returns a gauge with labels.
func GaugeVec(name, help string, labels ...string) *metrics.GaugeVec {
	return registered(metrics.NewGaugeVec(&metrics.GaugeOpts{Name: name, Help: help}, labels))
}

func registered[M metrics.Registerable](metric M) M {
	legacyregistry.MustRegister(metric)
	return metric
}
