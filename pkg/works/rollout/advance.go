package rollout

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/sets"

	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
	policyv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/policy/v1alpha1"
	workv1alpha2 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha2"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/placement"
)

const (
	// defaultDeadline is the schema's, for a policy that has not been through the API server.
	defaultDeadline = 10 * time.Minute
	// startGrace lets clusters be reached again, and their agents reconnect, before a hub that has started fails one.
	startGrace = 2 * time.Minute
)

// Health is what is known of a copy.
type Health int

// The healths of a copy. Unreported passes no gate and fails nothing.
const (
	Unreported Health = iota
	Healthy
	Unhealthy
)

// Copy is the object on one of its clusters.
type Copy struct {
	Cluster *clusterv1alpha1.Cluster
	// Health is that at Revision, which is the one that the cluster was last sent.
	Health   Health
	Revision int64
	// Problem says why it is Unhealthy.
	Problem string
	// Rescaled is set if it is about to be changed within its revision.
	Rescaled bool
	// Suspended is set if no change can reach it.
	Suspended bool
	// Idle is set if it is to run no replica, so that its health says nothing of its revision.
	Idle bool
}

// Input is what a rollout goes by.
type Input struct {
	Policy *policyv1alpha1.Rollout
	// Clusters are all Clusters, whether they have the object or not.
	Clusters []*clusterv1alpha1.Cluster
	// Copies are those that are kept up to date, by cluster.
	Copies map[string]Copy
	// Leaving are the clusters that the object is being evicted from. The value, if any, is how that copy has failed.
	Leaving map[string]string
	// Abandoned are the clusters that have just left or turned idle while their copy of the latest revision was not healthy.
	Abandoned []string
	// StableLost is set if the hub does not have the stable revision's content, and so cannot return to it.
	StableLost bool
	// Unsent is set if the hub may have stopped after it stored the last step and before the clusters were sent it.
	Unsent bool
	// Started is when the hub did.
	Started, Now time.Time
}

// Advance returns the State that a situation leads to, and when time alone can change that, if ever.
func Advance(before *State, in Input) (*State, time.Time) {
	if before.Phase == workv1alpha2.RolloutComplete || before.Phase == workv1alpha2.RolloutRolledBack {
		return before, time.Time{}
	}
	r := &run{State: before.DeepCopy(), Input: in, problems: map[string]string{}}
	r.regroup()
	if r.Phase == workv1alpha2.RolloutFailed || len(in.Copies) == 0 {
		return r.State, time.Time{}
	}
	if in.Unsent && r.WaitingSince != nil {
		r.WaitingSince = stamp(in.Now)
	}
	index := slices.IndexFunc(r.Stages, func(stage workv1alpha2.RolloutStage) bool { return stage.Name == r.Stage })
	for index = max(index, 0); index < len(r.Stages); index++ {
		if name := r.Stages[index].Name; r.Stage != name {
			r.Stage, r.Approved, r.HealthySince = name, false, nil
		}
		if !r.pass(index) {
			return r.State, r.wake
		}
	}
	settle(r.State, Latest(r.State).Number, workv1alpha2.RolloutComplete, "")
	return r.State, time.Time{}
}

// run is one call of Advance.
type run struct {
	*State
	Input

	// rules are the policy's stages, and the last one.
	rules []policyv1alpha1.RolloutStage
	// problems says why clusters have failed in this run.
	problems map[string]string
	wake     time.Time
}

// regroup follows the clusters that have come and gone, and the policy's stages.
func (r *run) regroup() {
	r.rules = slices.Clone(r.Policy.Stages)
	if len(r.rules) == 0 || r.rules[len(r.rules)-1].Clusters != nil {
		r.rules = append(r.rules, policyv1alpha1.RolloutStage{Name: policyv1alpha1.LastStage})
	}
	r.Stages = make([]workv1alpha2.RolloutStage, len(r.rules))
	for i, rule := range r.rules {
		r.Stages[i].Name = rule.Name
	}
	for _, name := range slices.Sorted(maps.Keys(r.Copies)) {
		i := slices.IndexFunc(r.rules, func(rule policyv1alpha1.RolloutStage) bool {
			return rule.Clusters == nil || placement.Selects(rule.Clusters, r.Copies[name].Cluster)
		})
		r.Stages[i].Clusters = append(r.Stages[i].Clusters, name)
	}
	for i := range r.Revisions {
		r.Revisions[i].Clusters = slices.DeleteFunc(r.Revisions[i].Clusters, func(name string) bool {
			_, kept := r.Copies[name]
			_, leaving := r.Leaving[name]
			return !kept && !leaving
		})
	}
}

