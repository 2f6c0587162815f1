package cluster

import (
	"k8s.io/component-base/metrics"
	"k8s.io/component-base/metrics/legacyregistry"

	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
)

var readyGauge = metrics.NewGaugeVec(&metrics.GaugeOpts{
	Name: "flotilla_cluster_ready",
	Help: "1 if the cluster's Ready condition is true, otherwise 0.",
}, []string{"cluster"})

func init() { legacyregistry.MustRegister(readyGauge) }

func recordReadiness(cluster *clusterv1alpha1.Cluster) {
	value := 0.0
	if cluster.IsReady() {
		value = 1
	}
	readyGauge.WithLabelValues(cluster.Name).Set(value)
}
