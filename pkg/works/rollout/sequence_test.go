package rollout

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
	workv1alpha2 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha2"
)

// world plays the hub's reconcile and the members, on a clock that moves only when told to.
type world struct {
	t *testing.T

	state  *State
	object Object
	Input
	wake   time.Time
	writes int
	asked  int
}

// newWorld has placed the content "v1" on some clusters, where it is healthy.
func newWorld(t *testing.T, policy string, clusters ...string) *world {
	now := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	w := &world{t: t, object: Object{Hash: "v1", Generation: 1}, Input: Input{Copies: map[string]Copy{}, Started: now, Now: now}}
	for _, name := range strings.Fields("a b c d e") {
		w.Clusters = append(w.Clusters, &clusterv1alpha1.Cluster{ObjectMeta: metav1.ObjectMeta{Name: name}})
	}
	w.setPolicy(policy)
	w.join(clusters...).report(Healthy, clusters...)
	w.object.Placed, w.writes = true, 0
	return w
}

// setPolicy takes the YAML of spec.rollout, or nothing.
func (w *world) setPolicy(text string) *world {
	w.Policy = nil
	if err := yaml.UnmarshalStrict([]byte(text), &w.Policy); err != nil {
		w.t.Fatal(err)
	}
	w.object.Staged = w.Policy != nil
	return w.reconcile()
}

// reconcile decides, stores the result as the API server would, and sends the clusters their revisions.
func (w *world) reconcile() *world {
	w.t.Helper()
	if w.state == nil && !w.object.Staged {
		return w
	}
	input := w.state.DeepCopy()
	next := HandleRequest(Revise(w.state, w.object, w.Now), w.object, func(workv1alpha2.Revision) bool { return true })
	if w.wake = (time.Time{}); next != nil && w.Policy != nil {
		next, w.wake = Advance(next, w.Input)
	}
	if !reflect.DeepEqual(input, w.state) {
		w.t.Fatalf("the stored state was changed in place:\n%s", cmp.Diff(input, w.state))
	}
	if !equality.Semantic.DeepEqual(w.state, next) {
		text, err := json.Marshal(next)
		if w.state = nil; err != nil || json.Unmarshal(text, &w.state) != nil {
			w.t.Fatalf("cannot store %s: %v", text, err)
		}
		w.writes++
	}
	for name, c := range w.Copies {
		if w.state != nil && (c.Revision != AssignedRevisions(w.state)(name) || c.Rescaled) {
			c.Revision, c.Health, c.Rescaled = AssignedRevisions(w.state)(name), Unreported, false
		}
		w.Copies[name] = c
	}
	return w
}

func (w *world) change(edit func(*Copy), clusters ...string) *world {
	for _, name := range clusters {
		c := w.Copies[name]
		c.Cluster = &clusterv1alpha1.Cluster{ObjectMeta: metav1.ObjectMeta{Name: name}}
		edit(&c)
		w.Copies[name] = c
	}
	return w.reconcile()
}

func (w *world) join(clusters ...string) *world { return w.change(func(*Copy) {}, clusters...) }

func (w *world) leave(cluster string) *world {
	delete(w.Copies, cluster)
	return w.reconcile()
}

func (w *world) report(health Health, clusters ...string) *world {
	return w.change(func(c *Copy) { c.Health, c.Problem = health, "its copy is not ready" }, clusters...)
}

func (w *world) edit(hash string) *world {
	w.object.Hash = hash
	w.object.Generation++
	return w.reconcile()
}

// wait runs a reconcile only if the last one asked for it, as the hub does.
func (w *world) wait(d time.Duration) *world {
	if w.Now = w.Now.Add(d); !w.wake.IsZero() && !w.Now.Before(w.wake) {
		w.reconcile()
	}
	return w
}

// restart loses every report, and all the time between.
func (w *world) restart(down time.Duration) *world {
	w.Now = w.Now.Add(down)
	w.Started = w.Now
	return w.report(Unreported, slices.Collect(maps.Keys(w.Copies))...)
}

func (w *world) ask(r Request) *world {
	w.asked++
	r.ID = fmt.Sprint(w.asked)
	w.object.Request = r.String()
	return w.reconcile()
}

// contents gives what each cluster is sent, in the order of their names.
func (w *world) contents() string {
	var all []string
	for _, name := range slices.Sorted(maps.Keys(w.Copies)) {
		if all = append(all, w.object.Hash); w.state != nil {
			all[len(all)-1] = Find(w.state, AssignedRevisions(w.state)(name)).Hash
		}
	}
	return strings.Join(all, " ")
}

