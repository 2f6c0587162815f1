package pods

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/api/equality"

	kueue "github.com/flotilla-federation/flotilla/pkg/apis/external/kueue/v1beta2"
	"github.com/flotilla-federation/flotilla/pkg/queueing"
	"github.com/flotilla-federation/flotilla/pkg/queueing/workload"
)

// decisionCase has no Workload if that is "". Its pods are separated by commas, and "a1 vanished" is none.
type decisionCase struct{ name, workload, pods, want string }

func check(t *testing.T, key Key, founders []string, cases []decisionCase) {
	t.Helper()
	size := 0
	if key.Group {
		size = len(founders)
	}
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			state := State{Key: key}
			if c.workload != "" {
				state.Workload = workloadOf(key, size, founders, c.workload)
			}
			for text := range strings.SplitSeq(c.pods, ", ") {
				if name, vanished := strings.CutSuffix(text, " vanished"); vanished {
					state.Vanished = append(state.Vanished, name)
				} else if text != "" {
					state.Pods = append(state.Pods, podOf(size, text))
				}
			}
			before := state.Workload.DeepCopy()
			if got := describe(before, Decide(state, now)); got != c.want {
				t.Errorf("got  %q\nwant %q", got, c.want)
			}
			if !equality.Semantic.DeepEqual(before, state.Workload) {
				t.Error("the given Workload was changed")
			}
		})
	}
}

func TestLonePod(t *testing.T) {
	check(t, Key{Name: "a1"}, []string{"a1"}, []decisionCase{
		{"new", "", "a1 gated", "create main=1 for a1"},
		{"waiting", "waiting", "a1 gated", ""},
		{"admitted", "admitted", "a1 gated", "start a1"},
		{"running", "admitted", "a1 Running on-member", ""},
		{"its member is lost", "admitted", "a1 Running gone", ""},
		{"succeeded", "admitted", "a1 Succeeded", "finish Succeeded; finalize a1"},
		{"failed", "admitted", "a1 Failed gone", "finish Failed; finalize a1"},
		{"succeeded, with a copy still running", "admitted", "a1 Succeeded on-member", ""},
		{"finished, half way", "admitted finished", "a1 Succeeded", "finalize a1"},
		{"finished", "admitted finished", "a1 Succeeded finalized", "let go"},
		{"finished, and its Workload deleted", "", "a1 Succeeded finalized", ""},
		{"finished by another", "admitted finished", "a1 Running", "stop (The Workload has finished) a1"},
		{"deleted", "admitted", "a1 Running deleted", "finalize a1"},
		{"deleted, and still on a member", "admitted", "a1 deleted on-member", ""},
		{"deleted, and withdrawn", "admitted", "a1 Running deleted gone", "finish Failed; finalize a1"},
		{"evicted", "admitted evicted", "a1", "stop (By test) a1"},
		{"evicted, and withdrawn", "admitted evicted", "a1 Running deleted gone", "release; finish Failed; finalize a1"},
		{"evicted before it started", "admitted evicted", "a1 gated", "release"},
		{"admission cleared", "admitted released", "a1", "stop (Not admitted by a ClusterQueue) a1"},
		{"started with no Workload", "", "a1", "stop (The Workload is missing) a1"},
		{"vanished, and still on a member", "admitted deleted", "a1 vanished", "recheck"},
		{"vanished, and withdrawn", "admitted deleted", "", "let go"},
		{"made again", "admitted", "a1 gated recreated", "let go; discard"},
		{"made again while the old copy runs", "admitted", "a1 gated recreated on-member", ""},
		{"Workload deleted", "waiting deleted", "a1 gated", "stop (The Workload is deleted) a1"},
		{"moved to another queue", "waiting", "a1 gated requeued", "update"},
		{"narrowed to some nodes", "waiting", "a1 gated narrowed", "update"},
		{"edited after the reservation", "admitted", "a1 gated narrowed", "let go; discard"},
		{"its Workload asks for less", "admitted", "a1 gated cpu", "let go; discard"},
		{"edited, and in doubt", "admitted", "a1 gated narrowed on-member", ""},
		{"name taken", "foreign admitted", "a1 gated", "ErrWorkloadCompose a1; recheck"},
	})
}

