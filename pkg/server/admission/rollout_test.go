package admission

import (
	"strings"
	"testing"
)

func TestRolloutValidation(t *testing.T) {
	const canary = "{name: canary, clusters: {clusterNames: [a]}}"
	for rollout, want := range map[string]string{
		"": "",
		"stages: [" + canary + ", {name: rest, soak: 1h30m, maxConcurrent: 25%}], maxFailures: 0%, progressDeadline: 1s": "",
		"stages: [" + strings.Repeat(canary+", ", maxStages) + canary + "]":                                              "spec.rollout.stages",
		"stages: [" + canary + ", " + canary + "]":                                                                       "spec.rollout.stages[1].name",
		"stages: [{name: all}, " + canary + "]":                                                                          "spec.rollout.stages[0].clusters",

		"stages: [{name: a.b}]":                             "spec.rollout.stages[0].name",
		"stages: [{name: rest, clusters: {}}]":              "spec.rollout.stages[0].name",
		"stages: [{name: " + strings.Repeat("a", 33) + "}]": "spec.rollout.stages[0].name",
		"stages: [{name: a, soak: 2d}]":                     "spec.rollout.stages[0].soak",
		"stages: [{name: a, soak: -1s}]":                    "spec.rollout.stages[0].soak",
		"stages: [{name: a, maxConcurrent: 0}]":             "spec.rollout.stages[0].maxConcurrent",
		"stages: [{name: a, maxConcurrent: 101%}]":          "spec.rollout.stages[0].maxConcurrent",
		"stages: [{name: a, maxConcurrent: '3'}]":           "spec.rollout.stages[0].maxConcurrent",
		"progressDeadline: 0s":                              "spec.rollout.progressDeadline",
		"maxFailures: -1":                                   "spec.rollout.maxFailures",

		"stages: [{name: a, clusters: {fieldSelector: {matchExpressions: [{key: rack, operator: In}]}}}]": "spec.rollout.stages[0].clusters.fieldSelector.matchExpressions[0].key",
	} {
		for _, kind := range []func(string) string{policy, clusterPolicy} {
			_, err := write(t, parse(t, kind(pods+", rollout: {"+rollout+"}")), nil, "")
			expect(t, err, want)
		}
	}
}