// is expects some contents, and a part of the description.
func (w *world) is(contents, described string) *world {
	w.t.Helper()
	text := "no rollout"
	if w.state != nil {
		text = Describe(w.state) + " " + w.state.Refusal
	}
	if got := w.contents(); got != contents || !strings.Contains(text, described) {
		w.t.Fatalf("got %q and %q, want %q and %q", got, text, contents, described)
	}
	return w
}

func (w *world) wrote(count int) *world {
	w.t.Helper()
	if w.writes != count {
		w.t.Fatalf("%d writes, want %d", w.writes, count)
	}
	w.writes = 0
	return w
}

const (
	soaked     = "{stages: [{name: canary, clusters: {clusterNames: [a]}, soak: 10m}], progressDeadline: 5m}"
	rolledBack = "{stages: [{name: canary, clusters: {clusterNames: [a]}}], progressDeadline: 5m, onFailure: Rollback}"
	approved   = "{stages: [{name: canary, clusters: {clusterNames: [a]}, approval: true}], progressDeadline: 5m}"
)

func TestGoodRevisionPassesEveryStage(t *testing.T) {
	w := newWorld(t, soaked, "a", "b", "c").is("v1 v1 v1", "Revision 1 is rolled out")
	w.edit("v2").is("v2 v1 v1", "Revision 2 is rolling out in stage canary")
	w.report(Unhealthy, "a").wait(time.Minute).is("v2 v1 v1", "rolling out")
	w.report(Healthy, "a").is("v2 v1 v1", "soaking in stage canary")
	w.wait(10*time.Minute-time.Second).reconcile().is("v2 v1 v1", "soaking")
	w.wait(time.Second).is("v2 v2 v2", "rolling out in stage rest")
	w.report(Healthy, "b").is("v2 v2 v2", "rolling out")
	w.report(Healthy, "c").is("v2 v2 v2", "Revision 2 is rolled out").wrote(4)
}

func TestHealthAtAnotherRevisionCountsForNothing(t *testing.T) {
	w := newWorld(t, rolledBack, "a", "b").edit("v2")
	w.change(func(c *Copy) { c.Revision, c.Health = 1, Healthy }, "a").is("v2 v1", "stage canary")
}

func TestBadRevisionIsRolledBack(t *testing.T) {
	w := newWorld(t, rolledBack, "a", "b").edit("bad").report(Unhealthy, "a")
	w.wait(5*time.Minute-time.Second).reconcile().is("bad v1", "rolling out")
	w.wait(time.Second).is("v1 v1", "rolled back to revision 1: in stage canary, a was not healthy within 5m0s: its copy is not ready").wrote(2)
	w.report(Healthy, "a").restart(time.Hour).report(Healthy, "a", "b").join("c").is("v1 v1 v1", "rolled back").wrote(0)
	w.ask(Request{Verb: Resume, Revision: 2}).is("bad v1 v1", "Revision 2 is rolling out in stage canary")
	w.edit("v1").is("v1 v1 v1", "Revision 3 is rolled out")
}

func TestNoRollbackToALostRevision(t *testing.T) {
	w := newWorld(t, rolledBack, "a", "b").edit("bad")
	w.StableLost = true
	w.report(Unhealthy, "a").wait(5*time.Minute).is("bad v1", "not rolled back, as the hub does not have the content of revision 1")
}

func TestAFailedRolloutWaitsForAUser(t *testing.T) {
	w := newWorld(t, soaked, "a", "b").edit("v2").report(Unhealthy, "a").wait(5*time.Minute).is("v2 v1", "has failed in stage canary")
	w.ask(Request{Verb: Resume, Revision: 2}).wait(4*time.Minute).reconcile().is("v2 v1", "rolling out")
	w.wait(time.Minute).report(Healthy, "a").wait(time.Hour).reconcile().is("v2 v1", "has failed")
	w.ask(Request{Verb: Undo, Revision: 2}).is("v1 v1", "rolled back to revision 1: a person undid it")
}

func TestSoakNeedsUnbrokenHealth(t *testing.T) {
	w := newWorld(t, soaked, "a", "b").edit("v2").report(Healthy, "a").wait(9 * time.Minute)
	w.report(Unhealthy, "a").wait(2*time.Minute).reconcile().is("v2 v1", "rolling out")
	w.report(Healthy, "a").wait(9*time.Minute).reconcile().is("v2 v1", "soaking")
	w.report(Unhealthy, "a").wait(5*time.Minute).is("v2 v1", "has failed")
}

