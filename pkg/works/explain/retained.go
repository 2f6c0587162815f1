package explain

import (
	"fmt"

	reviewv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/review/v1alpha1"
	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/binding"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/withdrawal"
	"k8s.io/apimachinery/pkg/util/sets"
)

var causes = map[workv1alpha1.WithdrawalCause]string{
	workv1alpha1.CauseTemplateDeleted: "the object was deleted",
	workv1alpha1.CausePlacement:       "the placement left the cluster",
	workv1alpha1.CauseEviction:        "it was evicted",
	workv1alpha1.CauseDependency:      "nothing on the cluster needs it any more",
	workv1alpha1.CauseQueue:           "the queue stopped it",
	workv1alpha1.CauseUnjoin:          "the cluster is being unjoined",
}

// addRetained adds the copies that members have retained. It goes by the Withdrawal, which outlasts a restart.
func (s *story) addRetained(copies map[string]*reviewv1alpha1.CopyReport) {
	for _, entry := range s.Entries {
		// A Work that is not terminating takes the copy back.
		if work := s.Works[entry.Cluster]; !withdrawal.Retained(entry) || work == nil || work.DeletionTimestamp == nil {
			continue
		}
		message := "retained since " + entry.Retained
		if cause := causes[entry.Cause]; cause != "" {
			message = fmt.Sprintf("%s (%s); %s", cause, entry.Cause, message)
		}
		if entry.Running {
			message += "; it may still run"
		}
		copies[entry.Cluster] = &reviewv1alpha1.CopyReport{State: reviewv1alpha1.CopyRetained, Cause: string(entry.Cause), Message: message}
		s.retained++
	}
}

// deleted is the message of an object that the hub no longer has.
func (s *story) deleted() string {
	if s.retained > 0 && s.retained == len(s.Entries) {
		return "deleted from the hub"
	}
	return "deleted from the hub, and not every member has removed its copy yet"
}

// withRetained adds the retained copies to the outcome's message, as a reader may not see their rows.
func (s *story) withRetained(message string) string {
	if s.retained == 0 {
		return message
	}
	return fmt.Sprintf("%s; it is retained on %s, until karmadactl prune deletes it there", message, count(s.retained, "cluster"))
}

// lastCopies completes a sentence that says that no cluster fits.
func (s *story) lastCopies() string {
	held := binding.HeldClusters(s.Binding)
	if len(held) == 0 {
		return ""
	}
	return "; its last copies are held on " + reviewv1alpha1.SomeClusters(sets.List(held)) + ", until a cluster fits or karmadactl prune deletes them"
}
