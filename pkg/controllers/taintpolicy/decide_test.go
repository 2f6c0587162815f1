package taintpolicy

import (
	"fmt"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
	policyv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/policy/v1alpha1"
)

func TestDecide(t *testing.T) {
	const (
		down    = "{conditionType: Ready, operator: NotIn, statusValues: ['True']}"
		up      = "{conditionType: Ready, operator: In, statusValues: ['True']}"
		absent  = "{conditionType: Other, operator: NotIn, statusValues: ['True']}"
		fresh   = ", taints: [{key: new, value: v, effect: NoExecute}]"
		present = ", taints: [{key: old, value: other, effect: NoExecute}]"
		before  = "old=v:NoExecute old:NoSchedule"
	)
	for name, c := range map[string]struct {
		// specs are newest first.
		specs []string
		want  string
	}{
		"adds":                  {[]string{"addOnConditions: [" + down + "], removeOnConditions: [" + up + "]" + fresh}, before + " new=v:NoExecute"},
		"needs every condition": {[]string{"addOnConditions: [" + down + ", " + up + "]" + fresh}, before},
		"an absent condition":   {[]string{"addOnConditions: [" + absent + "]" + fresh}, before},
		"an empty list":         {[]string{"addOnConditions: []" + fresh, "removeOnConditions: []" + present}, before},
		"another cluster":       {[]string{"targetClusters: {exclude: [m]}, addOnConditions: [" + down + "]" + fresh}, before},
		"keeps the value":       {[]string{"addOnConditions: [" + down + "]" + present}, before},
		"removes one effect":    {[]string{"removeOnConditions: [" + down + "]" + present}, "old:NoSchedule"},
		"removal comes last":    {[]string{"addOnConditions: [" + down + "], removeOnConditions: [" + down + "]" + fresh}, before},
		"the newest wins":       {[]string{"addOnConditions: [" + down + "]" + present, "removeOnConditions: [" + down + "]" + present}, before},
		"the hub's own":         {[]string{"addOnConditions: [" + down + "], taints: [{key: cluster.karmada.io/unreachable, effect: NoSchedule}]"}, before},
	} {
		var cluster clusterv1alpha1.Cluster
		if err := yaml.Unmarshal([]byte(`{metadata: {name: m}, status: {conditions: [{type: Ready, status: "False"}]},
			spec: {taints: [{key: old, value: v, effect: NoExecute}, {key: old, effect: NoSchedule}]}}`), &cluster); err != nil {
			t.Fatal(err)
		}
		policies := make([]policyv1alpha1.ClusterTaintPolicy, len(c.specs))
		for i, spec := range c.specs {
			text := fmt.Sprintf("{metadata: {creationTimestamp: '%d-01-01T00:00:00Z'}, spec: {%s}}", 2030-i, spec)
			if err := yaml.UnmarshalStrict([]byte(text), &policies[i]); err != nil {
				t.Fatal(err)
			}
		}
		taints, changes := decide(&cluster, policies)
		var got []string
		for _, taint := range taints {
			got = append(got, taint.ToString())
		}
		if strings.Join(got, " ") != c.want || (len(changes) == 0) != (c.want == before) {
			t.Errorf("%s: got %v and %q, want %s", name, got, changes, c.want)
		}
		cluster.Spec.Taints = taints
		if _, changes := decide(&cluster, policies); len(changes) > 0 {
			t.Errorf("%s: deciding again gives %q", name, changes)
		}
	}
}