func TestScalingDoesNotEndASoak(t *testing.T) {
	w := newWorld(t, soaked, "a", "b").edit("v2").report(Healthy, "a").wait(9 * time.Minute)
	w.change(func(c *Copy) { c.Rescaled = true }, "a").report(Unhealthy, "a").wait(2*time.Minute).reconcile().is("v2 v1", "soaking")
	w.report(Healthy, "a").is("v2 v2", "stage rest")
}

func TestRestartResumes(t *testing.T) {
	w := newWorld(t, soaked, "a", "b").edit("v2").report(Healthy, "a").wait(4 * time.Minute).wrote(2)
	w.restart(time.Minute).report(Healthy, "a").wait(5*time.Minute-time.Second).reconcile().is("v2 v1", "soaking")
	w.restart(time.Hour).wait(time.Hour).reconcile().is("v2 v1", "soaking").wrote(0)
	w.report(Healthy, "a").is("v2 v2", "stage rest")

	// b was sent nothing while the hub was down, so it gets its full time.
	w.Unsent = true
	w.restart(time.Hour).Unsent = false
	w.report(Healthy, "a").report(Unhealthy, "b").wait(4*time.Minute).reconcile().is("v2 v2", "rolling out")
	w.wait(time.Minute).is("v2 v2", "has failed in stage rest: b")
}

func TestRestartKeepsTheDeadline(t *testing.T) {
	w := newWorld(t, rolledBack, "a", "b").edit("bad").report(Unhealthy, "a").wait(2 * time.Minute)
	w.restart(time.Minute).report(Unhealthy, "a").wait(2*time.Minute-time.Second).reconcile().is("bad v1", "rolling out")
	w.wait(time.Second).is("v1 v1", "rolled back")

	// One that ran out meanwhile waits for the clusters to be reached again.
	w.edit("worse").report(Unhealthy, "a").restart(time.Hour).report(Unhealthy, "a")
	w.wait(startGrace-time.Second).reconcile().is("worse v1", "rolling out").wait(time.Second).is("v1 v1", "rolled back")
}

func TestApproval(t *testing.T) {
	w := newWorld(t, approved, "a", "b").edit("v2")
	w.ask(Request{Verb: Approve, Revision: 2, Stage: "canary"}).is("v2 v1", "nothing to approve")
	w.report(Healthy, "a").wait(time.Hour).restart(0).is("v2 v1", "waits for approval after stage canary")
	w.edit("v3").report(Healthy, "a")
	w.ask(Request{Verb: Approve, Revision: 2, Stage: "canary"}).is("v3 v1", "is for revision 2, and the object is at revision 3")
	w.ask(Request{Verb: Approve, Revision: 3, Stage: "rest"}).is("v3 v1", "nothing to approve")
	w.ask(Request{Verb: Approve, Revision: 3, Stage: "canary"}).is("v3 v3", "stage rest").report(Healthy, "b")
	// The label stays on the object, and approves nothing more.
	w.edit("v4").report(Healthy, "a").is("v4 v3", "waits for approval")
	w.object.Request = "approve"
	w.reconcile().is("v4 v3", "a request is VERB.REVISION")
}

func TestEmptyStageKeepsOnlyItsApproval(t *testing.T) {
	newWorld(t, soaked, "b", "c").edit("v2").is("v2 v2", "stage rest")
	newWorld(t, approved, "b", "c").edit("v2").is("v1 v1", "waits for approval")
}

func TestStageThatSelectsNoClusterWaits(t *testing.T) {
	const misspelt = "{stages: [{name: canary, clusters: {clusterNames: [aa]}, soak: 10m}], progressDeadline: 5m, onFailure: Rollback}"
	const waits = `in stage canary: it waits, as the stage selects no Cluster: no Cluster is named "aa" (the nearest name is "a")`
	w := newWorld(t, misspelt, "a", "b").edit("v2").is("v1 v1", waits).wrote(1)
	w.wait(time.Hour).reconcile().restart(time.Hour).report(Healthy, "a", "b").is("v1 v1", waits).wrote(0)
	w.setPolicy(soaked).is("v2 v1", "rolling out in stage canary.").report(Healthy, "a").is("v2 v1", "soaking")

	// The soak of a canary that has left the fleet proves nothing.
	w.Clusters = w.Clusters[1:]
	w.leave("a").wait(time.Hour).is("v1", "the stage selects no Cluster")

	const later = "{stages: [{name: canary, clusters: {clusterNames: [a, gone]}}, {name: eu, clusters: {labelSelector: {matchLabels: {region: eu}}}}]}"
	w = newWorld(t, later, "a", "b").edit("v2").report(Healthy, "a").is("v2 v1", "in stage eu: it waits, as the stage selects no Cluster.")
	w.Clusters[2].Labels = map[string]string{"region": "eu"}
	w.reconcile().is("v2 v2", "stage rest")

	// It holds nothing back where no cluster comes after it.
	newWorld(t, later, "a").edit("v2").report(Healthy, "a").is("v2", "is rolled out")
}

