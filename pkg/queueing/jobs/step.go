package jobs

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"

	kueue "github.com/flotilla-federation/flotilla/pkg/apis/external/kueue/v1beta2"
	"github.com/flotilla-federation/flotilla/pkg/kinds/interpreter"
	"github.com/flotilla-federation/flotilla/pkg/queueing"
	"github.com/flotilla-federation/flotilla/pkg/queueing/workload"
)

// Action is at most one write, to a job or to its Workload.
type Action string

// The values of Action.
const (
	// Rest means that nothing is due until the job or its Workload changes.
	Rest Action = "Rest"
	// AwaitStop means that something is due once the job has stopped everywhere.
	AwaitStop Action = "AwaitStop"
	// Complain tells the job's owner why it cannot be queued.
	Complain Action = "Complain"

	// These write the job.
	Start   Action = "Start"
	Stop    Action = "Stop"
	Reset   Action = "Reset"
	Restore Action = "Restore"

	// These write the Workload.
	Create   Action = "Create"
	Update   Action = "Update"
	Reclaim  Action = "Reclaim"
	Release  Action = "Release"
	Finish   Action = "Finish"
	Delete   Action = "Delete"
	Finalize Action = "Finalize"
)

// Step is what to do next.
type Step struct {
	Action Action
	// Reason is that of Finish. Message explains Finish, Stop and Complain.
	Reason, Message string
	// PodSets are those of Create and Update.
	PodSets []kueue.PodSet
	// Reclaimable is what Reclaim and Release list.
	Reclaimable []kueue.ReclaimablePod
}

// Next decides the step for a job and the Workload that has its name. Either is nil if it does not exist. presence is
// that of the job or, if the Workload is Abandoned, that of a job that is gone.
func Next(job *Job, w *kueue.Workload, presence queueing.Presence) Step {
	if w != nil && Abandoned(w, job) {
		return discard(w, presence != queueing.Running || !workload.Reserved(w))
	}
	var taken bool
	if w != nil {
		if _, uid := Owner(w); uid == "" {
			w, taken = nil, true
		}
	}
	if job == nil || !queueing.Queued(job) {
		// Only a waiting job can leave the queue, so whatever runs now is not on this quota.
		return discard(w, true)
	}
	state := job.kind.State(job.Object)
	stopped := presence == queueing.Gone || presence == queueing.Unbound && !state.Active
	switch {
	case state.Outcome != "":
		return whenEnded(job, w, state, stopped)
	case !job.Suspended():
		return whenRunning(job, w)
	case !job.Waiting():
		return whenStopped(stopped, afterReset(job, Restore))
	case w != nil && w.DeletionTimestamp != nil, job.GetDeletionTimestamp() != nil:
		return discard(w, stopped)
	case taken:
		return Step{Action: Complain, Message: "Another Workload has the name " + workload.Name(job.GroupVersionKind().GroupKind(), job.GetName())}
	}
	return whenWaiting(job, w, stopped)
}

func whenEnded(job *Job, w *kueue.Workload, state interpreter.RunState, stopped bool) Step {
	switch {
	case w == nil:
		return Step{Action: Rest}
	case workload.Finished(w):
		return finalize(w, true)
	case state.Partial && !stopped && !job.Suspended() && !workload.MayRun(w):
		// Nothing else would stop the shares that still run. Any other job that has ended is left as it is.
		return Step{Action: Stop, Message: stopMessage(w)}
	}
	return whenStopped(stopped, Step{Action: Finish, Reason: string(state.Outcome), Message: cmp.Or(state.Message, "The job has ended")})
}

func whenRunning(job *Job, w *kueue.Workload) Step {
	if w == nil || !workload.MayRun(w) {
		return Step{Action: Stop, Message: stopMessage(w)}
	}
	if sets, err := job.PodSets(); err != nil || !samePods(sets, w.Spec.PodSets) || !job.runsOn(w) {
		return Step{Action: Stop, Message: "The job no longer matches what was admitted"}
	}
	return reclaim(job, w)
}

