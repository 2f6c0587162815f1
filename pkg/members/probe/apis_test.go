package probe

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
)

func TestAFailedGroupKeepsItsKnownKinds(t *testing.T) {
	metrics := clusterv1alpha1.APIEnablement{GroupVersion: "metrics.k8s.io/v1beta1", Resources: []clusterv1alpha1.APIResource{{Name: "pods", Kind: "PodMetrics"}}}
	known := []clusterv1alpha1.APIEnablement{{GroupVersion: "removed.example.com/v1"}, metrics}
	apis := APIs{
		Served: []*metav1.APIResourceList{
			{GroupVersion: "v1", APIResources: []metav1.APIResource{{Name: "pods", Kind: "Pod"}, {Name: "pods/log", Kind: "Pod"}, {Name: "nodes", Kind: "Node"}}},
			{GroupVersion: "apps/v1", APIResources: []metav1.APIResource{{Name: "deployments", Kind: "Deployment"}}},
		},
		Failed: []string{"metrics.k8s.io/v1beta1", "never.example.com/v1"},
	}
	want := []clusterv1alpha1.APIEnablement{
		{GroupVersion: "apps/v1", Resources: []clusterv1alpha1.APIResource{{Name: "deployments", Kind: "Deployment"}}},
		metrics,
		{GroupVersion: "v1", Resources: []clusterv1alpha1.APIResource{{Name: "nodes", Kind: "Node"}, {Name: "pods", Kind: "Pod"}}},
	}
	if diff := cmp.Diff(want, apis.Enablements(known)); diff != "" {
		t.Error(diff)
	}
}
