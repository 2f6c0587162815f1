package customkind

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/yaml"
	sigsyaml "sigs.k8s.io/yaml"

	configv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/config/v1alpha1"
	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
	workv1alpha2 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha2"
	"github.com/flotilla-federation/flotilla/pkg/kinds/interpreter"
)

var (
	widget     = schema.GroupVersionKind{Group: "example.com", Version: "v1", Kind: "Widget"}
	job        = schema.GroupVersionKind{Group: "batch", Version: "v1", Kind: "Job"}
	deployment = schema.GroupVersionKind{Group: "apps", Version: "v1", Kind: "Deployment"}
	noon       = time.Date(2030, 1, 1, 12, 0, 0, 0, time.UTC)
)

// parse reads the inside of a YAML flow mapping.
func parse[T any](body string) (parsed T) {
	if err := yaml.Unmarshal([]byte("{"+body+"}"), &parsed); err != nil {
		panic(err)
	}
	return parsed
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// object returns an object at generation 2.
func object(kind schema.GroupVersionKind, body string) *unstructured.Unstructured {
	obj := &unstructured.Unstructured{Object: parse[map[string]any](body)}
	obj.SetGroupVersionKind(kind)
	obj.SetName("x")
	obj.SetGeneration(2)
	return obj
}

// expect compares got, as JSON, with the inside of a YAML flow mapping.
func expect(t *testing.T, want string, got any) {
	t.Helper()
	if diff := cmp.Diff(string(must(sigsyaml.Marshal(parse[map[string]any](want)))), string(must(sigsyaml.Marshal(got)))); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func expectError(t *testing.T, want string, err error) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want an error with %q", err, want)
	}
}

func crd(kind schema.GroupVersionKind, version string) *apiextensionsv1.CustomResourceDefinition {
	return new(parse[apiextensionsv1.CustomResourceDefinition](fmt.Sprintf(
		`metadata: {name: crd, generation: 1}, spec: {group: %s, versions: [{name: %s, %s}]}, status: {acceptedNames: {kind: %s}}`,
		kind.Group, kind.Version, version, kind.Kind)))
}

// customize takes pairs of a field and its script.
func customize(name string, kind schema.GroupVersionKind, scripts ...string) *configv1alpha1.ResourceInterpreterCustomization {
	var fields []string
	for i := 0; i < len(scripts); i += 2 {
		fields = append(fields, fmt.Sprintf("%s: {luaScript: %q}", scripts[i], scripts[i+1]))
	}
	return new(parse[configv1alpha1.ResourceInterpreterCustomization](fmt.Sprintf(
		`metadata: {name: %s}, spec: {target: {apiVersion: %s, kind: %s}, customizations: {%s}}`,
		name, kind.GroupVersion(), kind.Kind, strings.Join(fields, ", "))))
}

// rulesOf returns the rules of a kind with a CRD, unless version is empty, and with scripts.
func rulesOf(kind schema.GroupVersionKind, version string, scripts ...string) interpreter.Rules {
	r := NewRegistry()
	if version != "" {
		r.SetDefinition(crd(kind, version), false)
	}
	r.SetCustomization(customize("mine", kind, scripts...), false)
	return r.Rules(kind)
}

// fleetOf reflects copies of the template's generation 2 as m1, m2 and so on. An empty one has not reported.
func fleetOf(rules interpreter.Rules, kind schema.GroupVersionKind, copies ...string) interpreter.Fleet {
	fleet := interpreter.Fleet{Now: noon}
	for i, body := range copies {
		member := interpreter.Member{Cluster: fmt.Sprint("m", i+1), Applied: body != ""}
		if body != "" {
			observed := object(kind, body)
			observed.SetAnnotations(map[string]string{workv1alpha1.TemplateGenerationAnnotation: "2"})
			status, health, err := rules.Reflect(observed)
			member.Status, member.Health = must(status, err), health
		}
		fleet.Members = append(fleet.Members, member)
	}
	return fleet
}