func TestGroup(t *testing.T) {
	check(t, Key{Name: "g", Group: true}, []string{"a1", "b2"}, []decisionCase{
		{"short", "", "a1 gated", "ErrWorkloadCompose a1"},
		{"short, and deleted", "", "a1 gated deleted", "finalize a1"},
		{"complete", "", "b1 gated, a2 gated", "create a=1,b=1 for a2 b1"},
		{"one role", "", "b1 gated, b2 gated", "create b=2 for b1 b2"},
		{"more than complete", "", "a3 gated, a1 gated, b2 gated", "create a=1,b=1 for a1 b2"},
		{"complete with one that succeeded", "", "a1 Succeeded deleted, b2 gated", "create a=1,b=1 for a1 b2"},
		{"not complete with an earlier group's", "", "a1 Succeeded finalized, b2 gated", "ErrWorkloadCompose b2"},
		{"two queues", "", "a1 gated, b2 gated requeued", "ErrWorkloadCompose a1 b2"},
		{"two counts", "", "a1 gated, b2 gated recounted", "ErrWorkloadCompose a1 b2"},
		{"name taken", "foreign admitted", "a1 gated, b2 gated", "ErrWorkloadCompose a1 b2; recheck"},

		{"admitted", "admitted", "a1 gated, b2 gated", "start a1 b2"},
		{"half started", "admitted", "a1, b2 gated", "start b2"},
		{"one succeeded", "admitted", "a1 Succeeded gone, b2 Running", "reclaim [{a 1}]"},
		{"one succeeded, unconfirmed", "admitted", "a1 Succeeded on-member, b2 Running", ""},
		{"all succeeded", "admitted", "a1 Succeeded, b2 Succeeded", "reclaim [{a 1} {b 1}]; finish Succeeded; finalize a1 b2"},
		{"and were deleted", "admitted", "a1 Succeeded deleted, b2 Succeeded deleted", "reclaim [{a 1} {b 1}]; finish Succeeded; finalize a1 b2"},
		{"a success that has vanished counts", "admitted reclaimed", "b2 Succeeded", "reclaim [{a 1} {b 1}]; finish Succeeded; finalize b2"},
		{"finished", "admitted finished", "a1 Succeeded finalized, b2 Succeeded finalized", "let go"},
		{"too late", "admitted finished", "a1 Succeeded finalized, a3 gated", "let go; ErrWorkloadCompose a3"},
		{"the name is used again", "admitted finished", "a3 gated", "let go; discard"},

		{"evicted", "admitted evicted", "a1 Running, b2 Running", "stop (By test) a1 b2"},
		{"stopping", "admitted evicted", "a1 Running deleted, b2 Running deleted", "WaitingForReplacement a1 b2"},
		{"stopping, with a phase that lags", "admitted evicted", "a1 deleted on-member, b2 deleted on-member", "WaitingForReplacement a1 b2"},
		{"stopped", "admitted evicted", "a1 Succeeded deleted, b2 Failed deleted", "reclaim [{a 1}]; release; WaitingForReplacement b2"},
		{"withdrawn", "admitted evicted", "a1 Running deleted gone, b2 deleted gone", "release; fail a1 b2; WaitingForReplacement a1 b2"},
		{"evicted, with one that vanished", "admitted evicted", "a1 vanished, b2 Failed", "remember a1; WaitingForReplacement b2; recheck"},
		{"replaced in the queue", "admitted evicted released reclaimed", "a1 Succeeded deleted, b2 Failed deleted, b3 gated", "adopt b3; finalize b2"},
		{"reserved again by a client", "admitted evicted released rereserved", "a1 gated, b2 gated", ""},

		{"failed", "admitted", "a1 Failed, b2", "WaitingForReplacement a1"},
		{"replaced", "admitted", "a1 Failed, b2, a3 gated", "adopt a3; finalize a1; start a3"},
		{"replaced twice", "admitted", "a1 Failed, b2, a3 gated, a4 gated", "adopt a3; excess a4; finalize a1; start a3"},
		{"replaced while it stops", "admitted", "a1 deleted on-member, b2, a3 gated", "adopt a3"},
		{"replaced while it has vanished", "admitted", "a1 vanished, b2, a3 gated", "adopt a3; remember a1; recheck"},
		{"deleted while gated", "waiting", "a1 gated deleted, b2 gated", "WaitingForReplacement a1"},
		{"deleted while gated, and replaced", "waiting", "a1 gated deleted, b2 gated, a3 gated", "adopt a3; finalize a1"},
		{"all failed", "admitted", "a1 Failed, b2 Failed", "WaitingForReplacement a1 b2"},
		{"replaced for the last time", "admitted", "a1 Failed, b2 Failed, b3 gated unretriable", "adopt b3; finalize b2; start b3; WaitingForReplacement a1"},
		{"which fails", "admitted", "a1 Failed, b2 Failed finalized, b3 Failed unretriable", "adopt b3; finish Failed; finalize a1 b3"},
		{"unretriable, while another runs", "admitted", "a1 Running, b2 Failed unretriable", "WaitingForReplacement b2"},

		{"surplus", "waiting", "a1 gated, b2 gated, a3 gated", "excess a3"},
		{"surplus after the start", "admitted", "a1, b2, a3 gated", "excess a3"},
		{"surplus of the same second", "waiting", "a01 gated, a1 gated, b2 gated", "excess a01"},
		{"surplus is gated before it is new", "admitted", "a0 gated, a1, b2", "excess a0"},
		{"surplus of one that succeeded", "admitted reclaimed", "a1 Succeeded, b2, a3 gated", "excess a3"},
		{"surplus, deleted", "admitted", "a1, b2, a3 gated deleted", "finalize a3"},
		{"a role that the group lacks", "admitted", "a1, b2, c3 gated", "excess c3"},
		{"a replacement for another queue", "admitted", "a1 Failed, b2, a3 gated requeued", "ErrWorkloadCompose a3; WaitingForReplacement a1"},
		{"all moved to another queue", "waiting", "a1 gated requeued, b2 gated requeued", "update"},
		{"all recounted", "waiting", "a1 gated recounted, b2 gated recounted", "let go; discard"},

		{"all vanished", "waiting", "", "finish Failed; let go; recheck"},
		{"all vanished a while ago", "lingered", "", "discard"},
		{"all vanished, and one still runs", "admitted", "a1 vanished", "remember a1; recheck"},
		{"Workload deleted", "admitted deleted", "a1 Failed, b2 Running on-member", "stop (The Workload is deleted) a1 b2"},
		{"Workload deleted, pods stopping", "admitted deleted", "a1 Failed deleted, b2 deleted on-member", "finalize a1"},
		{"Workload deleted, pods gone", "admitted deleted", "", "let go"},
	})
}

