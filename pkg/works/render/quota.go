package render

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"

	policyv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/policy/v1alpha1"
	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/quota"
)

// assigned returns the clusters that should have a ResourceQuota for in.Quota.
func (in Input) assigned() sets.Set[string] {
	return quota.RecordedClusters(in.Quota).Intersection(sets.KeySet(quota.Assignments(in.Quota)))
}

// addAssigned adds a Work for each cluster that the quota names, unless the cluster has one already.
func (in Input) addAssigned(works map[string]*workv1alpha1.Work) {
	q, assigned, apiVersion := in.Quota, quota.Assignments(in.Quota), quota.CopyKind.GroupVersion().String()
	for name := range quota.RecordedClusters(q) {
		cluster := in.Clusters[name]
		if cluster == nil || works[name] != nil {
			continue
		}
		if cluster.DeletionTimestamp != nil {
			works[name] = in.unjoining(apiVersion, q.UID, cluster)
			continue
		}
		work := in.newWork(cluster, q.UID, q.CreationTimestamp)
		work.Labels[policyv1alpha1.QuotaNamespaceLabel], work.Labels[policyv1alpha1.QuotaNameLabel] = q.Namespace, q.Name
		if hard, wanted := assigned[name]; wanted {
			work.Annotations[workv1alpha1.ConflictResolutionAnnotation] = conflictResolution(q, policyv1alpha1.ConflictAbort)
			in.setManifest(work, resourceQuota(hard), q)
		} else {
			in.setIdentity(work, apiVersion, q.UID)
			hold(work, "the assignment is about to be withdrawn")
		}
		works[name] = work
	}
}

func resourceQuota(hard corev1.ResourceList) *unstructured.Unstructured {
	limits := make(map[string]any, len(hard))
	for name, limit := range hard {
		limits[string(name)] = limit.String()
	}
	manifest := &unstructured.Unstructured{Object: map[string]any{"spec": map[string]any{"hard": limits}}}
	manifest.SetGroupVersionKind(quota.CopyKind)
	return manifest
}