func TestPause(t *testing.T) {
	w := newWorld(t, rolledBack, "a", "b").ask(Request{Verb: Pause, Revision: 1}).is("v1 v1", "nothing to pause")
	w.edit("v2").ask(Request{Verb: Pause, Revision: 2}).report(Unhealthy, "a").wait(time.Hour).reconcile().is("v2 v1", "is paused in stage canary")
	w.ask(Request{Verb: Resume, Revision: 2}).is("v2 v1", "rolling out")
	w.ask(Request{Verb: Pause, Revision: 2}).report(Healthy, "a").is("v2 v1", "paused")
	w.ask(Request{Verb: Resume, Revision: 2}).is("v2 v2", "stage rest")
}

func TestEditSupersedes(t *testing.T) {
	const policy = "{stages: [{name: one, clusters: {clusterNames: [a]}}, {name: two, clusters: {clusterNames: [b]}}], onFailure: Rollback}"
	w := newWorld(t, policy, "a", "b", "c").edit("v2").report(Healthy, "a").is("v2 v2 v1", "stage two")
	w.edit("v3").is("v3 v2 v1", "Revision 3 is rolling out in stage one")
	w.report(Unhealthy, "a").wait(10*time.Minute).is("v1 v1 v1", "rolled back to revision 1")
	w.ask(Request{Verb: Undo, Revision: 3, To: 2}).is("v1 v1 v1", "revision 2 is not one that was rolled out in full")
}

func TestUndoAfterCompletion(t *testing.T) {
	w := newWorld(t, "{}", "a").ask(Request{Verb: Undo, Revision: 1}).is("v1", "no earlier revision")
	w.edit("v2").report(Healthy, "a").edit("v3").report(Healthy, "a").is("v3", "is rolled out")
	w.ask(Request{Verb: Undo, Revision: 3}).is("v2", "rolled back to revision 2")
	w.ask(Request{Verb: Undo, Revision: 3}).is("v2", "rolled back already")
	w.ask(Request{Verb: Undo, Revision: 3, To: 9}).is("v2", "no revision 9")
	w.ask(Request{Verb: Undo, Revision: 3, To: 1}).is("v1", "rolled back to revision 1")
}

func TestBatchesAndTolerance(t *testing.T) {
	w := newWorld(t, "{stages: [{name: all, maxConcurrent: 25%}], maxFailures: 1, progressDeadline: 1m}", "a", "b", "c", "d", "e")
	w.edit("v2").is("v2 v2 v1 v1 v1", "stage all").report(Healthy, "a").report(Unhealthy, "b").is("v2 v2 v1 v1 v1", "stage all")
	w.wait(time.Minute).is("v2 v2 v2 v2 v1", "rolling out")
	w.report(Healthy, "c", "d").report(Healthy, "e").is("v2 v2 v2 v2 v2", "is rolled out, and failed on b").wrote(4)
	w.edit("v3").report(Unhealthy, "a", "b").wait(time.Minute).is("v3 v3 v2 v2 v2", "has failed in stage all: 2 clusters failed; a was not healthy")
}

func TestWritesDoNotGrowWithClusters(t *testing.T) {
	names := []string{"a"}
	for i := range 199 {
		names = append(names, fmt.Sprint("m", i))
	}
	w := newWorld(t, rolledBack, names...).edit("v2")
	for _, name := range names {
		w.report(Unhealthy, name).report(Healthy, name)
	}
	w.is(strings.TrimSpace(strings.Repeat("v2 ", 200)), "is rolled out").wrote(3)
}

