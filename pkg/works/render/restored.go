package render

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	flotillav1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/flotilla/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/apis/restore"
	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/binding"
)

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
