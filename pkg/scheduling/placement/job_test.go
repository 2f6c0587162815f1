package placement

import (
	"maps"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/util/sets"

	workv1alpha2 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha2"
	"github.com/flotilla-federation/flotilla/pkg/kinds/interpreter"
)

func TestJobSequences(t *testing.T) {
	type progress = map[string]interpreter.Progress
	type jobStep struct {
		step
		progress progress
		finished bool
		// drained says that every earlier copy is gone by now.
		drained bool
		retired workv1alpha2.PodCounts
	}
	done := func(n int32) interpreter.Progress { return interpreter.Progress{Succeeded: n, Finished: true} }
	succeeded := func(n int32) workv1alpha2.PodCounts { return workv1alpha2.PodCounts{Succeeded: n} }
	for name, test := range map[string]struct {
		job   Job
		steps []jobStep
	}{
		"parallelism moves and completions stay": {Job{Completions: new(int32(20))}, []jobStep{
			{step: step{policy: new(weighted(2, 3, 5)), replicas: 10, want: "m1=2/4 m2=3/6 m3=5/10"}},
			{step: step{replicas: 5, want: "m1=1/4 m2=2/6 m3=2/10"}},
			{step: step{policy: new(weighted(3, 1, 1, 9)), fleet: members("m1", "m2", "m3", "m4"), replicas: 5, want: "m1=3/4 m2=1/6 m3=1/10"}},
			{step: step{policy: &policy{}, replicas: 5, want: "m1=2/4 m2=1/6 m3=2/10", says: "Success: completions divided over 3 clusters; the Job started as Divided"}},
		}},
		"completions follow parallelism": {Job{Completions: new(int32(10))}, []jobStep{
			{step: step{policy: new(weighted(1, 2)), replicas: 3, want: "m1=1/3 m2=2/7"}},
		}},
		"one completion": {Job{Completions: new(int32(1))}, []jobStep{
			{step: step{policy: new(weighted(1, 2, 3)), replicas: 1, want: "m3=1/1"}},
		}},
		"no completions to make": {Job{Completions: new(int32(0))}, []jobStep{
			{step: step{policy: new(weighted(1, 2, 3)), want: "m3=0/0"}},
		}},
		"paused at first, then one share at a time": {Job{Completions: new(int32(6))}, []jobStep{
			{step: step{policy: new(weighted(1, 2, 3)), want: "m1=0/1 m2=0/2 m3=0/3"}},
			{step: step{replicas: 1, want: "m1=0/1 m2=0/2 m3=1/3"}},
			{step: step{replicas: 1, want: "m1=0/1 m2=1/2 m3=0/3"}, progress: progress{"m3": done(3)}},
		}},
		"finishing moves nothing": {Job{Completions: new(int32(8))}, []jobStep{
			{step: step{policy: new(weighted(1, 1)), replicas: 4, want: "m1=2/4 m2=2/4"}},
			{step: step{replicas: 4, want: "m1=2/4 m2=2/4"}, progress: progress{"m1": done(4)}},
			{step: step{replicas: 3, want: "m1=0/4 m2=3/4"}},
		}},
		"a replacement gets the remainder": {Job{Completions: new(int32(8))}, []jobStep{
			{step: step{policy: new(weighted()), fleet: members("m1", "m2"), replicas: 4, want: "m1=2/4 m2=2/4"}},
			{step: step{fleet: members("m2", "m3"), replicas: 4, want: "m2=2/4 m3=2/3"},
				progress: progress{"m1": {Succeeded: 1, Failed: 2}}, retired: workv1alpha2.PodCounts{Succeeded: 1, Failed: 2}},
		}},
		"a finished cluster is used again": {Job{Completions: new(int32(6))}, []jobStep{
			{step: step{policy: new(weighted()), replicas: 3, want: "m1=1/2 m2=1/2 m3=1/2"}},
			{step: step{fleet: members("m2", "m3"), replicas: 3, want: "m2=1/2 m3=2/2", says: "Unschedulable: 2 completions waiting"}},
			{step: step{replicas: 3, want: "m3=2/2", says: "must first remove"}, progress: progress{"m2": done(2), "m3": done(2)}, retired: succeeded(2)},
			{step: step{replicas: 3, want: "m2=2/2 m3=1/2"}, drained: true, progress: progress{"m3": done(2)}, retired: succeeded(2)},
		}},
		"a failed share is not given up": {Job{Completions: new(int32(4))}, []jobStep{
			{step: step{policy: new(weighted(1, 1)), replicas: 2, want: "m1=1/2 m2=1/2"}},
			{step: step{fleet: members("m2"), replicas: 2, want: "m2=2/2", says: "Unschedulable"}, progress: progress{"m2": {Failed: 7, Finished: true}}},
			{step: step{fleet: members("m2", "m3"), replicas: 2, want: "m2=2/2"}, finished: true},
		}},
		"indexed moves whole, and not once it is done": {Job{Completions: new(int32(5)), Indexed: true}, []jobStep{
			{step: step{policy: new(weighted(1, 2, 3)), replicas: 4, want: "m3=4/5"}},
			{step: step{fleet: members("m1", "m2"), replicas: 4, want: "m2=4/5"},
				progress: progress{"m3": {Succeeded: 3, Failed: 1}}, retired: workv1alpha2.PodCounts{Failed: 1}},
			{step: step{fleet: members("m1"), replicas: 4}, progress: progress{"m2": done(5)}, retired: workv1alpha2.PodCounts{Succeeded: 5, Failed: 1}},
		}},
		"duplicated stays duplicated": {Job{Completions: new(int32(4))}, []jobStep{
			{step: step{policy: &policy{}, fleet: members("m1", "m2"), replicas: 2, want: "m1=2 m2=2"}},
			{step: step{policy: new(weighted()), fleet: members("m2", "m3"), replicas: 3, want: "m2=3", says: "Success: the Job started as Duplicated"},
				progress: progress{"m1": {Succeeded: 3}}, retired: succeeded(3)},
		}},
		"a work queue divides until a pod succeeds": {Job{}, []jobStep{
			{step: step{policy: new(weighted(1, 2, 3)), replicas: 6, want: "m1=1 m2=2 m3=3"}},
			{step: step{replicas: 1, want: "m1=1 m2=2 m3=3"}, progress: progress{"m1": done(1)}},
		}},
	} {
		t.Run(name, func(t *testing.T) {
			req, clusters := workload(policy{}, 0), three
			req.Job = &test.job
			for i, s := range test.steps {
				if s.policy != nil {
					req.Placement, req.Replan = s.policy, true
				}
				if s.fleet != nil {
					clusters = s.fleet
				}
				if s.progress != nil {
					req.Job.Progress = s.progress
				}
				if s.drained {
					req.Job.Draining = nil
				}
				req.Replicas, req.Job.Finished = s.replicas, s.finished
				decision := Decide(req, clusters)
				s.check(t, i, decision)
				if decision.Retired != s.retired {
					t.Fatalf("step %d: retired %+v, want %+v", i, decision.Retired, s.retired)
				}
				req = req.after(decision)
			}
		})
	}
}

