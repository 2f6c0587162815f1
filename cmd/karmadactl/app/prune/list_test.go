package prune

import (
	"fmt"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"

	flotillav1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/flotilla/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/binding"
)

const storedWithdrawals = `
- spec:
    resource: {apiVersion: v1, kind: PersistentVolumeClaim, namespace: shop, name: data}
    entries: [{cluster: east, retained: bound}, {cluster: west, retained: bound, prune: true}, {cluster: south}, {cluster: north, retained: bound}]
- spec: {resource: {apiVersion: v1, kind: Namespace, name: shop}, entries: [{cluster: east, retained: in use}]}
- spec: {resource: {apiVersion: apps/v1, kind: Deployment, namespace: bank, name: ledger}, entries: [{cluster: south, retained: protected}]}
- spec:
    resource: {apiVersion: v1, kind: Secret, namespace: bank, name: key}
    entries: [{cluster: south, retained: the retained Deployment.apps bank/ledger uses it}]
`

const storedBindings = `
- metadata: {namespace: shop}
  spec: {resource: {apiVersion: v1, kind: PersistentVolumeClaim, namespace: shop, name: data}, clusters: [{name: north}]}
- metadata: {namespace: blog, name: web, annotations: {flotilla.dev/unplaced: east}}
  spec:
    resource: {apiVersion: apps/v1, kind: Deployment, namespace: blog, name: web}
    propagateDeps: true
    clusters: [{name: east}, {name: west}]
    gracefulEvictionTasks:
    - {fromCluster: south}
    - {fromCluster: west}
    - {fromCluster: replaced, creationTimestamp: "2030-01-01T00:00:00Z"}
    - {fromCluster: pinned, suppressDeletion: true}
- metadata: {namespace: blog, annotations: {flotilla.dev/unplaced: east}}
  spec:
    resource: {apiVersion: v1, kind: ConfigMap, namespace: blog, name: settings}
    clusters: [{name: east}]
    requiredBy: [{namespace: blog, name: web, clusters: [{name: east}]}]
`

func found(t *testing.T, filter Filter) []Copy {
	t.Helper()
	var records []flotillav1alpha1.Withdrawal
	var bindings []binding.Binding
	for text, into := range map[string]any{storedWithdrawals: &records, storedBindings: &bindings} {
		if err := yaml.UnmarshalStrict([]byte(text), into); err != nil {
			t.Fatal(err)
		}
	}
	return find(records, bindings, filter)
}

func TestOnlyUnwantedCopiesThatStayAreListed(t *testing.T) {
	for want, filter := range map[string]Filter{
		"data east Retained, data west Pruning":  {Namespace: "shop"},
		"web east Held, web south Held":          {Namespace: "blog"},
		"data west Pruning":                      {Clusters: []string{"west", "north"}},
		"shop east Retained":                     {Kind: func(kind schema.GroupKind) bool { return kind.Kind == "Namespace" }},
		"shop east Retained, data east Retained": {Names: []string{"shop", "data"}, Clusters: []string{"east"}},
	} {
		var got []string
		for _, c := range found(t, filter) {
			got = append(got, fmt.Sprintf("%s %s %s", c.Key.Name, c.Cluster, c.State))
		}
		if strings.Join(got, ", ") != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestListingSaysWhatGoesAlong(t *testing.T) {
	for name, want := range map[string]string{"shop": "EVERYTHING in the namespace", "data": "loses its data", "web": "ConfigMap settings", "ledger": "Secret key"} {
		if notes := found(t, Filter{Names: []string{name}})[0].Notes; !strings.Contains(strings.Join(notes, "\n"), want) {
			t.Errorf("%s: got %q, want %q", name, notes, want)
		}
	}
}
