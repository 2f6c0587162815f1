package interpreter

import (
	"fmt"
	"strings"
	"testing"
)

// Every member looks done at the template's generation, as when only an override has changed, or in the last soak.
func TestStagedRolloutShowsOnTheTemplate(t *testing.T) {
	for _, kind := range []string{"Deployment", "StatefulSet", "DaemonSet"} {
		template := object(t, kind, `metadata: {generation: 2}, spec: {replicas: 2, `+rollingUpdate+`}`)
		for _, step := range []struct {
			name                  string
			staged                *Staged
			waiting, done, failed bool
		}{
			{name: "before", done: true},
			{name: "a member waits", staged: &Staged{Generation: 2}, waiting: true},
			{name: "the last stage soaks", staged: &Staged{Generation: 2}},
			{name: "rolled back", staged: &Staged{Generation: 2, Failed: true, Message: "It broke."}, waiting: true, failed: true},
			{name: "an earlier generation failed", staged: &Staged{Generation: 1, Failed: true, Message: "Long ago."}, waiting: true},
			{name: "after", done: true},
		} {
			fleet := Fleet{Members: members(t, kind, pods(2, 1, 1, 1, 1), pods(2, 1, 1, 1, 1)), Staged: step.staged, Now: noon}
			fleet.Members[1].Waiting, fleet.Members[1].Applied = step.waiting, !step.waiting
			template = aggregated(t, template, fleet)
			done, err := rolloutStatus(t, template)
			shown := strings.Contains(fmt.Sprint(template.Object["status"]), "It broke.")
			if done != step.done || shown != step.failed || (err != nil) != (step.failed && kind == "Deployment") {
				t.Errorf("%s, %s: kubectl says %t and %v of %v", kind, step.name, done, err, template.Object["status"])
			}
		}
	}
}

func TestOldPodsDoNotMakeACopyRolledOut(t *testing.T) {
	kind := object(t, "Deployment", "").GroupVersionKind().GroupKind()
	copies := members(t, "Deployment", pods(2, 1, 2, 1, 1), pods(2, 1, 1, 1, 1))
	expectEqual(t, "rolled out", []bool{false, true}, []bool{RolledOut(kind, copies[0].Status), RolledOut(kind, copies[1].Status)})
}
