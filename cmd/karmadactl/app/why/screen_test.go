package why

import (
	"fmt"
	"strings"
	"testing"

	reviewv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/review/v1alpha1"
	workv1alpha2 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha2"
	"github.com/google/go-cmp/cmp"
)

func ref(kind, namespace, name string) workv1alpha2.ObjectReference {
	return workv1alpha2.ObjectReference{Kind: kind, Namespace: namespace, Name: name}
}

func printed(t *testing.T, status reviewv1alpha1.ExplanationStatus, all bool) string {
	t.Helper()
	var out strings.Builder
	if err := Print(&out, &reviewv1alpha1.Explanation{Spec: reviewv1alpha1.ExplanationSpec{Resource: ref("Deployment", "shop", "web")}, Status: status}, all); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

// fleet has 500 clusters, of which complaint may make a copy fail.
func fleet(complaint func(i int) string) reviewv1alpha1.ExplanationStatus {
	status := reviewv1alpha1.ExplanationStatus{Outcome: reviewv1alpha1.OutcomePlaced, Message: "1000 replicas divided over 400 clusters"}
	for i := range 500 {
		c := reviewv1alpha1.ClusterStanding{Name: fmt.Sprintf("edge-%03d", i)}
		switch share := int32(2 + i%2); {
		case i >= 430:
			c.Rule, c.Message = "affinity", "not selected by clusterAffinity.labelSelector: it fails env=prod"
		case i >= 400:
			c.Rule, c.Message = "taint", "taint maintenance:NoSchedule is not tolerated"
		default:
			c.Chosen, c.Rule, c.Message, c.Replicas = true, "weight", "gets a share by its weight", &share
			if c.Copy = (&reviewv1alpha1.CopyReport{State: reviewv1alpha1.CopyHealthy, Ready: &share, Desired: &share}); complaint(i) != "" {
				c.Copy = &reviewv1alpha1.CopyReport{State: reviewv1alpha1.CopyFailed, Message: complaint(i)}
			} else if i == 399 {
				c.Copy.State, c.Copy.Ready = reviewv1alpha1.CopyUnhealthy, new(int32(1))
			}
		}
		status.Clusters = append(status.Clusters, c)
	}
	return status
}

func TestPrint(t *testing.T) {
	for name, test := range map[string]struct {
		status reviewv1alpha1.ExplanationStatus
		want   string
	}{
		"nothing more to tell": {reviewv1alpha1.ExplanationStatus{Outcome: reviewv1alpha1.OutcomeStaysOnHub, Message: "stays"}, `
Deployment shop/web: StaysOnHub
  stays
`},
		"the nearest policies": {reviewv1alpha1.ExplanationStatus{
			Outcome: reviewv1alpha1.OutcomeUnselected, Message: "only on the hub", Withheld: reviewv1alpha1.Withheld{Policies: 2},
			Nearest: []reviewv1alpha1.NearPolicy{{Policy: ref("PropagationPolicy", "default", "web"), Mismatches: []reviewv1alpha1.Mismatch{
				{Field: "metadata.namespace", Wants: "default", Has: "shop"}, {Field: "labelSelector", Wants: "a=b"},
			}}},
		}, `
Deployment shop/web: Unselected
  only on the hub

Nearest:    PropagationPolicy default/web
              metadata.namespace wants default, and the object has shop
              labelSelector wants a=b, and the object has none
Left out:   you may not read 2 policies
`},
		"every section": {reviewv1alpha1.ExplanationStatus{
			Outcome: reviewv1alpha1.OutcomePlaced, Message: "placed", Term: "backup", PassedOver: []reviewv1alpha1.PassedTerm{{Name: "main", Message: "full"}},
			Policies: []reviewv1alpha1.PolicyStanding{{Policy: ref("PropagationPolicy", "shop", "a"), Reason: "is lower"}},
			Withheld: reviewv1alpha1.Withheld{Winner: true, Policies: 1},
			Queue:    &reviewv1alpha1.QueueStanding{State: "Admitted", Workload: "w", ClusterQueue: "gpus", Flavors: []string{"a100"}, Priority: 7},
			Rollout:  &reviewv1alpha1.RolloutStanding{Phase: "Paused", Message: "Revision 3 is paused in stage canary.", Revision: 3, Stable: 2, Stage: "canary", Stages: []string{"canary", "rest"}},
			Holds:    []string{"suspended"}, Evictions: []reviewv1alpha1.Eviction{{Cluster: "west", Reason: "Taint", Awaits: "it stays"}},
			Overrides: []reviewv1alpha1.OverrideUse{{Policy: ref("OverridePolicy", "shop", "o"), Changes: []string{"add /a", "remove /b"}, Clusters: []string{"east"}}},
			Needs:     []reviewv1alpha1.Dependency{{Object: ref("ConfigMap", "shop", "c"), Message: "there"}, {Object: ref("Secret", "shop", "s"), Message: "absent", Trouble: true}},
			NeededBy:  []reviewv1alpha1.Dependency{{Object: ref("App", "shop", "p"), Message: "needs it"}},
			Clusters: []reviewv1alpha1.ClusterStanding{
				{Name: "a", Rule: "API", Message: "unserved"}, {Name: "b", Rule: "API", Message: "unserved"},
				{
					Name: "east", Chosen: true, Rule: "capacity", Message: "has room", Replicas: new(int32(2)), Room: new(int64(9)), Stage: "canary", Revision: 3,
					Copy: &reviewv1alpha1.CopyReport{State: reviewv1alpha1.CopyFailed, Message: "no\x1b[2J\nway"},
				},
			},
		}, `
Deployment shop/web: Placed
  placed

Policy:     one that you may not read
Lost:       PropagationPolicy a: is lower
Terms:      backup is in use
            main: full
Queue:      Admitted, Workload w, ClusterQueue gpus, flavor a100, priority 7
Rollout:    Revision 3 is paused in stage canary.
            Stage 1 of 2: canary, rest
Holds:      suspended
Evictions:  west: Taint; it stays
Overrides:  OverridePolicy o on east: add /a, remove /b
Needs:      Secret s: absent
            ConfigMap c: there
Needed by:  App p: needs it
Left out:   you may not read 1 policy
Clusters:   1 of 3 chosen, 1 failed

CLUSTER  CHOSEN  SHARE  ROOM  STAGE   REVISION  COPY    RULE      WHY
east     yes     2      9     canary  3         Failed  capacity  has room
  ^ no [2J way
a,b      no      -      -     -       -         -       API       unserved
`},
		"500 clusters": {fleet(func(i int) string { return map[bool]string{true: "exceeded quota: pods"}[i%100 == 50] }), `
Deployment shop/web: Placed
  1000 replicas divided over 400 clusters

Clusters:   400 of 500 chosen, 4 failed, 1 unhealthy, 395 healthy

CLUSTER                 CHOSEN  SHARE     COPY       READY    RULE      WHY
edge-050,edge-150 +2    yes     2 each    Failed     -        weight    gets a share by its weight
  ^ exceeded quota: pods
edge-399                yes     3         Unhealthy  1/3      weight    gets a share by its weight
edge-000,edge-001 +393  yes     2-3 each  Healthy    989/989  weight    gets a share by its weight
edge-430,edge-431 +68   no      -         -          -        affinity  not selected by clusterAffinity.labelSelector: it fails env=prod
edge-400,edge-401 +28   no      -         -          -        taint     taint maintenance:NoSchedule is not tolerated

Shortened to fit. --all shows every cluster and every message in full.
`},
	} {
		if diff := cmp.Diff(test.want[1:], printed(t, test.status, false)); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

func TestHundredsOfDifferentErrorsFitOneScreen(t *testing.T) {
	complaint := func(i int) string {
		if i >= 300 {
			return ""
		}
		return fmt.Sprintf("node %d says %s at last", i, strings.Repeat("no ", 200))
	}
	status := fleet(complaint)
	for i := range 200 {
		status.NeededBy = append(status.NeededBy, reviewv1alpha1.Dependency{Object: ref("App", "shop", fmt.Sprint(i))})
	}
	short := printed(t, status, false)
	if lines := strings.Count(short, "\n"); lines > 30 {
		t.Errorf("%d lines:\n%s", lines, short)
	}
	for _, want := range []string{"300 failed", "node 0 says", "[...]", "at last", "+293", "295 other reasons or errors", "edge-399", "and 196 more", "--all"} {
		if !strings.Contains(short, want) {
			t.Errorf("%q is not in:\n%s", want, short)
		}
	}

	full := printed(t, status, true)
	for i, cluster := range status.Clusters {
		if strings.Count(full, "\n"+cluster.Name+" ") != 1 || !strings.Contains(full, complaint(i)) {
			t.Fatalf("with all, %s lacks its row or its error", cluster.Name)
		}
	}
	if strings.Contains(full, "--all") || !strings.Contains(full, "App 199") {
		t.Error("with all, something is left out")
	}
}
