// Package render computes the Works of one object: what each member should have, or remove.
package render

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"github.com/flotilla-federation/flotilla/internal/binding"
	"github.com/flotilla-federation/flotilla/internal/interpreter"
	"github.com/flotilla-federation/flotilla/internal/match"
	"github.com/flotilla-federation/flotilla/internal/object"
	"github.com/flotilla-federation/flotilla/internal/withdrawal"
	flotillav1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/flotilla/v1alpha1"
	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
	workv1alpha2 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha2"
)

// Input is all that an object's Works depend on. Any of the pointers may be nil.
type Input struct {
	Key   object.Key
	HubID string
	// Content is the template's, if the hub has it.
	Content    *binding.Content
	Binding    *binding.Binding
	Withdrawal *flotillav1alpha1.Withdrawal
	// Returning is the UID of a template that is about to get a binding, so that losing one removes nothing.
	Returning types.UID
	// Progress is how far each cluster's copy has run.
	Progress map[string]interpreter.Progress
	Clusters withdrawal.Clusters
}

// Wants returns what stands against the object's Withdrawal.
func (in Input) Wants() withdrawal.Wants {
	wants := withdrawal.Wants{Binding: in.Binding, Returning: in.Returning}
	if in.Content != nil && Automatic(in.Content.Template) {
		wants.Everywhere = in.Content.Template.GetUID()
	}
	return wants
}

// Works returns at most one Work for each cluster. A removal comes before any new copy.
func Works(in Input) []*workv1alpha1.Work {
	works := map[string]*workv1alpha1.Work{}
	if in.Withdrawal != nil {
		for name, entry := range withdrawal.Due(in.Withdrawal.Spec.Entries, in.Wants(), in.Clusters) {
			works[name] = in.terminating(in.Withdrawal.Spec.Resource.APIVersion, entry, in.Withdrawal.CreationTimestamp)
		}
	}
	if in.Withdrawal != nil && in.Returning != "" {
		for name := range withdrawal.Pending(in.Withdrawal.Spec.Entries, in.Returning) {
			if works[name] == nil && in.Clusters[name] != nil {
				works[name] = in.newWork(in.Clusters[name], in.Returning, in.Withdrawal.CreationTimestamp)
				in.setIdentity(works[name], in.Withdrawal.Spec.Resource.APIVersion, in.Returning)
				hold(works[name], "the binding was deleted, and is about to come back")
			}
		}
	}
	if in.Binding != nil {
		for _, share := range in.Binding.Spec.Clusters {
			if works[share.Name] == nil && in.Clusters[share.Name] != nil {
				works[share.Name] = in.bound(share)
			}
		}
	}
	if in.Content != nil && Automatic(in.Content.Template) {
		for name, cluster := range in.Clusters {
			if works[name] == nil {
				works[name] = in.automatic(cluster)
			}
		}
	}
	return slices.Collect(maps.Values(works))
}

// bound returns the Work for one of the binding's clusters.
func (in Input) bound(share workv1alpha2.TargetCluster) *workv1alpha1.Work {
	b := in.Binding
	work := in.newWork(in.Clusters[share.Name], b.Spec.Resource.UID, b.CreationTimestamp)
	scope := binding.ScopeOf(b)
	work.Labels[scope.IDLabel] = b.Labels[scope.IDLabel]
	work.Annotations[scope.NameAnnotation] = b.Name
	if b.Namespace != "" {
		work.Annotations[workv1alpha2.NamespaceAnnotation] = b.Namespace
	}
	work.Spec.PreserveResourcesOnDeletion = b.Spec.PreserveResourcesOnDeletion

	if reason := in.unrenderable(); reason != "" {
		in.setIdentity(work, b.Spec.Resource.APIVersion, b.Spec.Resource.UID)
		hold(work, reason)
		return work
	}
	manifest := in.Content.Manifest
	if in.Content.Workload != nil && (binding.Divided(b) || share.Completions != nil) {
		manifest = interpreter.Revise(manifest, share)
	}
	work.Annotations[workv1alpha1.ConflictResolutionAnnotation] = conflictResolution(in.Content.Template, b.Spec.ConflictResolution)
	in.setManifest(work, manifest)
	if in.Progress[share.Name].Finished {
		work.Annotations[flotillav1alpha1.FinishedAnnotation] = "true"
	}
	if suspended(b.Spec.Suspension, share.Name) {
		hold(work, "dispatching is suspended by the policy")
	}
	return work
}

// unrenderable says why the binding's copies must stay as they are, or nothing.
func (in Input) unrenderable() string {
	switch {
	case in.Content == nil:
		return "the hub cannot read the object; is its kind still served?"
	case in.Content.Template.GetDeletionTimestamp() != nil:
		return "the object is being deleted, and waits for its finalizers"
	case match.ClaimOn(in.Binding) == match.Claim{}:
		return "no policy selects the object any more"
	case in.Binding.Spec.Resource.UID != in.Content.Template.GetUID(), in.Binding.Spec.TemplateHash != in.Content.Hash:
		return "the binding has not yet accepted this version of the object"
	}
	return ""
}

func suspended(suspension *workv1alpha2.Suspension, cluster string) bool {
	if suspension == nil {
		return false
	}
	some := suspension.DispatchingOnClusters
	return ptr.Deref(suspension.Dispatching, false) || some != nil && slices.Contains(some.ClusterNames, cluster)
}
