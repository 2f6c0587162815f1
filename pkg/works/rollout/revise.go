package rollout

import (
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	workv1alpha2 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha2"
)

// HistoryLimit is how many revisions an object keeps, unless its clusters run more.
const HistoryLimit = 10

const unstagedMessage = "its policy no longer has a rollout, so resuming it, or the next change, updates every cluster at once"

// Object is an object as it is on the hub now.
type Object struct {
	// Hash is that of its Snapshot.
	Hash       string
	Generation int64
	// Staged is set if its policy has a rollout.
	Staged bool
	// Placed is set if some cluster has it already.
	Placed bool
	// Unrecorded is set if those clusters have earlier content, of which no revision was kept.
	Unrecorded bool
	// Equivalent is set if Hash is new, but gives each of the clusters what the latest revision does.
	Equivalent bool
	// Request is the value of its request label.
	Request string
}

// Revise returns the State in which the latest revision is the object. It is nil if there is no need for one.
func Revise(before *State, obj Object, now time.Time) *State {
	revision := workv1alpha2.Revision{Number: 1, Hash: obj.Hash, TemplateGeneration: obj.Generation, CreatedAt: metav1.NewTime(now.Truncate(time.Second))}
	s := before.DeepCopy()
	if s == nil {
		// A request label that predates the rollout state is not about any of these revisions.
		s = &State{Revisions: []workv1alpha2.Revision{revision}, Stable: 1, Phase: workv1alpha2.RolloutComplete, Request: obj.Request}
		if obj.Placed && obj.Unrecorded {
			Latest(s).Hash, Latest(s).TemplateGeneration = "", 0
		}
	}
	latest := Latest(s)
	if latest.Hash == obj.Hash || obj.Equivalent {
		latest.Hash, latest.TemplateGeneration = obj.Hash, obj.Generation
		if !obj.Staged {
			return unstage(s)
		}
		if s.Message == unstagedMessage {
			s.Message = ""
		}
		return s
	}
	if !obj.Staged {
		return nil
	}

	if latest.Outcome = s.Phase; Running(s) {
		latest.Outcome = workv1alpha2.RolloutSuperseded
	}
	revision.Number = latest.Number + 1
	s.Revisions = append(s.Revisions, revision)
	begin(s)
	if stable := Find(s, s.Stable); !obj.Placed || stable != nil && stable.Hash == obj.Hash {
		// There is nothing to protect, or the edit is a revert to what has passed every stage.
		finish(s, revision.Number, workv1alpha2.RolloutComplete, "")
	}
	trim(s)
	return s
}

// unstage keeps the clusters as they are when a policy loses its rollout, since that edit alone must change no member.
func unstage(s *State) *State {
	if s.Phase == workv1alpha2.RolloutComplete {
		return nil
	}
	if Running(s) {
		s.Phase, s.Message = workv1alpha2.RolloutPaused, unstagedMessage
	}
	return s
}

// trim drops the oldest revisions that no cluster needs.
func trim(s *State) {
	excess, latest := len(s.Revisions)-HistoryLimit, Latest(s).Number
	s.Revisions = slices.DeleteFunc(s.Revisions, func(revision workv1alpha2.Revision) bool {
		if excess <= 0 || revision.Number == latest || revision.Number == s.Stable || len(revision.Clusters) > 0 {
			return false
		}
		excess--
		return true
	})
}
