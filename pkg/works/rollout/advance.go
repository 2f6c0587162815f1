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
	// defaultDeadline is the CRD's default, for a policy that has not been through the API server.
	defaultDeadline = 10 * time.Minute
	// startGrace gives clusters and their agents time to reconnect after the hub starts, before any is marked as failed.
	startGrace = 2 * time.Minute
)

// Health is what is known of a copy.
type Health int

// The values of Health. An Unreported copy neither lets a stage complete nor fails it.
const (
	Unreported Health = iota
	Healthy
	Unhealthy
)

// Copy is the object on one of its clusters.
type Copy struct {
	Cluster *clusterv1alpha1.Cluster
	// Health is the copy's health at Revision, the last revision that the cluster was sent.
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

// Input is the state from which a rollout advances.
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
	// Started is when the hub started.
	Started, Now time.Time
}

// Advance returns the next State, and when to call it again if only the passing of time can change that.
func Advance(before *State, in Input) (*State, time.Time) {
	if before.Phase == workv1alpha2.RolloutComplete || before.Phase == workv1alpha2.RolloutRolledBack {
		return before, time.Time{}
	}
	r := &run{State: before.DeepCopy(), Input: in, problems: map[string]string{}}
	r.assignStages()
	if r.Phase == workv1alpha2.RolloutFailed || len(in.Copies) == 0 {
		return r.State, time.Time{}
	}
	if in.Unsent && r.WaitingSince != nil {
		r.WaitingSince = ceilSecond(in.Now)
	}
	index := slices.IndexFunc(r.Stages, func(stage workv1alpha2.RolloutStage) bool { return stage.Name == r.Stage })
	for index = max(index, 0); index < len(r.Stages); index++ {
		if name := r.Stages[index].Name; r.Stage != name {
			r.Stage, r.Approved, r.HealthySince = name, false, nil
		}
		if !r.advanceStage(index) {
			return r.State, r.requeueAt
		}
	}
	finish(r.State, Latest(r.State).Number, workv1alpha2.RolloutComplete, "")
	return r.State, time.Time{}
}

// run is one call of Advance.
type run struct {
	*State
	Input

	// rules are the policy's stages, plus the implicit last one.
	rules []policyv1alpha1.RolloutStage
	// problems says why clusters have failed in this run.
	problems  map[string]string
	requeueAt time.Time
}

