package render

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	flotillav1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/flotilla/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	policyv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/policy/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/apis/restore"
	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
	workv1alpha2 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha2"
	"github.com/flotilla-federation/flotilla/pkg/kinds/interpreter"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/binding"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/withdrawal"
	"github.com/flotilla-federation/flotilla/pkg/works/override"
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

// Revision is what the clusters at one revision of a rollout are rendered from.
type Revision struct {
	// Content is the revision's template, with the current replica count.
	Content *binding.Content
	// Overrides are the policies that selected it, in order.
	Overrides []*override.Policy
	// Err, if set, holds the copies at this revision.
	Err error
}

// fillAt is fill for a cluster at one revision of a rollout.
func (in Input) fillAt(number int64, work *workv1alpha1.Work, cluster string, share *workv1alpha2.TargetCluster) error {
	revision, known := in.Revisions[number]
	err := revision.Err
	if !known {
		err = fmt.Errorf("the binding's rollout has no revision %d", number)
	}
	if err == nil {
		in.Content, in.revision = revision.Content, &revision
		err = in.fill(work, cluster, share)
	}
	// This is set last. Otherwise the copy would get it too, and be rewritten when its policy gains or loses a rollout.
	work.Annotations[flotillav1alpha1.RevisionAnnotation] = strconv.FormatInt(number, 10)
	return err
}

// selected returns the override policies that apply to the content, in order.
func (in Input) selected() []*override.Policy {
	if in.revision != nil {
		return in.revision.Overrides
	}
	return in.memo.overrides()
}

// RestoredReason is why Works are held after a restore.
const RestoredReason = "the hub was restored from a backup; once it is up to date, run: " + restore.ReleaseCommand

// holdRestored suspends the changes that a restored hub must not make yet. Every removal passes through here.
func (in Input) holdRestored(works map[string]*workv1alpha1.Work) {
	if in.Hold == restore.Nothing {
		return
	}
	for cluster, work := range works {
		switch {
		case work.DeletionTimestamp != nil:
			works[cluster] = in.heldRemoval(cluster, work)
		case work.Spec.SuspendDispatching == nil && (in.Hold == restore.Everything || in.mayHaveRun(work)):
			hold(work, RestoredReason)
		}
	}
}

// mayHaveRun reports whether a Work is of a job from the backup, which may have finished or started elsewhere since.
func (in Input) mayHaveRun(work *workv1alpha1.Work) bool {
	return in.Content != nil && (in.Queued || in.Content.RunsToCompletion()) && work.Annotations[flotillav1alpha1.FinishedAnnotation] == "" &&
		!in.Content.Template.GetCreationTimestamp().After(in.RestoredAt)
}

// heldRemoval returns the held Work that replaces a terminating one.
func (in Input) heldRemoval(cluster string, removal *workv1alpha1.Work) *workv1alpha1.Work {
	identity := removal.Spec.Workload.Manifests[0].Object.(*unstructured.Unstructured)
	template := types.UID(identity.GetAnnotations()[workv1alpha1.TemplateUIDAnnotation])
	work := in.newWork(in.Clusters[cluster], template, removal.CreationTimestamp)
	if binding.WantedClusters(in.Binding).Has(cluster) {
		// The binding must not take a report on an earlier object of its name for its own.
		template, work = in.Binding.Spec.Resource.UID, in.boundWork(cluster)
	}
	in.setIdentity(work, identity.GetAPIVersion(), template)
	hold(work, RestoredReason)
	return work
}