func TestGroupOfOneRole(t *testing.T) {
	check(t, Key{Name: "g", Group: true}, []string{"a1", "a2"}, []decisionCase{
		{"a success comes into doubt", "admitted reclaimed", "a1 Succeeded on-member, a2 Running on-member", ""},
		{"an unconfirmed success is not replaced", "admitted", "a1 Succeeded on-member, a2, a3 gated", "excess a3"},
		{"unlike pods", "", "a1 gated cpu, a2 gated memory", "ErrWorkloadCompose a1 a2"},
		{"a replacement that requests more", "admitted", "a1 Failed, a2, a3 gated cpu", "ErrWorkloadCompose a3; WaitingForReplacement a1"},
		{"or more for the whole pod", "admitted", "a1 Failed, a2, a3 gated pod-level", "ErrWorkloadCompose a3; WaitingForReplacement a1"},
		{"which keeps no other from the place", "admitted", "a1 Failed, a2, a3 gated cpu, a4 gated", "adopt a4; finalize a1; start a4; ErrWorkloadCompose a3"},
		{"one of two is replaced", "admitted", "a1 Failed, a2 Failed, a3 gated", "adopt a3; finalize a1; start a3; WaitingForReplacement a2"},
		{"two replacements for one that stopped", "admitted", "a1 Failed, a2 deleted on-member, a3 gated, a4 gated", "adopt a3; adopt a4; finalize a1; start a3"},
	})
}

