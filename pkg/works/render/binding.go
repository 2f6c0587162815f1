package render

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"

	flotillav1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/flotilla/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
	workv1alpha2 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha2"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/binding"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/dependency"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/match"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/quota"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/withdrawal"
	"github.com/flotilla-federation/flotilla/pkg/works/rollout"
)

// addBound adds a Work for each cluster that the binding wants, unless the cluster has one already.
func (in Input) addBound(works map[string]*workv1alpha1.Work) {
	b, required := in.Binding, binding.RequiredClusters(in.Binding)
	shares := make(map[string]*workv1alpha2.TargetCluster, len(b.Spec.Clusters))
	targets, held := binding.Shares(b), binding.HeldClusters(b)
	for i, share := range targets {
		shares[share.Name] = &targets[i]
	}
	holdAllReason, claimed := in.holdAllReason(works), match.ClaimOn(b) != match.Claim{}
	fill := in.fill
	if b.Spec.Rollout != nil {
		assigned := rollout.AssignedRevisions(b.Spec.Rollout)
		fill = func(work *workv1alpha1.Work, cluster string, share *workv1alpha2.TargetCluster) error {
			return in.fillAt(assigned(cluster), work, cluster, share)
		}
	}
	// The order is fixed so that the same copies are held each time that the overrides exceed their budget.
	for _, name := range sets.List(binding.WantedClusters(b)) {
		if works[name] != nil || in.Clusters[name] == nil {
			continue
		}
		work, reason := in.boundWork(name), holdAllReason
		switch {
		case reason != "":
		case shares[name] == nil && !required.Has(name):
			reason = leavingReason(b, name)
		case held.Has(name) && !required.Has(name):
			// The copy is not rendered, because overrides select by labels that the cluster may just have lost.
			reason = "the placement no longer allows the cluster, and cannot be met without it"
		case !claimed && !required.Has(name):
			reason = "no policy selects the object any more"
		default:
			if err := fill(work, name, shares[name]); err != nil {
				reason = err.Error()
			}
		}
		if reason != "" {
			in.setIdentity(work, b.Spec.Resource.APIVersion, b.Spec.Resource.UID)
			hold(work, reason)
		} else if binding.Suspended(b, name) {
			hold(work, "dispatching is suspended by the policy")
		}
		works[name] = work
	}
}

// leavingReason says why a cluster that is not a target still has a copy.
func leavingReason(b *binding.Binding, cluster string) string {
	if binding.HasTask(b, cluster, binding.IsMove) {
		return "the object is moving to other clusters"
	}
	return "the workload is being evicted from the cluster"
}

// boundWork returns a Work that names its binding, and has no manifest yet.
func (in Input) boundWork(cluster string) *workv1alpha1.Work {
	b, scope := in.Binding, binding.ScopeOf(in.Binding)
	work := in.newWork(in.Clusters[cluster], b.Spec.Resource.UID, b.CreationTimestamp)
	work.Labels[scope.IDLabel] = b.Labels[scope.IDLabel]
	work.Annotations[scope.NameAnnotation] = b.Name
	if b.Namespace != "" {
		work.Annotations[workv1alpha2.NamespaceAnnotation] = b.Namespace
	}
	work.Spec.PreserveResourcesOnDeletion = b.Spec.PreserveResourcesOnDeletion
	if dependency.ReleaseOn(b).Has(cluster) {
		work.Spec.PreserveResourcesOnDeletion = new(true)
	}
	return work
}

// fill gives a Work the template as rendered for the cluster. A cluster that has it only as a dependency has no share.
func (in Input) fill(work *workv1alpha1.Work, cluster string, share *workv1alpha2.TargetCluster) error {
	b, manifest := in.Binding, in.Content.Manifest
	capped := quota.ChargeOf(b).ReplicaCap()
	if share != nil && capped != nil {
		share = &workv1alpha2.TargetCluster{Name: cluster, Replicas: *capped}
	}
	if share != nil && in.Content.HasReplicas() && (binding.Divided(b) || share.Completions != nil || capped != nil) {
		var err error
		if manifest, err = in.memo.revised(in.Content, *share); err != nil {
			return fmt.Errorf("setting the replicas: %w", err)
		}
	}
	work.Annotations[workv1alpha1.ConflictResolutionAnnotation] = conflictResolution(in.Content.Template, b.Spec.ConflictResolution)
	if share != nil && share.Completions != nil {
		work.Annotations[flotillav1alpha1.ShareAnnotation] = "true"
	}
	if err := in.setOverridden(work, withPreservedState(manifest, b), in.Clusters[cluster]); err != nil {
		return err
	}
	if retired := b.Spec.Retired; retired != nil && retired.CompletedIndexes != "" && share != nil && share.Completions != nil {
		work.Annotations[flotillav1alpha1.CompletedIndexesAnnotation] = retired.CompletedIndexes
	}
	if in.Progress[cluster].Finished || in.Content.Finished() {
		work.Annotations[flotillav1alpha1.FinishedAnnotation] = "true"
	} else if expires(work) && binding.Started(b, cluster) {
		work.Annotations[flotillav1alpha1.StartedAnnotation] = "true"
	}
	return nil
}

// withPreservedState labels the single replacement of a directly purged copy with what was read from its status.
func withPreservedState(manifest *unstructured.Unstructured, b *binding.Binding) *unstructured.Unstructured {
	for _, task := range slices.Backward(b.Spec.GracefulEvictionTasks) {
		if binding.PurgesDirectly(task) && len(task.PreservedLabelState) > 0 &&
			len(b.Spec.Clusters) == 1 && !slices.Contains(task.ClustersBeforeFailover, b.Spec.Clusters[0].Name) {
			labelled := manifest.DeepCopy()
			labelled.SetLabels(labels.Merge(manifest.GetLabels(), task.PreservedLabelState))
			return labelled
		}
	}
	return manifest
}

// holdAllReason says why all of the binding's copies must stay as they are, or returns "". removals are by cluster.
func (in Input) holdAllReason(removals map[string]*workv1alpha1.Work) string {
	switch {
	case in.Problem != nil:
		return in.Problem.Error()
	case in.Content == nil:
		return "the hub cannot read the object; is its kind still served?"
	case in.Content.Template.GetDeletionTimestamp() != nil:
		return "the object is being deleted, and waits for its finalizers"
	case match.ClaimOn(in.Binding) == match.Claim{} && len(in.Binding.Spec.RequiredBy) == 0:
		return "no policy selects the object any more"
	case object.Reserved(in.Key, in.Content.Template.GetLabels()):
		// Only a binding that someone else wrote, and that the hub has not corrected yet, gets this far.
		return "the object stays on the hub"
	case in.Binding.Spec.Resource.UID != in.Content.Template.GetUID(), in.Binding.Spec.TemplateHash != in.Content.Hash:
		return "the binding has not yet accepted this version of the object"
	}
	for _, task := range in.Binding.Spec.GracefulEvictionTasks {
		if binding.PurgesDirectly(task) && removals[task.FromCluster] != nil && in.mayRunOn(task.FromCluster) {
			return "the copy on " + task.FromCluster + " has to go first, as the purge mode is Directly"
		}
	}
	return ""
}

// mayRunOn reports whether the copy that is being withdrawn from a cluster may still run pods.
func (in Input) mayRunOn(cluster string) bool {
	return slices.ContainsFunc(in.Withdrawal.Spec.Entries, func(entry withdrawal.Entry) bool {
		return entry.Cluster == cluster && !withdrawal.Idle(entry)
	})
}
