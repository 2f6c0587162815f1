package leader

import (
	"net/http"
	"slices"
	"strings"
	"sync"

	dto "github.com/prometheus/client_model/go"
	"k8s.io/component-base/metrics"
	"k8s.io/component-base/metrics/legacyregistry"
)

const leadingName = "flotilla_leader"

var leading = metrics.NewGauge(&metrics.GaugeOpts{
	Name:           leadingName,
	Help:           "1 if this replica runs the controllers and holds the Works, otherwise 0.",
	StabilityLevel: metrics.ALPHA,
})

// registerMetrics is left to a hub, since an agent has no such gauge.
var registerMetrics = sync.OnceFunc(func() { legacyregistry.MustRegister(leading) })

// OwnMetrics keeps a follower's /metrics from reporting as 0 what only the leader counts.
func (e *Election) OwnMetrics(next http.Handler) http.Handler {
	followers := metrics.HandlerFor(followerGatherer{}, metrics.HandlerOpts{})
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/metrics" && r.Method == http.MethodGet && !e.Leads() {
			followers.ServeHTTP(w, r)
		} else {
			next.ServeHTTP(w, r)
		}
	})
}

type followerGatherer struct{}

// Gather implements metrics.Gatherer.
func (followerGatherer) Gather() ([]*dto.MetricFamily, error) {
	families, err := legacyregistry.DefaultGatherer.Gather()
	return slices.DeleteFunc(families, unsetGauge), err
}

// unsetGauge finds the gauges that controllers register as the program loads, and that nothing has set.
func unsetGauge(family *dto.MetricFamily) bool {
	return family.GetType() == dto.MetricType_GAUGE && strings.HasPrefix(family.GetName(), "flotilla_") && family.GetName() != leadingName &&
		!slices.ContainsFunc(family.GetMetric(), func(m *dto.Metric) bool { return m.GetGauge().GetValue() != 0 })
}
