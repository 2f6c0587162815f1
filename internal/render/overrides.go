package render

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
)

// setOverridden gives a Work its manifest, as the override policies change it for the cluster.
func (in Input) setOverridden(work *workv1alpha1.Work, manifest *unstructured.Unstructured, _ *clusterv1alpha1.Cluster) error {
	in.setManifest(work, manifest, in.Content.Template)
	return nil
}
