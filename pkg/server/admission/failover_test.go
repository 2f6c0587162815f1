package admission

import (
	"strings"
	"testing"
)

func TestTaintPolicies(t *testing.T) {
	policy := func(spec string) string {
		return "{apiVersion: policy.karmada.io/v1alpha1, kind: ClusterTaintPolicy, metadata: {name: p}, spec: {" + spec + "}}"
	}
	const down = "addOnConditions: [{conditionType: Ready, operator: NotIn, statusValues: ['True']}], "
	for spec, want := range map[string]string{
		down + "taints: [{key: a, effect: NoExecute}, {key: a, effect: NoSchedule}]":                  "",
		down + "taints: [{key: a, effect: NoExecute}, {key: a, value: b, effect: NoExecute}]":         "spec.taints[1]",
		down + "taints: [{key: _, effect: Evict}]":                                                    "spec.taints[0].key spec.taints[0].effect",
		down + "targetClusters: {fieldSelector: {matchExpressions: [{key: planet, operator: In}]}}":   "spec.targetClusters.fieldSelector.matchExpressions[0].key",
		"addOnConditions: [{operator: Exists}]":                                                       "spec.addOnConditions[0].conditionType spec.addOnConditions[0].operator spec.addOnConditions[0].statusValues",
		"removeOnConditions: [{conditionType: Ready, operator: In, statusValues: ['True', 'maybe']}]": "spec.removeOnConditions[0].statusValues[1]",
	} {
		said, err := write(t, parse(t, policy(spec)), nil, "")
		expect(t, err, want)
		expectWarnings(t, said)
	}
	said, err := write(t, parse(t, policy("taints: [{key: cluster.karmada.io/not-ready, effect: NoSchedule}]")), nil, "")
	expect(t, err, "")
	expectWarnings(t, said, "neither spec.addOnConditions", "spec.taints[0] has no effect")
}

func TestRebalancers(t *testing.T) {
	const web = "{apiVersion: apps/v1, kind: Deployment, namespace: a, name: web}"
	for spec, want := range map[string]string{
		"workloads: [" + web + "], ttlSecondsAfterFinished: 0":                       "",
		"workloads: [" + web + "], ttlSecondsAfterFinished: -1":                      "spec.ttlSecondsAfterFinished",
		"workloads: [" + strings.Repeat(web+",", maxRebalancedWorkloads) + web + "]": "spec.workloads",
		"workloads: [{apiVersion: a/b/c, kind: '*', namespace: A}]": "spec.workloads[0].apiVersion spec.workloads[0].kind " +
			"spec.workloads[0].name spec.workloads[0].namespace",
	} {
		_, err := write(t, parse(t, "{apiVersion: apps.karmada.io/v1alpha1, kind: WorkloadRebalancer, metadata: {name: r}, spec: {"+spec+"}}"), nil, "")
		expect(t, err, want)
	}
}

func TestStatePreservationPaths(t *testing.T) {
	const refused = "spec.failover.cluster.statePreservation.rules[0].jsonPath"
	for path, want := range map[string]string{"{ .job.id }": "", "{.job": refused, "{range .a[*]}{.b}{end}": refused, strings.Repeat("{.a}", 65): refused} {
		_, err := write(t, parse(t, "{apiVersion: policy.karmada.io/v1alpha1, kind: ClusterPropagationPolicy, metadata: {name: p}, spec: {"+
			"resourceSelectors: [{apiVersion: v1, kind: Pod}], failover: {cluster: {statePreservation: {rules: [{aliasLabelName: a, jsonPath: '"+path+"'}]}}}}}"), nil, "")
		expect(t, err, want)
	}
}
