package dependency

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"

	"github.com/flotilla-federation/flotilla/pkg/kinds/interpreter"
)

func TestDeclare(t *testing.T) {
	repeat := func(n int, format string) string {
		var items []string
		for i := range n {
			items = append(items, fmt.Sprintf(format, i))
		}
		return strings.Join(items, ",")
	}
	for _, test := range []struct {
		name, asked, want, problem string
		ignored                    []string
	}{
		{name: "nothing", want: "[]"},
		{
			name:  "sorted, once each, in the parent's namespace",
			asked: "{apiVersion: v1, kind: Secret, name: b}, {apiVersion: v1, kind: Secret, name: a}, {apiVersion: v1, kind: Secret, name: b, namespace: shop, labelSelector: {}}",
			want:  `[{"apiVersion":"v1","kind":"Secret","namespace":"shop","name":"a"},{"apiVersion":"v1","kind":"Secret","namespace":"shop","name":"b"}]`,
		},
		{
			name: "a selector", asked: "{apiVersion: v1, kind: Secret, labelSelector: {matchLabels: {a: b}}}",
			want: `[{"apiVersion":"v1","kind":"Secret","namespace":"shop","labelSelector":{"matchLabels":{"a":"b"}}}]`,
		},
		{name: "itself", asked: "{apiVersion: apps/v1, kind: Deployment, name: web}", want: "[]"},
		{
			name: "out of reach", want: "[]",
			asked:   "{apiVersion: v1, kind: Secret, namespace: bank, name: a}, {apiVersion: cluster.karmada.io/v1alpha1, kind: Cluster, name: b}",
			ignored: []string{"Secret bank/a", "Cluster.cluster.karmada.io shop/b"},
		},
		{name: "no version", asked: "{kind: Secret, name: a}", problem: `dependency 1: apiVersion ""`},
		{name: "a misspelt group", asked: "{apiVersion: Apps/v1, kind: Deployment, name: a}", problem: `apiVersion "Apps/v1"`},
		{name: "no kind", asked: "{apiVersion: v1, name: a}", problem: "no kind"},
		{name: "no name", asked: "{apiVersion: v1, kind: Secret}", problem: "neither a name nor a labelSelector"},
		{name: "a bad selector", asked: "{apiVersion: v1, kind: Secret, labelSelector: {matchExpressions: [{key: a, operator: Is}]}}", problem: "labelSelector: "},
		{name: "too many", asked: repeat(maxNeeds+1, "{apiVersion: v1, kind: Secret, name: s%d}"), problem: "at most 500"},
		{name: "too many kinds", asked: repeat(maxKinds+1, "{apiVersion: v1, kind: K%d, name: s}"), problem: "at most 32"},
		{name: "too long", asked: repeat(maxNeeds, "{apiVersion: v1, kind: Secret, name: "+strings.Repeat("s", 240)+"%d}"), problem: "at most 131072"},
	} {
		t.Run(test.name, func(t *testing.T) {
			var asked []interpreter.Dependency
			if err := yaml.Unmarshal([]byte("["+test.asked+"]"), &asked); err != nil {
				t.Fatal(err)
			}
			got, err := Declare(keyOf("web"), asked)
			if (err != nil) != (test.problem != "") || err != nil && !strings.Contains(err.Error(), test.problem) {
				t.Fatalf("got the error %v, want %q", err, test.problem)
			}
			if diff := cmp.Diff(test.want, got.Annotation) + cmp.Diff(test.ignored, got.Ignored); diff != "" {
				t.Error(diff)
			}
		})
	}
}
