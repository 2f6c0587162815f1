package interpreter

import "testing"

func TestPodIsCalledGatedOnlyWhileItIs(t *testing.T) {
	const status = `status: {conditions: [{type: PodScheduled, status: "False", reason: SchedulingGated}]}`
	fleet := Fleet{Now: noon, Members: members(t, "Pod", `status: {phase: Running}`)}
	for gates, want := range map[string]bool{`[{name: g}]`: true, `[]`: false} {
		template := object(t, "Pod", `spec: {schedulingGates: `+gates+`}, `+status)
		_, got := conditionsOf(aggregated(t, template, fleet))["PodScheduled"]
		expectEqual(t, "called gated with the gates "+gates, want, got)
	}
}