// survey sorts the clusters of the stages that have been reached. The healthy and the failed are in no list.
type survey struct {
	unhealthy, unreported, suspended []string
	// behind are those of the first stage that has any at an earlier revision, which is behindIn.
	behind   []string
	behindIn int
	rescaled bool
	// witnessed is set if any cluster of those stages can show how the revision does.
	witnessed bool
}

func (r *run) survey(reached int) survey {
	var found survey
	latest, assigned, failed := Latest(r.State).Number, AssignedRevisions(r.State), sets.New(r.Failed...)
	for i, stage := range r.Stages[:reached+1] {
		for _, name := range stage.Clusters {
			c := r.Copies[name]
			found.witnessed = found.witnessed || !c.Idle
			known := c.Health != Unreported && c.Revision == latest && !c.Rescaled
			switch {
			case c.Suspended:
				found.suspended = append(found.suspended, name)
			case assigned(name) != latest:
				if len(found.behind) == 0 || found.behindIn == i {
					found.behind, found.behindIn = append(found.behind, name), i
				}
			case known && c.Health == Healthy:
				failed.Delete(name)
			case failed.Has(name):
			case known:
				found.unhealthy = append(found.unhealthy, name)
			default:
				found.unreported, found.rescaled = append(found.unreported, name), found.rescaled || c.Rescaled
			}
		}
	}
	// Failover must not hide a bad revision by emptying the stage that has it.
	for name, problem := range r.Leaving {
		if problem != "" && assigned(name) == latest {
			r.problems[name] = "was evicted: " + problem
			failed.Insert(name)
		}
	}
	r.Failed = sorted(failed)
	return found
}

// pass does what is due in a stage, and reports whether that is over.
func (r *run) pass(index int) bool {
	found := r.survey(index)
	switch {
	case len(found.unhealthy)+len(found.unreported) == 0:
		r.WaitingSince = nil
	case r.WaitingSince != nil:
	case len(found.unhealthy) > 0:
		r.WaitingSince, r.HealthySince = stamp(r.Now), nil
	case found.rescaled:
		// New replicas take time to start. If that ended the soak, an autoscaled workload might never complete one.
		r.WaitingSince = stamp(r.Now)
	}
	if r.Phase == workv1alpha2.RolloutPaused {
		return false
	}
	if len(r.Abandoned) > 0 && !found.witnessed {
		// Otherwise a scale to zero, or the canary's departure, would pass the revision that it was failing at.
		r.Phase, r.Message = workv1alpha2.RolloutPaused, "it was not healthy on "+few(r.Abandoned)+", and now no cluster of the stage runs it"
		return false
	}
	if r.Message = ""; r.HealthySince == nil {
		r.Phase = workv1alpha2.RolloutProgressing
	}
	if !r.judge(found.unhealthy) || len(found.unreported) > 0 {
		return false
	}
	r.WaitingSince = nil
	switch {
	case len(found.behind) > 0:
		r.release(found.behind, found.behindIn)
		return false
	case len(found.suspended) > 0:
		r.Phase, r.HealthySince = workv1alpha2.RolloutProgressing, nil
		r.Message = "it waits for " + few(found.suspended) + ", where dispatching is suspended"
		return false
	}
	return r.gate(index)
}