func TestClustersJoinAndLeave(t *testing.T) {
	const policy = "{stages: [{name: canary, clusters: {clusterNames: [a, b]}, soak: 10m}]}"
	w := newWorld(t, policy, "a", "c").edit("v2").join("b", "d").is("v2 v1 v1 v1", "stage canary")
	w.report(Healthy, "a").is("v2 v2 v1 v1", "rolling out in stage canary")
	w.report(Unhealthy, "b").leave("b").is("v2 v1 v1", "soaking")
	w.wait(10*time.Minute).leave("d").report(Healthy, "c").is("v2 v2", "is rolled out").join("e").is("v2 v2 v2", "is rolled out")
}

func TestFailoverDoesNotHideABadRevision(t *testing.T) {
	w := newWorld(t, rolledBack, "a", "b").edit("bad").report(Unhealthy, "a")
	w.Leaving = map[string]string{"a": "its copy was not healthy"}
	w.leave("a").is("v1", "rolled back to revision 1: in stage canary, a was evicted")
}

func TestAbandonedCanaryPassesNothing(t *testing.T) {
	const paused = "paused in stage canary: it was not healthy on a, and now no cluster of the stage runs it"
	w := newWorld(t, rolledBack, "a", "b").edit("bad").report(Unhealthy, "a")
	w.Abandoned = []string{"a"}
	w.leave("a").Abandoned = nil
	w.wait(time.Hour).reconcile().is("v1", paused).ask(Request{Verb: Resume, Revision: 2}).is("bad", "rolling out in stage rest.")

	w = newWorld(t, rolledBack, "a", "b").edit("bad").report(Unhealthy, "a")
	w.Abandoned = []string{"a"}
	w.change(func(c *Copy) { c.Idle, c.Rescaled = true, true }, "a", "b").Abandoned = nil
	w.report(Healthy, "a", "b").is("bad v1", paused)

	// Another cluster of the stage speaks for it.
	w = newWorld(t, "{stages: [{name: canary, clusters: {clusterNames: [a, b]}}]}", "a", "b", "c").edit("v2").report(Healthy, "b")
	w.Abandoned = []string{"a"}
	w.leave("a").is("v2 v2", "stage rest")
}

func TestSuspendedClusterHoldsItsStage(t *testing.T) {
	w := newWorld(t, rolledBack, "a", "b").change(func(c *Copy) { c.Suspended = true }, "a")
	w.edit("v2").wait(time.Hour).reconcile().is("v1 v1", "waits for a, where dispatching is suspended")
	w.change(func(c *Copy) { c.Suspended = false }, "a").report(Unhealthy, "a").is("v2 v1", "rolling out in stage canary.")
}

func TestPolicyGainsAndLosesItsRollout(t *testing.T) {
	w := newWorld(t, "", "a", "b").is("v1 v1", "no rollout").setPolicy(soaked).is("v1 v1", "Revision 1 is rolled out")
	w.setPolicy("").is("v1 v1", "no rollout").setPolicy(soaked).edit("v2")
	w.setPolicy("").wait(time.Hour).reconcile().is("v2 v1", "paused in stage canary: its policy no longer has a rollout")
	w.ask(Request{Verb: Resume, Revision: 2}).is("v2 v2", "no rollout")

	w.setPolicy(rolledBack).edit("bad").report(Unhealthy, "a").wait(5*time.Minute).setPolicy("").is("v2 v2", "rolled back")
	w.edit("v3").is("v3 v3", "no rollout")

	// An edit that arrives with the rollout is staged too, though there is nothing to roll back to.
	w.object.Hash, w.object.Unrecorded = "v4", true
	w.setPolicy(rolledBack).is("v4 ", "stage canary").report(Unhealthy, "a").wait(5*time.Minute).is("v4 ", "has failed")
	w.ask(Request{Verb: Undo, Revision: 2}).is("v4 ", "does not have the content of revision 1")
}

func TestEquivalentChangeStartsNothing(t *testing.T) {
	w := newWorld(t, rolledBack, "a", "b").edit("bad").report(Unhealthy, "a").wait(5 * time.Minute)
	w.object.Equivalent = true
	w.edit("bad2").is("v1 v1", "Revision 2 was rolled back")
}

func TestHistoryIsBounded(t *testing.T) {
	w := newWorld(t, soaked, "a", "b")
	for i := range 3 * HistoryLimit {
		w.edit(fmt.Sprint("try", i))
	}
	if w.is("try29 v1", "Revision 31"); len(w.state.Revisions) != HistoryLimit {
		t.Errorf("%d revisions are kept, want %d", len(w.state.Revisions), HistoryLimit)
	}
}
