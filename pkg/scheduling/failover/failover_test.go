package failover

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"

	policyv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/policy/v1alpha1"
	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
	workv1alpha2 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha2"
)

const (
	second, minute, hour = time.Second, time.Minute, time.Hour
	directly, gracefully = policyv1alpha1.PurgeDirectly, policyv1alpha1.PurgeGracefully
)

type step struct {
	do   change
	want string
}

func play(t *testing.T, sequences map[string][]step) {
	for name, steps := range sequences {
		t.Run(name, func(t *testing.T) {
			w := newWorld()
			for i, step := range steps {
				step.do(w)
				if got := w.reconcile(); got != step.want {
					t.Fatalf("step %d: got %q, want %q", i, got, step.want)
				}
			}
		})
	}
}

func TestSequences(t *testing.T) {
	finished := func(w *world) { w.Copies["a"] = Copy{Health: workv1alpha1.Unhealthy, Current: true, Finished: true} }
	oneCluster := func(w *world) {
		w.b.Spec.Placement.SpreadConstraints = []policyv1alpha1.SpreadConstraint{{SpreadByField: policyv1alpha1.SpreadByCluster, MinGroups: 1, MaxGroups: 1}}
	}
	play(t, map[string][]step{
		"the old copy waits for health at the new share": {
			{on("a", "b"), "a2 b2"}, {all(healthy("a", "b"), taint("a")), "b4 a:Gracefully"},
			{nothing, "b4 a:Gracefully"}, {unhealthy("b"), "b4 a:Gracefully"}, {healthy("b"), "b4"}, {untaint("a"), "b4"},
		},
		"or for ten minutes": {
			{on("a", "b"), "a2 b2"}, {taint("a"), "b4 a:Gracefully"},
			{all(unhealthy("b"), after(10*minute-second)), "b4 a:Gracefully"}, {after(second), "b4"},
		},
		"a restart ends no task": {
			{on("a", "b"), "a2 b2"}, {taint("a"), "b4 a:Gracefully"},
			{all(healthy("b"), restart, after(hour)), "b4 a:Gracefully"}, {nothing, "b4 a:Gracefully"}, {unhealthy("b"), "b4"},
		},
		"the shortest toleration counts, and the cluster is not chosen again": {
			{all(on("a", "b"), duplicated, tolerate(nil), tolerate(new(int64(90))), tolerate(new(int64(30))), taint("a")), "a4 b4"},
			{all(healthy("a", "b"), after(29*second)), "a4 b4"}, {after(second), "b4 a:Gracefully"},
			{nothing, "b4"}, {gone("a"), "b4"}, {untaint("a"), "a4 b4"},
		},
		"a toleration with no end": {{all(on("a", "b"), tolerate(nil)), "a2 b2"}, {all(taint("a"), after(1000*hour)), "a2 b2"}},
		"the grace period starts with the replacement": {
			{on("a"), "a4"}, {taint("a"), "a:Gracefully?"}, {after(hour), "a:Gracefully?"},
			{on("a", "b"), "b4 a:Gracefully"}, {unhealthy("b"), "b4 a:Gracefully"}, {healthy("b"), "b4"},
		},
		"with nowhere to go it returns": {{on("a"), "a4"}, {taint("a"), "a:Gracefully?"}, {untaint("a"), "a4"}},
		"it returns when its replacement fails too": {
			{on("a", "b"), "a2 b2"}, {taint("a"), "b4 a:Gracefully"},
			{all(taint("b"), after(hour)), "a:Gracefully? b:Gracefully?"}, {untaint("a"), "a4 b:Gracefully"}, {healthy("a"), "a4"},
		},
		"removing the taint calls off what has not been replaced": {
			{on("a", "b"), "a2 b2"}, {taint("a"), "b4 a:Gracefully"}, {all(unhealthy("b"), untaint("a")), "a2 b2"}, {after(hour), "a2 b2"},
		},
		"and gives up the cluster that was to take over": {
			{all(on("b", "c"), oneCluster, taint("b")), "c4"}, {all(untaint("b"), taint("c")), "b4 c:Gracefully"}, {untaint("c"), "c4"},
		},
		"in a later term too": {{terms("a", "b"), "a4"}, {taint("a"), "b4 a:Gracefully"}, {untaint("a"), "a4"}, {nothing, "a4"}},
		"a load balancer is not made anew": {
			{all(kind("v1", "Service"), on("a", "b"), duplicated), "a0 b0"}, {all(unhealthy("a", "b"), taint("a")), "b0 a:Gracefully"},
			{untaint("a"), "a0 b0"}, {after(hour), "a0 b0"},
		},
		"a Service waits for the workloads that are leaving, however long": {
			{all(kind("v1", "Service"), on("a", "b"), duplicated, purgeDirectlyOnTaint, need("a", Needed)), "a0 b0"},
			{all(healthy("a", "b"), taint("a")), "b0 a:Gracefully"}, {after(hour), "b0 a:Gracefully"}, {need("a", MaybeNeeded), "b0"},
		},
		"and does not return without them": {
			{all(kind("v1", "Service"), terms("a", "b"), duplicated), "a0"}, {taint("a"), "b0 a:Gracefully"},
			{all(need("b", Needed), untaint("a")), "b0 a:Gracefully"}, {healthy("b"), "b0"},
		},
		"a copy that may have finished stays until its member has reported": {
			{all(on("a"), job(4)), "a4"}, {all(on("a", "b"), taint("a"), func(w *world) { w.Unreported = sets.New("a") }), "a4"},
			{func(w *world) { w.Unreported = nil }, "b4 a:Gracefully"},
		},
		"it returns to an earlier term": {
			{terms("a", "b"), "a4"}, {taint("a"), "b4 a:Gracefully"}, {taint("b"), "a:Gracefully? b:Gracefully?"},
			{untaint("a"), "a4 b:Gracefully"}, {healthy("a"), "a4"},
		},
		"a cluster that is no longer selected is emptied only if the policy says so": {
			{on("a"), "a4"}, {taint("a"), "a:Gracefully?"}, {on("elsewhere"), "a:Gracefully?"}, {deleteWhenUnschedulable, ""},
		},
		"one that leaves always is": {
			{on("a"), "a4"}, {taint("a"), "a:Gracefully?"}, {func(w *world) { w.Clusters["a"].DeletionTimestamp = &metav1.Time{} }, ""},
		},
		"Directly waits for a replacement, then for the old copy to go": {
			{all(on("a"), purgeDirectlyOnTaint), "a4"}, {taint("a"), "a:Gracefully?"}, {on("a", "b"), "b4 a:Directly"},
			{all(healthy("b"), after(hour)), "b4 a:Directly"}, {gone("a"), "b4"},
		},
		"a purged cluster is taken again only once it is clean": {
			{all(on("a", "b"), purgeDirectlyOnTaint), "a2 b2"}, {taint("b"), "a4 b:Directly"},
			{all(taint("a"), untaint("b")), "b:Directly? a:Gracefully?"}, {nothing, "b:Directly? a:Gracefully?"},
			{gone("b"), "b4 a:Directly"},
		},
		"suspended dispatching evicts nothing": {
			{on("a", "b"), "a2 b2"},
			{all(taint("a"), func(w *world) {
				w.b.Spec.Suspension = &workv1alpha2.Suspension{Suspension: policyv1alpha1.Suspension{Dispatching: new(true)}}
			}), "a2 b2"},
		},
		"a Job with nowhere to go runs on": {
			{all(on("a"), func(w *world) { w.Job = true }), "a4"}, {taint("a"), "a4"}, {on("a", "b"), "b4 a:Gracefully"},
		},
		"a Job's share stays while its completions would wait": {
			{all(on("a", "b"), job(8)), "a2 b2"}, {taint("a"), "a2 b2"}, {untaint("a"), "a2 b2"},
			{taint("a"), "a2 b2"}, {on("a", "b", "c"), "b2 c2 a:Gracefully"},
		},
		"and moves once another has finished": {
			{all(on("a", "b"), job(8)), "a2 b2"}, {taint("a"), "a2 b2"}, {completes("b", 4), "a:Gracefully?"},
			{gone("b"), "b4 a:Gracefully"}, {healthy("b"), "b4"},
		},
		"or at once if it has the parallelism that the others wait for": {
			{all(on("a", "b"), job(8)), "a2 b2"},
			{all(scale(1), func(w *world) { w.b.Spec.Clusters[0].Replicas, w.b.Spec.Clusters[1].Replicas = 1, 0 }), "a1 b0"},
			{taint("a"), "b1 a:Gracefully?"}, {completes("b", 4), "a:Gracefully?"}, {gone("b"), "b1 a:Gracefully"},
		},
		"a target that retains fewer replicas than its share replaces nothing": {
			{on("a", "b"), "a2 b2"}, {taint("a"), "b4 a:Gracefully"}, {runs("b", 2), "b4 a:Gracefully"}, {runs("b", 4), "b4"},
		},
		"until the grace period ends": {
			{on("a", "b"), "a2 b2"}, {taint("a"), "b4 a:Gracefully"}, {runs("b", 2), "b4 a:Gracefully"}, {after(10 * minute), "b4"},
		},
		"it returns at its old size if a quota rejects more": {
			{all(on("a"), limit(4)), "a4"}, {taint("a"), "a:Gracefully?"}, {scale(5), "a:Gracefully?"},
			{untaint("a"), "a4"}, {nothing, "a4"}, {limit(5), "a5"},
		},
		"so does a full copy": {
			{all(on("a"), duplicated, limit(4)), "a4"}, {taint("a"), "a:Gracefully?"}, {scale(5), "a:Gracefully?"},
			{untaint("a"), "a4"}, {nothing, "a4"}, {limit(5), "a5"},
		},
		"it returns although others have taken its quota": {
			{all(on("a"), limit(4)), "a4"}, {taint("a"), "a:Gracefully?"}, {all(othersUse(4), untaint("a")), "a4"}, {nothing, "a4"},
		},
		"it returns when a quota rejects its replacement": {
			{all(on("a", "b"), taint("b"), limit(4)), "a4"}, {taint("a"), "a:Gracefully?"}, {all(othersUse(4), untaint("b")), "a:Gracefully?"},
			{untaint("a"), "a4"}, {nothing, "a4"},
		},
		"it returns to an earlier term whatever the quota": {
			{all(terms("a", "b"), limit(4)), "a4"}, {taint("a"), "b4 a:Gracefully"}, {taint("b"), "a:Gracefully? b:Gracefully?"},
			{all(othersUse(4), scale(5), untaint("a")), "a4 b:Gracefully?"}, {nothing, "a4 b:Gracefully?"},
		},
		"an unhealthy copy stays while a quota would reject its replacement": {
			{all(terms("a", "b"), duplicated, limit(4), failOver(gracefully, nil), func(w *world) {
				w.b.Spec.Placement.ClusterAffinities[1].ClusterNames = []string{"b", "c"}
			}), "a4"},
			{unhealthy("a"), "a4"}, {after(minute), "a4"}, {nothing, "a4"}, {limit(8), "b4 c4 a:Gracefully"},
		},
		"but not if the quota rejects only more replicas": {
			{all(on("a", "b"), limit(4), failOver(gracefully, nil)), "a2 b2"}, {all(scale(8), unhealthy("a")), "a2 b2"},
			// The controller then refills b.
			{after(minute), "b2 a:Gracefully?"},
		},
		"a finished copy stays": {
			{all(on("a", "b"), failOver(gracefully, nil)), "a2 b2"}, {finished, "a2 b2"}, {after(hour), "a2 b2"}, {taint("a"), "a2 b2"},
		},
		"no rule, no application failover": {{all(on("a", "b"), unhealthy("a")), "a2 b2"}, {nothing, "a2 b2"}, {after(hour), "a2 b2"}},
		"health, silence and a restart reset the clock": {
			{all(on("a", "b"), failOver(policyv1alpha1.PurgeGraciously, new(int32(5)))), "a2 b2"},
			{unhealthy("a"), "a2 b2"}, {all(after(59*second), healthy("a")), "a2 b2"},
			{unhealthy("a"), "a2 b2"}, {all(after(59*second), silent("a")), "a2 b2"},
			{unhealthy("a"), "a2 b2"}, {all(after(hour), restart), "a2 b2"},
			{unhealthy("a"), "a2 b2"}, {after(59 * second), "a2 b2"}, {after(second), "b4 a:Graciously"},
			{all(unhealthy("b"), after(4*second)), "b4 a:Graciously"}, {after(second), "b4"},
		},
		"Immediately is Directly": {
			{all(on("a", "b"), failOver(policyv1alpha1.PurgeImmediately, nil)), "a2 b2"}, {unhealthy("a"), "a2 b2"},
			{after(minute), "b4 a:Immediately"}, {healthy("b"), "b4 a:Immediately"}, {gone("a"), "b4"},
		},
		"Never waits for a user": {
			{all(on("a", "b"), failOver(policyv1alpha1.PurgeNever, nil)), "a2 b2"}, {unhealthy("a"), "a2 b2"},
			{after(minute), "b4 a:Never"}, {all(healthy("b"), after(hour)), "b4 a:Never"},
			{func(w *world) { w.b.Spec.GracefulEvictionTasks[0].SuppressDeletion = new(false) }, "b4"},
		},
		"unhealthy everywhere keeps a cluster": {
			{all(on("a", "b"), failOver(gracefully, nil)), "a2 b2"}, {unhealthy("a", "b"), "a2 b2"}, {after(minute), "b4 a:Gracefully"},
			{all(unhealthy("b"), after(minute)), "b4 a:Gracefully"},
		},
		"an unhealthy full copy moves only to a new cluster": {
			{all(on("a", "b"), duplicated, failOver(gracefully, nil)), "a4 b4"}, {all(unhealthy("a"), healthy("b")), "a4 b4"}, {after(hour), "a4 b4"},
			{all(on("a"), oneCluster), "a4"}, {on("a", "c"), "c4 a:Gracefully"}, {healthy("c"), "c4"},
		},
	})
}

