package hub

import (
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/cache"

	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
	workv1alpha2 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha2"
	"github.com/flotilla-federation/flotilla/pkg/kube/intern"
)

// compactObjects returns what the controllers' cache does to each object. It drops the managed fields, and keeps one
// copy of each long list that a fleet's objects repeat.
func compactObjects() toolscache.TransformFunc {
	var names intern.Lists[string]
	var resources intern.Lists[clusterv1alpha1.APIResource]
	shareVerdicts := func(verdicts []workv1alpha2.Verdict) {
		for i := range verdicts {
			verdicts[i].Clusters = names.Share(verdicts[i].Clusters)
		}
	}
	strip := cache.TransformStripManagedFields()
	return func(obj any) (any, error) {
		switch obj := obj.(type) {
		case *workv1alpha2.ResourceBinding:
			shareVerdicts(obj.Status.Verdicts)
		case *workv1alpha2.ClusterResourceBinding:
			shareVerdicts(obj.Status.Verdicts)
		case *clusterv1alpha1.Cluster:
			for i, api := range obj.Status.APIEnablements {
				obj.Status.APIEnablements[i].Resources = resources.Share(api.Resources)
			}
		}
		return strip(obj)
	}
}