func TestGroupOfTooManyRoles(t *testing.T) {
	state := State{Key: Key{Name: "g", Group: true}}
	for role := range MaxRoles + 1 {
		state.Pods = append(state.Pods, podOf(MaxRoles+1, fmt.Sprintf("%c1 gated", 'a'+role)))
	}
	if plan := Decide(state, now); plan.Create != nil || len(plan.Warnings) != 1 || !strings.Contains(plan.Warnings[0].Message, "19 roles") {
		t.Errorf("got %+v", plan)
	}
}

func TestOwnersAreBounded(t *testing.T) {
	key := Key{Name: "g", Group: true}
	state := State{Key: key, Workload: workloadOf(key, 1, []string{"a0"}, "admitted")}
	state.Pods = []Pod{podOf(1, "a0 Failed"), podOf(1, "a9999 gated")}
	for i := 1; i < maxOwners; i++ {
		pod := podOf(1, fmt.Sprintf("a%d Failed finalized", i))
		state.Pods, state.Workload.OwnerReferences = append(state.Pods, pod), append(state.Workload.OwnerReferences, referenceTo(pod))
	}
	if got := Named(Decide(state, now).Workload); !slices.Equal(got, []string{"a0", "a9999"}) {
		t.Errorf("%d owners are left", len(got))
	}
}

func TestNoMoreRunThanWereAdmitted(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(from ...string) string { return from[random.IntN(len(from))] + " " }
	key, starts := Key{Name: "g", Group: true}, 0
	for range 5000 {
		state := State{Key: key, Workload: workloadOf(key, 3, []string{"a1", "a2", "a3"}, "admitted "+pick("", "reclaimed")+pick("", "", "evicted"))}
		var texts []string
		for i := range 1 + random.IntN(6) {
			texts = append(texts, fmt.Sprintf("a%d ", i+1)+pick("gated", "gated", "", "Running", "Succeeded", "Failed")+pick("", "", "deleted")+pick("", "on-member", "gone"))
			state.Pods = append(state.Pods, podOf(3, texts[i]))
		}
		plan := Decide(state, now)
		quota := 3
		for _, reclaimed := range plan.Workload.Status.ReclaimablePods {
			quota -= int(reclaimed.Count)
		}
		if !workload.Reserved(plan.Workload) || workload.Finished(plan.Workload) {
			quota = 0
		}
		using := len(filter(state.Pods, func(p Pod) bool { return !p.gated() && (p.live() || p.Presence == queueing.Running) }))
		starts += len(plan.Start)
		if len(plan.Start) > 0 && using+len(plan.Start) > quota {
			t.Fatalf("%q: %s, with quota for %d", texts, describe(state.Workload, plan), quota)
		}
		if using > 0 && (plan.Workload.Status.Admission == nil || workload.Finished(plan.Workload) || !slices.Contains(plan.Workload.Finalizers, kueue.InUseFinalizer)) {
			t.Fatalf("%q: %s, while pods run", texts, describe(state.Workload, plan))
		}
	}
	if starts == 0 {
		t.Error("no pod was ever started")
	}
}