func TestTaskFieldsAndRequeueTimes(t *testing.T) {
	w := newWorld()
	play := func(do change, wake time.Duration) {
		t.Helper()
		do(w)
		if w.reconcile(); !w.wake.Equal(epoch.Add(wake)) {
			t.Errorf("wakes at %v, want %v", w.wake.Sub(epoch), wake)
		}
	}
	play(all(on("a", "b"), failOver(gracefully, nil), tolerate(new(int64(90))), taint("a")), 90*second)
	play(unhealthy("b"), minute)
	play(all(healthy("b"), after(90*second)), 90*second+10*minute)
	want := []Task{{
		FromCluster: "a", Replicas: new(int32(2)), Reason: "TaintUntolerated", Producer: "TaintManager", PurgeMode: gracefully,
		Message: "taint down:NoExecute is not tolerated", CreationTimestamp: &metav1.Time{Time: w.Now}, ClustersBeforeFailover: []string{"a", "b"},
	}}
	if diff := cmp.Diff(want, w.b.Spec.GracefulEvictionTasks); diff != "" {
		t.Error(diff)
	}
}

func TestStatePreservation(t *testing.T) {
	w := newWorld()
	all(on("a"), purgeDirectlyOnTaint)(w)
	w.b.Spec.Failover.Cluster.StatePreservation = &policyv1alpha1.StatePreservation{Rules: []policyv1alpha1.StatePreservationRule{
		{AliasLabelName: "id", JSONPath: "{.job.id}"}, {AliasLabelName: "at", JSONPath: "{ .checkpoints[-1] }"},
		{AliasLabelName: "missing", JSONPath: "{.none}"}, {AliasLabelName: "invalid", JSONPath: "{.path}"},
		{AliasLabelName: "unparsed", JSONPath: "{.job"}, {AliasLabelName: "loop", JSONPath: "{range .checkpoints[*]}{@}{end}"},
	}}
	w.reconcile()
	taint("a")(w)
	w.reconcile()
	// The copy has run on while it had nowhere to go.
	w.Copies["a"] = Copy{Status: &runtime.RawExtension{Raw: []byte(`{"job":{"id":"j1"},"checkpoints":[1,9007199254740993],"path":"s3://x"}`)}}
	on("a", "b")(w)
	w.reconcile()
	if diff := cmp.Diff(map[string]string{"id": "j1", "at": "9007199254740993"}, w.b.Spec.GracefulEvictionTasks[0].PreservedLabelState); diff != "" || len(w.lost) != 4 {
		t.Errorf("%s; lost %v", diff, w.lost)
	}
}