// aggregated returns the template's new status, having checked that a later call would leave it so.
func aggregated(t *testing.T, rules interpreter.Rules, template *unstructured.Unstructured, fleet interpreter.Fleet) any {
	t.Helper()
	status, changed, err := rules.Aggregate(template, fleet)
	if err != nil {
		t.Fatal(err)
	}
	if changed {
		template.Object["status"] = status
	}
	fleet.Now = fleet.Now.Add(time.Hour)
	if again, changed, err := rules.Aggregate(template, fleet); changed || err != nil {
		t.Errorf("a second call gave %v, %v after %v", again, err, status)
	}
	return template.Object["status"]
}

const (
	scalable = `subresources: {status: {}, scale: {specReplicasPath: .spec.size, statusReplicasPath: .status.size}}`
	countTwo = `function GetReplicas(o) return 2, {resourceRequest = {cpu = 0.5}, nodeClaim = {}} end`
)

func TestRulesFollowTheirSources(t *testing.T) {
	r, template := NewRegistry(), object(widget, `spec: {size: 6}`)
	var changes int
	cancel := r.Subscribe(func(kind schema.GroupKind) {
		if changes++; kind != widget.GroupKind() {
			t.Errorf("%s changed", kind)
		}
	})
	step := func(wantChanges int, wantReplicas int32) {
		t.Helper()
		if got := must(r.Rules(widget).WorkloadOf(template)).Replicas; changes != wantChanges || got != wantReplicas {
			t.Errorf("got %d changes and %d replicas, want %d and %d", changes, got, wantChanges, wantReplicas)
		}
	}
	if r.Rules(deployment) != interpreter.BuiltIn {
		t.Error("a kind that nothing customizes has other rules than the built-in ones")
	}
	_, err := r.Rules(widget).WorkloadOf(template)
	expectError(t, "not yet seen the CRD", err)

	r.SetDefinition(crd(widget, scalable), false)
	step(1, 6)
	mine := customize("mine", widget, "replicaResource", countTwo)
	r.SetCustomization(mine, false)
	step(2, 2)
	r.SetDefinition(crd(widget, scalable), false)
	r.SetCustomization(mine.DeepCopy(), false)
	step(2, 2)
	cancel()
	r.SetCustomization(mine, true)
	step(2, 6)
}

func TestAnAggregatedAPINeedsNoCRD(t *testing.T) {
	r, service := NewRegistry(), object(APIServiceKind, `spec: {service: {name: backend}}`)
	service.SetName("v1.example.com")
	r.Rules(widget)
	if r.SetAPIService(service, false); r.Rules(widget) != interpreter.BuiltIn {
		t.Error("the kind still waits for a CRD")
	}
}

func TestReplicasWithoutARevisionAreNeverMultiplied(t *testing.T) {
	rules, manifest := rulesOf(widget, "served: true", "replicaResource", countTwo), object(widget, ``)
	expect(t, `resourceRequest: {cpu: 500m}`, must(rules.WorkloadOf(manifest)).Requirements)
	must(rules.Revise(manifest, workv1alpha2.TargetCluster{Replicas: 2}))
	_, err := rules.Revise(manifest, workv1alpha2.TargetCluster{Replicas: 1})
	expectError(t, "replicaRevision", err)
}

func TestAScriptedJobIsStillAJob(t *testing.T) {
	rules := rulesOf(job, "", "replicaResource", countTwo,
		"replicaRevision", `function ReviseReplica(o, n) o.spec.parallelism = n * 10 return o end`,
		"statusReflection", `function ReflectStatus(o) return {mine = true} end`)
	template := object(job, `spec: {parallelism: 4, completions: 8}`)
	if workload := must(rules.WorkloadOf(template)); workload.Replicas != 2 || *workload.Job.Completions != 8 {
		t.Errorf("got %+v", workload)
	}
	revised := must(rules.Revise(template, workv1alpha2.TargetCluster{Replicas: 1, Completions: new(int32(3))}))
	expect(t, `parallelism: 10, completions: 3`, revised.Object["spec"])
	item := fleetOf(rules, job, `status: {succeeded: 3, conditions: [{type: Complete, status: "True"}]}`).Members[0].Status
	if got := interpreter.ProgressOf(job.GroupKind(), item); got != (interpreter.Progress{Succeeded: 3, Finished: true}) {
		t.Errorf("got %+v from %s", got, item.Raw)
	}
}

