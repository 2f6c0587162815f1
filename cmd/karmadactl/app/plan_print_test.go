package app

import (
	"fmt"
	"strings"
	"testing"

	reviewv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/review/v1alpha1"
	"github.com/google/go-cmp/cmp"
)

func TestAPlanFor500ClustersIsShort(t *testing.T) {
	var clusters []string
	for i := range 500 {
		clusters = append(clusters, fmt.Sprintf("c%03d", i))
	}
	image := func(tag, site string) map[string]any {
		return map[string]any{"image": tag, "j": 1, "k": 1, "l": 1, "site": site}
	}
	status := &reviewv1alpha1.PlanStatus{Summary: reviewv1alpha1.PlanSummary{Update: 400, Delete: 1}, Objects: []reviewv1alpha1.PlannedObject{{
		PlanReference: reviewv1alpha1.PlanReference{APIVersion: "apps/v1", Kind: "Deployment", Namespace: "shop", Name: "web"},
		Problem:       "text \x1b[2J of another user",
		Copies: []reviewv1alpha1.PlannedCopies{
			{Clusters: clusters[:99], Action: reviewv1alpha1.ActionNone, ReplicasBefore: new(int32(1)), ReplicasAfter: new(int32(1))},
			{Clusters: clusters[499:], Action: reviewv1alpha1.ActionDelete, ReplicasBefore: new(int32(1))},
		},
	}}}
	// An override makes each of these copies different, and the change is still the same.
	for _, cluster := range clusters[99:499] {
		status.Objects[0].Copies = append(status.Objects[0].Copies, reviewv1alpha1.PlannedCopies{
			Clusters: []string{cluster}, Action: reviewv1alpha1.ActionUpdate, ReplicasBefore: new(int32(1)), ReplicasAfter: new(int32(2)),
			Before: image("v1", cluster), After: image("v2", cluster),
		})
	}
	var got strings.Builder
	if err := printPlan(&got, status); err != nil {
		t.Fatal(err)
	}
	const want = `NAMESPACE   OBJECT                CHANGE          CLUSTERS
shop        deployment.apps/web   delete 1 -> 0   c499
                                  update 1 -> 2   c099, c100, c101 and 397 more
                                  keep 1          c000, c001, c002 and 96 more

deployment.apps/web in shop:
  text ^[[2J of another user

--- deployment.apps/web in shop on c099, c100, c101 and 397 more (live)
+++ deployment.apps/web in shop on c099, c100, c101 and 397 more (planned)
@@ -1,4 +1,4 @@
-image: v1
+image: v2
 j: 1
 k: 1
 l: 1

On members: 0 to create, 400 to update, 1 to delete.
`
	if diff := cmp.Diff(want, got.String()); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}