// judge fails the clusters that are past the deadline, and the rollout if they are too many. It reports whether
// the rollout can go on without them.
func (r *run) judge(unhealthy []string) bool {
	if len(unhealthy) > 0 {
		limit := defaultDeadline
		if r.Policy.ProgressDeadline != nil {
			limit = r.Policy.ProgressDeadline.Duration
		}
		r.wake = slices.MaxFunc([]time.Time{r.WaitingSince.Add(limit), r.Started.Add(min(limit, startGrace))}, time.Time.Compare)
		if !r.Now.Before(r.wake) {
			for _, name := range unhealthy {
				r.problems[name] = fmt.Sprintf("was not healthy within %s: %s", limit, r.Copies[name].Problem)
			}
			r.Failed, r.wake = sorted(sets.New(r.Failed...).Insert(unhealthy...)), time.Time{}
		}
	}
	if len(r.Failed) <= scaled(r.Policy.MaxFailures, len(r.Copies), false) {
		return r.wake.IsZero()
	}

	first := r.Failed[max(0, slices.IndexFunc(r.Failed, func(name string) bool { return r.problems[name] != "" }))]
	message := first + " " + cmp.Or(r.problems[first], "has failed")
	if len(r.Failed) > 1 {
		message = fmt.Sprintf("%d clusters failed; %s", len(r.Failed), message)
	}
	r.wake = time.Time{}
	if r.Policy.OnFailure == policyv1alpha1.RollbackOnFailure {
		if stable := Find(r.State, r.Stable); stable != nil && stable.Hash != "" && !r.StableLost {
			settle(r.State, r.Stable, workv1alpha2.RolloutRolledBack, fmt.Sprintf("in stage %s, %s", r.Stage, message))
			return false
		}
		message += fmt.Sprintf("; it is not rolled back, as the hub does not have the content of revision %d", r.Stable)
	}
	r.Phase, r.Message, r.WaitingSince, r.HealthySince = workv1alpha2.RolloutFailed, message, nil, nil
	return false
}

// release gives the latest revision to the next batch of a stage. A batch costs one write, where a window that moved
// on with each cluster would cost one for each.
func (r *run) release(behind []string, stage int) {
	if why := unknownExclusion(r.rules[stage], r.Clusters); why != "" {
		r.Phase, r.HealthySince, r.Message = workv1alpha2.RolloutProgressing, nil, "it waits, as "+why
		return
	}
	if limit := r.rules[stage].MaxConcurrent; limit != nil {
		behind = behind[:min(len(behind), max(1, scaled(limit, len(r.Stages[stage].Clusters), true)))]
	}
	batch := sets.New(behind...)
	for i := range r.Revisions {
		r.Revisions[i].Clusters = slices.DeleteFunc(r.Revisions[i].Clusters, batch.Has)
	}
	latest := Latest(r.State)
	latest.Clusters = sorted(batch.Insert(latest.Clusters...))
	r.Phase, r.WaitingSince, r.HealthySince = workv1alpha2.RolloutProgressing, stamp(r.Now), nil
}

// gate reports whether a healthy stage has soaked and been approved.
func (r *run) gate(index int) bool {
	occupied := func(stage workv1alpha2.RolloutStage) bool { return len(stage.Clusters) > 0 }
	rule := r.rules[index]
	if !occupied(r.Stages[index]) && slices.ContainsFunc(r.Stages[index:], occupied) {
		// To pass a misspelt canary would give the later stages a revision that nothing has tried.
		if why := EmptyStageWarning(rule, r.Clusters); why != "" {
			r.Phase, r.HealthySince, r.Approved, r.Message = workv1alpha2.RolloutProgressing, nil, false, "it waits, as "+why
			return false
		}
	}
	if r.HealthySince == nil {
		r.HealthySince = stamp(r.Now)
	}
	if soak := rule.Soak; soak != nil && soak.Duration > 0 && occupied(r.Stages[index]) && r.Now.Before(r.HealthySince.Add(soak.Duration)) {
		r.Phase, r.wake = workv1alpha2.RolloutSoaking, r.HealthySince.Add(soak.Duration)
		return false
	}
	// An approval guards the stages after it, also when its own has no cluster.
	if rule.Approval && !r.Approved && slices.ContainsFunc(r.Stages[index:], occupied) {
		r.Phase = workv1alpha2.RolloutAwaitingApproval
		return false
	}
	return true
}

// scaled is 0 for no value. Admission has refused malformed ones.
func scaled(value *intstr.IntOrString, total int, roundUp bool) int {
	count, _ := intstr.GetScaledValueFromIntOrPercent(value, total, roundUp)
	return count
}

func sorted(names sets.Set[string]) []string { return slices.Sorted(maps.Keys(names)) }
