package admission

import (
	"fmt"
	"strings"
	"testing"
)

// The numbers are those of docs/limits.md.
func TestLimits(t *testing.T) {
	// items repeats a text, with a number in place of #.
	items := func(item string) func(int) string {
		return func(n int) string {
			all := make([]string, n)
			for i := range all {
				all[i] = strings.ReplaceAll(item, "#", fmt.Sprint(i))
			}
			return strings.Join(all, ", ")
		}
	}
	letters := func(n int) string { return "/" + strings.Repeat("a", n-1) }
	amounts := func(n int) string {
		var all []string
		for ; n > 0; n -= 50 {
			all = append(all, fmt.Sprintf("{clusterName: c%d, hard: {%s}}", n, items("a.io/r#: 0")(min(n, 50))))
		}
		return strings.Join(all, ", ")
	}
	placement := func(text string) string { return clusterPolicy(pods + ", placement: {" + text + "}") }
	preserving := policy(pods + ", failover: {cluster: {statePreservation: {rules: [%s]}}}")
	// padding returns the values that make that placement n bytes of JSON.
	padding := func(n int) string {
		n -= len(`{"clusterAffinity":{"labelSelector":{"matchExpressions":[{"key":"k","operator":"In","values":["a"]}]}}}`)
		item := strings.Repeat("a", 47) + ","
		return strings.Repeat(item, n/50) + strings.Repeat("a", 1+n%50)
	}
	quota := func(spec string) string { return quotaText("namespace: shop, name: budget", spec) }

	for _, test := range []struct {
		limit    int
		manifest string
		content  func(int) string
	}{
		{64, cluster("taints: [%s]"), items("{key: k#, effect: NoSchedule}")},
		{64, cluster("zones: [%s]"), items("z#")},
		{64, cluster("resourceModels: [%s]"), items("{grade: #}")},
		{500, policy("resourceSelectors: [%s]"), items("{apiVersion: v1, kind: Pod}")},
		{500, placement("replicaScheduling: {weightPreference: {staticWeightList: [%s]}}"), items("{}")},
		{32, placement("clusterAffinities: [%s]"), items("{affinityName: a#}")},
		{32, placement("clusterAffinities: [{affinityName: a, overflowAffinities: [%s]}]"), items("{affinityName: a#}")},
		{8, placement("spreadConstraints: [%s]"), items("{spreadByLabel: a#}")},
		{64, placement("clusterTolerations: [%s]"), items("{key: k#}")},
		{64, placement("clusterAffinity: {labelSelector: {matchLabels: {%s}}}"), items("k#: v")},
		{64, placement("clusterAffinity: {fieldSelector: {matchExpressions: [%s]}}"), items("{key: zone, operator: In, values: [a]}")},
		{5000, placement("clusterAffinity: {clusterNames: [%s]}"), items("c#")},
		{512 << 10, placement("clusterAffinity: {labelSelector: {matchExpressions: [{key: k, operator: In, values: [%s]}]}}"), padding},
		{64, preserving, items("{aliasLabelName: a#, jsonPath: '{.a}'}")},
		{256, fmt.Sprintf(preserving, "{aliasLabelName: a, jsonPath: %s}"), letters},
		{500, overrideHead + "{resourceSelectors: [%s]}}", items("{apiVersion: v1, kind: Pod}")},
		{1000, overrideHead + "{overrideRules: [%s]}}", items("{}")},
		{256, overrideHead + "{overriders: {plaintext: [%s]}}}", items("{path: /a, operator: remove}")},
		{1024, overrideHead + "{overriders: {plaintext: [{path: %s, operator: remove}]}}}", letters},
		{64, quota("overall: {%s}"), items("a.io/r#: 1")},
		{1000, quota("overall: {cpu: 1}, staticAssignments: [%s]"), items("{clusterName: c#}")},
		{5000, quota("overall: {" + items("a.io/r#: 1")(50) + "}, staticAssignments: [%s]"), amounts},
	} {
		for _, n := range []int{test.limit, test.limit + 1} {
			_, err := write(t, parse(t, fmt.Sprintf(test.manifest, test.content(n))), nil, "")
			said := fmt.Sprint(err)
			refused := strings.Contains(said, fmt.Sprintf("at most %d ", test.limit)) || strings.Contains(said, fmt.Sprintf("more than %d ", test.limit))
			if refused != (n > test.limit) {
				t.Errorf("%.300s with %d: %.300s", test.manifest, n, said)
			}
		}
	}
}
