package admission

import (
	"context"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
	policyv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/policy/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/clusternames"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/placement"
)

// fewNames are looked up one by one, which costs less than a list of a large fleet.
const fewNames = 8

// unknownClusters warns of names that no Cluster has, and of a rollout's stages that select none. It does not reject
// them, as the cluster may be about to join. A name that cannot be looked up counts as existing.
func (h Hub) unknownClusters(ctx context.Context, obj, old *unstructured.Unstructured) []string {
	if obj.GroupVersionKind().Group != policyv1alpha1.GroupVersion.Group || sameSpec(obj, old) {
		return nil
	}
	lists, policy := clustersIn(obj)
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	if (policy == nil || policy.Rollout == nil) && allExist(ctx, h.Client, lists) {
		return nil
	}
	var clusters metav1.PartialObjectMetadataList
	clusters.SetGroupVersionKind(clusterv1alpha1.GroupVersion.WithKind("ClusterList"))
	if h.Client.List(ctx, &clusters) != nil {
		return nil
	}
	var names []string
	for _, cluster := range clusters.Items {
		names = append(names, cluster.Name)
	}
	slices.Sort(names)
	return append(clusternames.Warnings(lists, names, maxProblems), emptyStages(policy, clusters.Items)...)
}

// clustersIn returns the lists of names in an object of the policy group, and its spec if it is a propagation policy.
func clustersIn(obj *unstructured.Unstructured) (lists []clusternames.List, policy *policyv1alpha1.PropagationSpec) {
	switch obj.GetKind() {
	case "PropagationPolicy", "ClusterPropagationPolicy":
		if spec, err := specOf[policyv1alpha1.PropagationSpec](obj); err == nil {
			lists, policy = clusternames.InPolicy(spec), spec
		}
	case "OverridePolicy", "ClusterOverridePolicy":
		if spec, err := specOf[policyv1alpha1.OverrideSpec](obj); err == nil {
			lists = clusternames.InOverride(spec)
		}
	case "ClusterTaintPolicy":
		if spec, err := specOf[policyv1alpha1.TaintPolicySpec](obj); err == nil {
			lists = clusternames.InAffinity(spec.TargetClusters, specPath.Child("targetClusters"))
		}
	case "FederatedResourceQuota":
		if spec, err := specOf[policyv1alpha1.QuotaSpec](obj); err == nil {
			for i, assignment := range spec.StaticAssignments {
				lists = append(lists, clusternames.List{Path: assignmentsPath.Index(i).Child("clusterName"), Names: []string{assignment.ClusterName}})
			}
		}
	}
	return lists, policy
}

// allExist reports whether the names are few, and the API server's cache has a Cluster for each.
func allExist(ctx context.Context, reader client.Reader, lists []clusternames.List) bool {
	var names []string
	for _, list := range lists {
		names = append(names, list.Names...)
	}
	slices.Sort(names)
	names = slices.Compact(names)
	return len(names) <= fewNames && !slices.ContainsFunc(names, func(name string) bool {
		var cluster metav1.PartialObjectMetadata
		cluster.SetGroupVersionKind(clusterv1alpha1.GroupVersion.WithKind("Cluster"))
		return reader.Get(ctx, client.ObjectKey{Name: name}, &cluster, &client.GetOptions{Raw: &metav1.GetOptions{ResourceVersion: "0"}}) != nil
	})
}

// emptyStages warns of the stages of a policy, which may be nil, that can never have one of its objects' clusters.
func emptyStages(spec *policyv1alpha1.PropagationSpec, clusters []metav1.PartialObjectMetadata) (warnings []string) {
	if spec == nil || spec.Rollout == nil {
		return nil
	}
	// Only names and labels have been read, so a field selector counts as met.
	selected := func(affinity *policyv1alpha1.ClusterAffinity, among []metav1.PartialObjectMetadata) []metav1.PartialObjectMetadata {
		wider := ptr.Deref(affinity, policyv1alpha1.ClusterAffinity{})
		wider.FieldSelector = nil
		return slices.DeleteFunc(slices.Clone(among), func(cluster metav1.PartialObjectMetadata) bool {
			return !placement.Selects(&wider, &clusterv1alpha1.Cluster{ObjectMeta: cluster.ObjectMeta})
		})
	}
	allowed := selected(spec.Placement.ClusterAffinity, clusters)
	for i, stage := range spec.Rollout.Stages {
		switch path := rolloutPath.Child("stages").Index(i); {
		case stage.Clusters == nil:
		case len(selected(stage.Clusters, clusters)) == 0:
			warnings = append(warnings, fmt.Sprintf("%s: the stage %s selects no Cluster, so a rollout waits there until it does", path, stage.Name))
		case len(selected(stage.Clusters, allowed)) == 0:
			warnings = append(warnings, fmt.Sprintf("%s: the stage %s selects no Cluster that the placement does, so a rollout passes it with no soak", path, stage.Name))
		}
	}
	return warnings
}
