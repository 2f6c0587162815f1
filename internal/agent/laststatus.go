package agent

import (
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/flotilla-federation/flotilla/internal/interpreter"
	flotillav1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/flotilla/v1alpha1"
)

// maxHandovers bounds how often a Job is spared for pods that have just ended. A fast one would never be stopped.
const maxHandovers = 3

// handovers counts the different counts that the hub has stored while a copy was to be deleted.
type handovers struct {
	counted string
	rounds  int
}

// awaitCounted fails while a job's copy has got further than the hub has stored. The report of this pass tells the
// hub, so the copy outlasts the news of its progress whichever of the two crashes.
func (r *removal) awaitCounted(ctx context.Context, identity *unstructured.Unstructured, seen *handovers) error {
	counted, asked := r.work.Annotations[flotillav1alpha1.CountedAnnotation]
	if !asked || r.resource.Resource == "" {
		return nil
	}
	if seen.counted != counted {
		seen.counted, seen.rounds = counted, seen.rounds+1
	}
	r.rules = r.Kinds.Rules(identity.GroupVersionKind())
	if r.last = r.observed; r.observed == nil || r.observed.GetDeletionTimestamp() != nil {
		// The pods that a deletion kills are no result, so only the watch knows the last status.
		r.last = nil
		if copies, err := r.watches.Of(ctx, r.resource); err == nil {
			if last := copies.Get(r.key).Undeleted; last != nil && copyOf(identity, last) {
				r.last = last
			}
		}
		return nil
	}
	if mustTell(progressOf(r.rules, r.last), counted, seen.rounds) {
		return fmt.Errorf("%w for the hub to store how far the copy got", errWaiting)
	}
	return nil
}

// mustTell reports whether the hub has to store a copy's progress before the copy goes.
func mustTell(progress interpreter.Progress, counted string, rounds int) bool {
	var succeeded, failed int32
	_, _ = fmt.Sscanf(counted, "%d/%d", &succeeded, &failed)
	return progress.Finished || rounds <= maxHandovers && (progress.Succeeded > succeeded || progress.Failed > failed)
}