// assignStages puts the object's current clusters into the policy's current stages.
func (r *run) assignStages() {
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

// stageStatus classifies the clusters of the stages that have been reached. Healthy and failed clusters are in no list.
type stageStatus struct {
	unhealthy, unreported, suspended []string
	// behind are the clusters at an earlier revision in the first stage that has any, and behindIn is that stage.
	behind   []string
	behindIn int
	rescaled bool
	// hasRunningCopy is set if any cluster of those stages runs replicas, and so can show whether the revision works.
	hasRunningCopy bool
}

func (r *run) statusUpTo(reached int) stageStatus {
	var found stageStatus
	latest, assigned, failed := Latest(r.State).Number, AssignedRevisions(r.State), sets.New(r.Failed...)
	for i, stage := range r.Stages[:reached+1] {
		for _, name := range stage.Clusters {
			c := r.Copies[name]
			found.hasRunningCopy = found.hasRunningCopy || !c.Idle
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

// advanceStage takes the next step in a stage, and reports whether the stage is complete.
func (r *run) advanceStage(index int) bool {
	found := r.statusUpTo(index)
	switch {
	case len(found.unhealthy)+len(found.unreported) == 0:
		r.WaitingSince = nil
	case r.WaitingSince != nil:
	case len(found.unhealthy) > 0:
		r.WaitingSince, r.HealthySince = ceilSecond(r.Now), nil
	case found.rescaled:
		// New replicas take time to start. If that ended the soak, an autoscaled workload might never complete one.
		r.WaitingSince = ceilSecond(r.Now)
	}
	if r.Phase == workv1alpha2.RolloutPaused {
		return false
	}
	if len(r.Abandoned) > 0 && !found.hasRunningCopy {
		// Otherwise a scale to zero, or the canary's departure, would pass the revision that it was failing at.
		r.Phase, r.Message = workv1alpha2.RolloutPaused, "it was not healthy on "+listSome(r.Abandoned)+", and now no cluster of the stage runs it"
		return false
	}
	if r.Message = ""; r.HealthySince == nil {
		r.Phase = workv1alpha2.RolloutProgressing
	}
	if !r.checkFailures(found.unhealthy) || len(found.unreported) > 0 {
		return false
	}
	r.WaitingSince = nil
	switch {
	case len(found.behind) > 0:
		r.updateNextBatch(found.behind, found.behindIn)
		return false
	case len(found.suspended) > 0:
		r.Phase, r.HealthySince = workv1alpha2.RolloutProgressing, nil
		r.Message = "it waits for " + listSome(found.suspended) + ", where dispatching is suspended"
		return false
	}
	return r.stageComplete(index)
}

// checkFailures fails the clusters that are past the deadline, and the rollout if they are too many. It reports whether
// the rollout can continue without them.
func (r *run) checkFailures(unhealthy []string) bool {
	if len(unhealthy) > 0 {
		limit := defaultDeadline
		if r.Policy.ProgressDeadline != nil {
			limit = r.Policy.ProgressDeadline.Duration
		}
		r.requeueAt = slices.MaxFunc([]time.Time{r.WaitingSince.Add(limit), r.Started.Add(min(limit, startGrace))}, time.Time.Compare)
		if !r.Now.Before(r.requeueAt) {
			for _, name := range unhealthy {
				r.problems[name] = fmt.Sprintf("was not healthy within %s: %s", limit, r.Copies[name].Problem)
			}
			r.Failed, r.requeueAt = sorted(sets.New(r.Failed...).Insert(unhealthy...)), time.Time{}
		}
	}
	if len(r.Failed) <= scaled(r.Policy.MaxFailures, len(r.Copies), false) {
		return r.requeueAt.IsZero()
	}

	first := r.Failed[max(0, slices.IndexFunc(r.Failed, func(name string) bool { return r.problems[name] != "" }))]
	message := first + " " + cmp.Or(r.problems[first], "has failed")
	if len(r.Failed) > 1 {
		message = fmt.Sprintf("%d clusters failed; %s", len(r.Failed), message)
	}
	r.requeueAt = time.Time{}
	if r.Policy.OnFailure == policyv1alpha1.RollbackOnFailure {
		if stable := Find(r.State, r.Stable); stable != nil && stable.Hash != "" && !r.StableLost {
			finish(r.State, r.Stable, workv1alpha2.RolloutRolledBack, fmt.Sprintf("in stage %s, %s", r.Stage, message))
			return false
		}
		message += fmt.Sprintf("; it is not rolled back, as the hub does not have the content of revision %d", r.Stable)
	}
	r.Phase, r.Message, r.WaitingSince, r.HealthySince = workv1alpha2.RolloutFailed, message, nil, nil
	return false
}

// updateNextBatch gives the latest revision to the next batch of a stage. A batch costs one write, whereas a sliding
// window would cost one for each cluster.
func (r *run) updateNextBatch(behind []string, stage int) {
	if limit := r.rules[stage].MaxConcurrent; limit != nil {
		behind = behind[:min(len(behind), max(1, scaled(limit, len(r.Stages[stage].Clusters), true)))]
	}
	batch := sets.New(behind...)
	for i := range r.Revisions {
		r.Revisions[i].Clusters = slices.DeleteFunc(r.Revisions[i].Clusters, batch.Has)
	}
	latest := Latest(r.State)
	latest.Clusters = sorted(batch.Insert(latest.Clusters...))
	r.Phase, r.WaitingSince, r.HealthySince = workv1alpha2.RolloutProgressing, ceilSecond(r.Now), nil
}

// stageComplete reports whether a healthy stage has soaked and been approved.
func (r *run) stageComplete(index int) bool {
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
		r.HealthySince = ceilSecond(r.Now)
	}
	if soak := rule.Soak; soak != nil && soak.Duration > 0 && occupied(r.Stages[index]) && r.Now.Before(r.HealthySince.Add(soak.Duration)) {
		r.Phase, r.requeueAt = workv1alpha2.RolloutSoaking, r.HealthySince.Add(soak.Duration)
		return false
	}
	// An approval guards the stages after it, also when its own has no cluster.
	if rule.Approval && !r.Approved && slices.ContainsFunc(r.Stages[index:], occupied) {
		r.Phase = workv1alpha2.RolloutAwaitingApproval
		return false
	}
	return true
}

// scaled returns 0 for a nil value. Admission has rejected malformed ones.
func scaled(value *intstr.IntOrString, total int, roundUp bool) int {
	count, _ := intstr.GetScaledValueFromIntOrPercent(value, total, roundUp)
	return count
}

func sorted(names sets.Set[string]) []string { return slices.Sorted(maps.Keys(names)) }
