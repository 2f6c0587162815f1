package admission

import (
	"context"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-federation/flotilla/internal/clusternames"
	"github.com/flotilla-federation/flotilla/internal/placement"
	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
	policyv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/policy/v1alpha1"
)

// fewNames are looked up one by one, which costs less than a list of a large fleet.
const fewNames = 8

// unknownClusters warns of names that no Cluster has, and of a rollout's stages that select none. It does not refuse
// them, as the cluster may be about to join. Doubt counts as existing.
func (h Hub) unknownClusters(ctx context.Context, obj, old *unstructured.Unstructured) []string {
	if obj.GroupVersionKind().Group != policyv1alpha1.GroupVersion.Group || sameSpec(obj, old) {
		return nil
	}
	lists, stages := clustersIn(obj)
	reader, err := h.Reader()
	if err != nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	if len(stages) == 0 && allExist(ctx, reader, lists) {
		return nil
	}
	var clusters metav1.PartialObjectMetadataList
	clusters.SetGroupVersionKind(clusterv1alpha1.GroupVersion.WithKind("ClusterList"))
	if reader.List(ctx, &clusters) != nil {
		return nil
	}
	var names []string
	for _, cluster := range clusters.Items {
		names = append(names, cluster.Name)
	}
	slices.Sort(names)
	return append(clusternames.Unknown(lists, names, maxProblems), emptyStages(stages, clusters.Items)...)
}

// clustersIn returns the lists of names in an object of the policy group, and its stages. Its spec has been validated.
func clustersIn(obj *unstructured.Unstructured) (lists []clusternames.List, stages []policyv1alpha1.RolloutStage) {
	switch obj.GetKind() {
	case "PropagationPolicy", "ClusterPropagationPolicy":
		if spec, err := specOf[policyv1alpha1.PropagationSpec](obj); err == nil {
			if lists = clusternames.InPolicy(spec); spec.Rollout != nil {
				stages = spec.Rollout.Stages
			}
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
	return lists, stages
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

// emptyStages warns of the stages that select no Cluster by its name and labels.
func emptyStages(stages []policyv1alpha1.RolloutStage, clusters []metav1.PartialObjectMetadata) (warnings []string) {
	for i, stage := range stages {
		if stage.Clusters == nil {
			continue
		}
		affinity := *stage.Clusters
		affinity.FieldSelector = nil
		if !slices.ContainsFunc(clusters, func(cluster metav1.PartialObjectMetadata) bool {
			return placement.Selects(&affinity, &clusterv1alpha1.Cluster{ObjectMeta: cluster.ObjectMeta})
		}) {
			warnings = append(warnings, fmt.Sprintf("%s: the stage %s selects no Cluster, so a rollout waits there until it does",
				rolloutPath.Child("stages").Index(i), stage.Name))
		}
	}
	return warnings
}
