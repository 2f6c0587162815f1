package render

import (
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	flotillav1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/flotilla/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	policyv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/policy/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/apis/restore"
	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/kinds/interpreter"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/binding"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/withdrawal"
)

// Input is all that an object's Works depend on. Any of the pointers may be nil.
type Input struct {
	Key   object.Key
	HubID string
	// Content is the parsed template, if the hub has it.
	Content    *binding.Content
	Binding    *binding.Binding
	Withdrawal *flotillav1alpha1.Withdrawal
	// Problem, if set, is why the binding cannot be updated from its template. It holds every copy.
	Problem error
	// Queued is set if the hub's queue manages the object, so that a member's queue must not.
	Queued bool
	// Overrides are the override policies, of both kinds, that may select the object.
	Overrides []*policyv1alpha1.OverridePolicy
	// Limited are the pod requests that the namespace's quotas limit. Its own overrides may not raise them.
	Limited []corev1.ResourceName
	// Reserve, if set, is asked for the memory that the namespace's own overrides add to a copy.
	Reserve func(bytes int) bool
	// PodSecurity is the level that a member must enforce in the namespace, if the object may make pods.
	PodSecurity string
	// Quota is the FederatedResourceQuota whose assignments are copies of this object.
	Quota *policyv1alpha1.FederatedResourceQuota
	// Returning is the UID of a template that is about to get a binding again, so that the missing binding removes no copy.
	Returning types.UID
	// Progress is how far each cluster's copy has run.
	Progress map[string]interpreter.Progress
	Clusters withdrawal.Clusters
	// Hold says which changes are suspended after a restore from a backup, and RestoredAt when that was.
	Hold       restore.Hold
	RestoredAt time.Time
	// Revisions replaces Content and Overrides if the binding has a rollout. It holds the revisions in use, by number.
	Revisions map[int64]Revision

	// revision is the one being rendered.
	revision *Revision
	memo     *memo
}

// Desired returns where the object is wanted now, which can cancel entries of its Withdrawal.
func (in Input) Desired() withdrawal.Desired {
	desired := withdrawal.Desired{Binding: in.Binding, Returning: in.Returning}
	if in.Content != nil && IsAutoPropagated(in.Content.Template) {
		desired.Source, desired.SourceClusters = in.Content.Template.GetUID(), sets.KeySet(in.Clusters)
	}
	if in.Quota != nil {
		desired.Source, desired.SourceClusters = in.Quota.UID, in.assigned()
	}
	return desired
}

// Works returns at most one Work for each cluster. A removal comes before any new copy.
func Works(in Input) []*workv1alpha1.Work {
	works := map[string]*workv1alpha1.Work{}
	in.memo = in.newMemo()
	if in.Withdrawal != nil {
		for name, entry := range withdrawal.Due(in.Withdrawal.Spec.Entries, in.Desired(), in.Clusters) {
			works[name] = in.terminating(in.Withdrawal.Spec.Resource.APIVersion, entry, in.Withdrawal.CreationTimestamp)
			in.setCounted(works[name], entry)
		}
	}
	if in.Withdrawal != nil && in.Returning != "" {
		for name := range withdrawal.ClustersOf(in.Withdrawal.Spec.Entries, in.Returning) {
			if works[name] == nil && in.Clusters[name] != nil {
				works[name] = in.newWork(in.Clusters[name], in.Returning, in.Withdrawal.CreationTimestamp)
				in.setIdentity(works[name], in.Withdrawal.Spec.Resource.APIVersion, in.Returning)
				reason := "the binding was deleted, and is about to come back"
				if in.Problem != nil {
					reason = "the binding was deleted, and cannot come back: " + in.Problem.Error()
				}
				hold(works[name], reason)
			}
		}
	}
	if in.Binding != nil {
		in.addBound(works)
	}
	if in.Quota != nil {
		in.addAssigned(works)
	}
	if in.Content != nil && IsAutoPropagated(in.Content.Template) {
		for name, cluster := range in.Clusters {
			if works[name] == nil {
				works[name] = in.namespaceWork(cluster)
			}
		}
	}
	in.holdRestored(works)
	return shareAnnotations(slices.Collect(maps.Values(works)))
}
