package dependency

import (
	"errors"
	"maps"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"

	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
	policyv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/policy/v1alpha1"
	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
	workv1alpha2 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha2"
	"github.com/flotilla-federation/flotilla/pkg/kinds/interpreter"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/binding"
)

func TestWhatAnOverrideNamesGoesWhereThatCopyIs(t *testing.T) {
	index, web := NewIndex(), newBinding("web")
	needing("plain")(web)
	web.Spec.Clusters = []workv1alpha2.TargetCluster{{Name: "a"}, {Name: "b"}, {Name: "c"}}
	bindings := map[string]*binding.Binding{"plain": newBinding("plain"), "renamed": newBinding("renamed")}

	// The steps follow each other.
	for _, step := range []struct {
		name string
		// uses is what the copy on a cluster names, if it has an override.
		uses          map[string]string
		held, rolling sets.Set[string]
		want          string
	}{
		{name: "no override"},
		{name: "one cluster's", uses: map[string]string{"a": "renamed", "b": "plain"}, want: "web:a"},
		{name: "two", uses: map[string]string{"a": "renamed", "b": "renamed"}, want: "web:a,b"},
		{name: "a restart, before any Work is rendered", held: sets.New("a", "b", "c"), want: "web:a,b"},
		{name: "a script that fails", uses: map[string]string{"a": "renamed", "b": "failure"}, want: "web:a,b"},
		{name: "an override that goes while its pods run", uses: map[string]string{"a": "renamed"}, rolling: sets.New("b"), want: "web:a,b"},
		{name: "a single cluster they are replaced", uses: map[string]string{"a": "renamed"}, want: "web:a"},
		{name: "the last override goes"},
	} {
		state := State{Binding: web, Held: maps.Clone(step.held), Rolling: func() sets.Set[string] { return step.rolling }}
		state.Dependencies = func(manifest *unstructured.Unstructured) ([]interpreter.Dependency, error) {
			if manifest.Object["uses"] == "failure" {
				return nil, errors.New("failure")
			}
			return []interpreter.Dependency{{APIVersion: "apps/v1", Kind: "Deployment", Name: manifest.Object["uses"].(string)}}, nil
		}
		for cluster, name := range step.uses {
			work := &workv1alpha1.Work{}
			work.Namespace = clusterv1alpha1.ExecutionNamespacePrefix + cluster
			work.Annotations = map[string]string{policyv1alpha1.AppliedOverridesAnnotation: "[]"}
			work.Spec.Workload.Manifests = make([]workv1alpha1.Manifest, 1)
			work.Spec.Workload.Manifests[0].Object = &unstructured.Unstructured{Object: map[string]any{"uses": name}}
			state.Works = append(state.Works, work)
		}
		index.Update(keyOf("web"), state)
		for name, want := range map[string]string{"plain": "web:a,b,c", "renamed": step.want} {
			b := bindings[name].DeepCopy()
			index.Require(Target{Key: keyOf(name), Binding: b}).Apply(b)
			index.Update(keyOf(name), State{Binding: b})
			if bindings[name] = b; describe(b) != want {
				t.Errorf("%s: %s is required by %q, want %q", step.name, name, describe(b), want)
			}
		}
	}
}