func whenWaiting(job *Job, w *kueue.Workload, stopped bool) Step {
	if w != nil && workload.Finished(w) && slices.Contains(w.Finalizers, kueue.InUseFinalizer) {
		return finalize(w, stopped)
	}
	if w != nil && !workload.Finished(w) && workload.MustRelease(w) {
		return whenStopped(stopped, release(job, w))
	}
	sets, err := job.PodSets()
	switch {
	case err != nil && w != nil:
		return Step{Action: Delete}
	case err != nil:
		return Step{Action: Complain, Message: err.Error()}
	case w == nil:
		return Step{Action: Create, PodSets: sets}
	case !job.describedBy(w, sets):
		return followEdit(w, sets)
	case workload.Finished(w):
		return Step{Action: Rest}
	case workload.MayRun(w) && !slices.Equal(job.reclaimable(w.Status.ReclaimablePods), job.reclaimable(nil)):
		// It starts again from the beginning, and needs quota that it has given back.
		return Step{Action: Delete}
	case workload.MayRun(w):
		return whenStopped(stopped, afterReset(job, Start))
	}
	return reclaim(job, w)
}

// release recounts the reclaimable pods, since the next reservation may follow at once.
func release(job *Job, w *kueue.Workload) Step {
	if sets, err := job.PodSets(); err != nil || !samePods(sets, w.Spec.PodSets) {
		return Step{Action: Release}
	}
	return Step{Action: Release, Reclaimable: job.reclaimable(nil)}
}

func followEdit(w *kueue.Workload, sets []kueue.PodSet) Step {
	switch {
	case workload.Reserved(w) || workload.Finished(w):
		// Its spec is frozen, or it failed to start as the job was. A new one follows.
		return Step{Action: Delete}
	case len(w.Status.ReclaimablePods) > 0:
		// They were counted for the old pod sets, and may be more than the new ones have.
		return Step{Action: Reclaim}
	}
	return Step{Action: Update, PodSets: sets}
}

func reclaim(job *Job, w *kueue.Workload) Step {
	var floor []kueue.ReclaimablePod
	if workload.Reserved(w) {
		// What has been given back may be in use by others.
		floor = w.Status.ReclaimablePods
	}
	if pods := job.reclaimable(floor); !slices.Equal(pods, w.Status.ReclaimablePods) {
		return Step{Action: Reclaim, Reclaimable: pods}
	}
	return Step{Action: Rest}
}

// afterReset puts Reset before an action that changes pod templates, which the status of an earlier run may forbid.
func afterReset(job *Job, action Action) Step {
	reset := job.clone()
	reset.Reset()
	if len(reset.fields().Child("status")) != len(job.fields().Child("status")) {
		return Step{Action: Reset}
	}
	return Step{Action: action}
}

// discard deletes at once, so that the Workload is not admitted. Its finalizer keeps any quota that it has.
func discard(w *kueue.Workload, stopped bool) Step {
	switch {
	case w == nil:
		return Step{Action: Rest}
	case w.DeletionTimestamp == nil:
		return Step{Action: Delete}
	}
	return finalize(w, stopped)
}

func finalize(w *kueue.Workload, stopped bool) Step {
	if !slices.Contains(w.Finalizers, kueue.InUseFinalizer) {
		return Step{Action: Rest}
	}
	return whenStopped(stopped, Step{Action: Finalize})
}

func whenStopped(stopped bool, step Step) Step {
	if !stopped {
		return Step{Action: AwaitStop}
	}
	return step
}

// stopMessage says why a Workload does not let its job run.
func stopMessage(w *kueue.Workload) string {
	switch {
	case w == nil || w.DeletionTimestamp != nil:
		return "The Workload was deleted"
	case workload.Finished(w):
		return "The Workload has finished"
	case workload.Evicted(w):
		evicted := meta.FindStatusCondition(w.Status.Conditions, kueue.Evicted)
		return cmp.Or(evicted.Message, evicted.Reason)
	}
	return "The Workload is not admitted"
}
