package rollout

import (
	"fmt"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	workv1alpha2 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha2"
)

// State is a binding's spec.rollout. It is nil for an object that has no rollout.
type State = workv1alpha2.RolloutState

// Latest returns the revision that the object has on the hub.
func Latest(s *State) *workv1alpha2.Revision { return &s.Revisions[len(s.Revisions)-1] }

// Find returns the revision of that number, or nil.
func Find(s *State, number int64) *workv1alpha2.Revision {
	for i := range s.Revisions {
		if s.Revisions[i].Number == number {
			return &s.Revisions[i]
		}
	}
	return nil
}

// AssignedRevisions returns a function that gives the number of a cluster's revision.
func AssignedRevisions(s *State) func(cluster string) int64 {
	listed := map[string]int64{}
	for _, revision := range s.Revisions {
		for _, cluster := range revision.Clusters {
			listed[cluster] = revision.Number
		}
	}
	return func(cluster string) int64 {
		if number, found := listed[cluster]; found {
			return number
		}
		return s.Stable
	}
}

// EarlierRevisions returns the revisions, other than the latest, that a cluster has or would get if it joined.
func EarlierRevisions(s *State) []workv1alpha2.Revision {
	return slices.DeleteFunc(slices.Clone(s.Revisions[:len(s.Revisions)-1]), func(revision workv1alpha2.Revision) bool {
		return revision.Number != s.Stable && len(revision.Clusters) == 0
	})
}

// LatestInUse reports whether some cluster has the latest revision, or is to get it.
func LatestInUse(s *State) bool {
	latest := Latest(s)
	return s.Phase != workv1alpha2.RolloutRolledBack || latest.Number == s.Stable || len(latest.Clusters) > 0
}

// Running reports whether there is a rollout that has neither completed nor stopped. A paused one counts.
func Running(s *State) bool {
	return s != nil && s.Phase != workv1alpha2.RolloutComplete && !Stopped(s)
}

// Stopped reports whether the latest revision has failed or was rolled back.
func Stopped(s *State) bool {
	return s != nil && (s.Phase == workv1alpha2.RolloutFailed || s.Phase == workv1alpha2.RolloutRolledBack)
}

// Describe summarizes a rollout's progress in one sentence.
func Describe(s *State) string {
	var text string
	switch s.Phase {
	case workv1alpha2.RolloutComplete:
		if text = "is rolled out"; len(s.Failed) > 0 {
			text += ", and failed on " + listSome(s.Failed)
		}
	case workv1alpha2.RolloutSoaking:
		text = "is soaking in stage " + s.Stage
	case workv1alpha2.RolloutAwaitingApproval:
		text = "waits for approval after stage " + s.Stage
	case workv1alpha2.RolloutPaused:
		text = "is paused" + inStage(s)
	case workv1alpha2.RolloutFailed:
		text = "has failed" + inStage(s)
	case workv1alpha2.RolloutRolledBack:
		text = fmt.Sprintf("was rolled back to revision %d", s.Stable)
	default:
		text = "is rolling out" + inStage(s)
	}
	if s.Message != "" {
		text += ": " + strings.TrimSuffix(s.Message, ".")
	}
	return fmt.Sprintf("Revision %d %s.", Latest(s).Number, text)
}

func inStage(s *State) string {
	if s.Stage == "" {
		return ""
	}
	return " in stage " + s.Stage
}

func listSome(clusters []string) string {
	const most = 3
	if len(clusters) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(clusters[:most], ", "), len(clusters)-most)
	}
	return strings.Join(clusters, ", ")
}

// begin starts the latest revision's rollout, before its first stage.
func begin(s *State) {
	*s = State{Revisions: s.Revisions, Stable: s.Stable, Phase: workv1alpha2.RolloutProgressing, Request: s.Request, Refusal: s.Refusal}
}

// finish puts every cluster on one revision.
func finish(s *State, number int64, phase workv1alpha2.RolloutPhase, message string) {
	for i := range s.Revisions {
		s.Revisions[i].Clusters = nil
	}
	failed := s.Failed
	begin(s)
	s.Stable, s.Phase, s.Message, s.Failed = number, phase, message, failed
}

// ceilSecond rounds up to the whole second that the API stores, so that no wait is cut short.
func ceilSecond(now time.Time) *metav1.Time {
	return new(metav1.NewTime(now.Add(time.Second - 1).Truncate(time.Second)))
}