// run plays a divided Job on members that, like real ones, cannot change a copy's completions.
type run struct {
	dice
	fail     func(string, ...any)
	req      Request
	clusters fleet
	// pods counts every success in the fleet.
	pods int32
}

func (r *run) decide() {
	got := Decide(r.req, r.clusters)
	next := r.req.after(got)
	next.Job.Progress = map[string]interpreter.Progress{}
	before := map[string]workv1alpha2.TargetCluster{}
	for _, target := range r.req.Current {
		before[target.Name] = target
	}
	var parallelism, completions int32
	for _, target := range got.Clusters {
		old, held := before[target.Name]
		if held && *old.Completions != *target.Completions || !held && r.req.Job.Draining.Has(target.Name) || target.Replicas > *target.Completions {
			r.fail("went from %q to %q, draining %v", show(r.req.Current), show(got.Clusters), r.req.Job.Draining)
		}
		next.Job.Progress[target.Name] = r.req.Job.Progress[target.Name]
		parallelism, completions = parallelism+target.Replicas, completions+*target.Completions
	}
	covered, wanted := completions+got.Retired.Succeeded, *r.req.Job.Completions
	if covered > wanted || got.Scheduled() != (covered == wanted) || parallelism != min(r.req.Replicas, completions) {
		r.fail("%q and %+v for %d of %d: %s", show(got.Clusters), got.Retired, r.req.Replicas, wanted, got.Message)
	}
	if slices.ContainsFunc(got.Verdicts, func(v Verdict) bool { return v.Rule == "" }) {
		r.fail("a verdict is missing: %+v", got)
	}
	if diff := cmp.Diff(got, Decide(next, r.clusters)); diff != "" {
		r.fail("deciding again: %s", diff)
	}
	r.req = next
}

// work lets members drain and pods succeed, each with a chance of one in odds.
func (r *run) work(odds int) {
	job := r.req.Job
	for _, name := range slices.Sorted(maps.Keys(job.Draining)) {
		if r.IntN(odds) == 0 {
			job.Draining.Delete(name)
		}
	}
	for _, target := range r.req.Current {
		if progress := job.Progress[target.Name]; target.Replicas > 0 && !progress.Finished && r.IntN(odds) == 0 {
			progress.Succeeded++
			progress.Finished = progress.Succeeded == *target.Completions
			job.Progress[target.Name] = progress
			r.pods++
		}
	}
}

func TestJobsCompleteExactly(t *testing.T) {
	forSeeds(t, 600, func(d dice, fail func(string, ...any)) {
		completions := 1 + d.Int32N(20)
		r := &run{dice: d, fail: fail, req: d.request(d.Int32N(completions + 1)), clusters: d.fleet()}
		r.req.Job = &Job{Completions: &completions, Indexed: d.IntN(6) == 0, Draining: sets.New[string]()}
		for range 15 {
			switch i := d.IntN(len(r.clusters)); d.IntN(6) {
			case 0:
				r.req.Placement, r.req.Replan = new(d.policy()), true
			case 1:
				r.req.Replicas = d.Int32N(completions + 1)
			case 2, 3, 4:
				r.clusters[i] = d.cluster(i, "down", "leaving", "leaving", "taint=x:NoSchedule")
			}
			r.decide()
			r.work(2)
		}

		// From here on one cluster is healthy and the policy can be met, by one cluster at a time.
		r.clusters[0], r.req.Replicas = d.cluster(0), max(r.req.Replicas, 1)
		r.req.Placement, r.req.Replan = new(spreading(weighted(), by("cluster", 1, 1))), true
		counted := func() int32 {
			sum := r.req.Job.Retired.Succeeded
			for _, progress := range r.req.Job.Progress {
				sum += progress.Succeeded
			}
			return sum
		}
		for round := int32(0); round < 3*completions+2 && counted() < completions; round++ {
			r.decide()
			r.work(1)
		}
		r.decide()
		r.work(1)
		if counted() != completions || !r.req.Job.Indexed && r.pods != completions {
			fail("%d pods ran and %d count, want %d; ended at %q", r.pods, counted(), completions, show(r.req.Current))
		}
	})
}