func TestRetainCannotUnmarkACopy(t *testing.T) {
	rules := rulesOf(deployment, "", "retention", `function Retain(d, o) o.metadata.name = "y" return o end`)
	desired := object(deployment, `metadata: {labels: {karmada.io/managed: "true"}}`)
	observed := object(deployment, `metadata: {uid: u, resourceVersion: "5", labels: {own: x}}, spec: {paused: true}, status: {replicas: 1}`)
	expect(t, `apiVersion: apps/v1, kind: Deployment, spec: {paused: true},
		metadata: {name: x, generation: 2, labels: {karmada.io/managed: "true", own: x}}`, must(rules.Retain(desired, observed)).Object)
}

func TestScriptedAggregation(t *testing.T) {
	rules := rulesOf(deployment, "", "statusAggregation", `function AggregateStatus(o, items)
		o.status = {replicas = 0, readyReplicas = 0, unknown = 1}
		for _, item in ipairs(items or {}) do
			if item.applied and item.health == "Unhealthy" then o.status.replicas = o.status.replicas + item.status.replicas end
		end
		return o end`)
	fleet := fleetOf(rules, deployment, `status: {replicas: 2}`, ``, `status: {replicas: 3}`)
	expect(t, `replicas: 5`, aggregated(t, rules, object(deployment, ``), fleet))
	expect(t, ``, aggregated(t, rules, object(deployment, `status: {replicas: 5}`), interpreter.Fleet{}))

	const restless = `function AggregateStatus(o) o.status = {n = (o.status and o.status.n or 0) + 1} return o end`
	_, _, err := rulesOf(widget, scalable, "statusAggregation", restless).Aggregate(object(widget, ``), fleet)
	expectError(t, "never settles", err)
	if got := aggregated(t, rulesOf(widget, "served: true", "statusAggregation", restless), object(widget, ``), fleet); got != nil {
		t.Errorf("a kind with no status subresource got the status %v", got)
	}
}

func TestDependenciesAreMerged(t *testing.T) {
	r := NewRegistry()
	const needs = `function GetDependencies(o) return {{apiVersion = "v1", kind = "Secret", name = "both"}, {apiVersion = "v1", kind = "Secret", %s}} end`
	r.SetCustomization(customize("b", job, "dependencyInterpretation", fmt.Sprintf(needs, `name = "b"`)), false)
	r.SetCustomization(customize("a", job, "dependencyInterpretation", fmt.Sprintf(needs, `labelSelector = {matchLabels = {k = "a"}}`)), false)
	expect(t, `all: [{apiVersion: v1, kind: Secret, name: both}, {apiVersion: v1, kind: Secret, labelSelector: {matchLabels: {k: a}}},
		{apiVersion: v1, kind: Secret, name: b}]`, map[string]any{"all": must(r.Rules(job).Dependencies(object(job, ``)))})
}

func TestBadResultsNameTheirScript(t *testing.T) {
	for _, tc := range []struct{ field, function, result, want string }{
		{"replicaResource", getReplicas, `1.5`, "1.5 is not a number of replicas"},
		{"replicaResource", getReplicas, `-1`, "-1 is not a number of replicas"},
		{"replicaResource", getReplicas, `1, {resourceRequest = {cpu = "lots"}}`, `"lots" is not a quantity`},
		{"componentResource", getComponents, `{{name = "a"}, {name = "a"}}`, "component 2 needs a name of its own"},
		{"replicaRevision", reviseReplica, `o.spec`, "it must be the whole object"},
		{"statusReflection", reflectStatus, `"fine"`, "a status must be a table"},
		{"healthInterpretation", interpretHealth, `nil`, "it must be true or false"},
		{"dependencyInterpretation", getDependencies, `{{kind = "Secret"}}`, "dependency 1 needs"},
	} {
		rules, obj := rulesOf(job, "", tc.field, fmt.Sprintf("function %s(o) return %s end", tc.function, tc.result)), object(job, `spec: {}`)
		_, workload := rules.WorkloadOf(obj)
		_, revise := rules.Revise(obj, workv1alpha2.TargetCluster{})
		_, _, reflect := rules.Reflect(obj)
		_, dependencies := rules.Dependencies(obj)
		expectError(t, "customization mine: the result of "+tc.function+": "+tc.want, errors.Join(workload, revise, reflect, dependencies))
	}
}
