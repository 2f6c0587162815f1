package override

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/yaml"

	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	policyv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/policy/v1alpha1"
)

const podContainers = "/spec/template/spec/containers"

const (
	digest = "sha256:0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"
	web    = `{apiVersion: apps/v1, kind: Deployment, metadata: {name: web, namespace: shop, labels: {a: "1"}},
  spec: {replicas: 2, template: {spec: {initContainers: [{name: init, image: init}],
    containers: [{name: app, image: "app:v1", args: [-v, -x, -v]}, {name: side, image: side}]}}}}`
	secret = `{apiVersion: v1, kind: Secret, metadata: {name: s, namespace: shop}, stringData: {
  json: '{"z": 12345678901234567890, "url": "a?b&c", "password": "hunter2"}', yaml: "# note\n---\nz: 1\na: [hunter2]\n",
  broken: "{hunter2: [", two: "a: hunter2\n---\nb: 2\n"}}`
	job = `{apiVersion: batch/v1, kind: Job, metadata: {name: j, namespace: shop}, spec: {completions: 4}}`
)

var east = Target{Cluster: &clusterv1alpha1.Cluster{ObjectMeta: metav1.ObjectMeta{Name: "east"}}, Divided: true}

func manifestOf(t *testing.T, text string) *unstructured.Unstructured {
	t.Helper()
	obj := &unstructured.Unstructured{}
	if err := yaml.Unmarshal([]byte(text), &obj.Object); err != nil {
		t.Fatal(err)
	}
	return obj
}

func policyOf(t *testing.T, namespace, name, spec string) *Policy {
	t.Helper()
	policy := &Policy{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}}
	if err := yaml.UnmarshalStrict([]byte(spec), &policy.Spec); err != nil {
		t.Fatal(err)
	}
	return policy
}

func TestImage(t *testing.T) {
	for _, tc := range []struct{ image, component, operator, value, want string }{
		{"reg.example/shop/api:v3@" + digest, "Registry", "replace", "mirror.example:5000", "mirror.example:5000/shop/api:v3@" + digest},
		{"acme/web", "Registry", "replace", "mirror.example:5000", "mirror.example:5000/acme/web"},
		{"web.app:1", "Registry", "add", "r.io", "r.io/web.app:1"},
		{"localhost/web", "Registry", "remove", "ignored", "web"},
		{"r:5000/web", "Repository", "add", "-arm", "r:5000/web-arm"},
		{"r.io/a/b@" + digest, "Repository", "replace", "c", "r.io/c@" + digest},
		{"web:v1@" + digest, "Tag", "replace", "v2", "web:v2"},
		{"web:v1@" + digest, "Tag", "add", "-debug", "web:v1-debug"},
		{"web:v1@" + digest, "Tag", "remove", "", "web"},
		{"web:v1@" + digest, "Tag", "replace", "not a tag", "web:v1@" + digest},
		{"web:v1", "Tag", "replace", digest, "web@" + digest},
		{"web@" + digest, "Tag", "add", "-debug", "web@" + digest},
	} {
		o := policyv1alpha1.ImageOverrider{Component: policyv1alpha1.ImageComponent(tc.component), Operator: policyv1alpha1.Operator(tc.operator), Value: tc.value}
		if got := parseImage(tc.image).with(o).String(); got != tc.want {
			t.Errorf("%s %s of %s = %s, want %s", tc.operator, tc.component, tc.image, got, tc.want)
		}
	}
}

func TestApply(t *testing.T) {
	const app = podContainers + "/0"
	for _, tc := range []struct{ name, manifest, overriders, path, want, failure string }{
		{"images of regular containers", web, `imageOverrider: [{component: Tag, operator: replace, value: v2}]`, "/spec/template/spec",
			`{initContainers: [{name: init, image: init}], containers: [{name: app, image: "app:v2", args: [-v, -x, -v]}, {name: side, image: "side:v2"}]}`, ""},
		{"predicate", web, `imageOverrider: [{predicate: {path: /spec/template/spec/initContainers/0/image}, component: Tag, operator: add, value: v2}]`,
			"/spec/template/spec/initContainers/0/image", `"init:v2"`, ""},
		{"predicate at no string", web, `imageOverrider: [{predicate: {path: /spec}, component: Tag, operator: remove}]`, "", "", `"/spec": it is not a string`},
		{"command is created", web, `commandOverrider: [{containerName: app, operator: add, value: [run]}]`, app + "/command", `[run]`, ""},
		{"args lose every equal item", web, `argsOverrider: [{containerName: app, operator: remove, value: [-v]}]`, app + "/args", `[-x]`, ""},
		{"no such container", web, `argsOverrider: [{containerName: init, operator: add, value: [-q]}]`, "", web, ""},
		{"labels", web, `labelsOverrider: [{operator: add, value: {b: "2", c: "3"}}, {operator: replace, value: {a: x, d: x}}, {operator: remove, value: {c: z, e: z}}]`,
			labelsPath, `{a: x, b: "2"}`, ""},
		{"a literal key", web, `annotationsOverrider: [{operator: add, value: {example.com/team: red}}]`, annotationsPath, `{example.com/team: red}`, ""},
		{"a missing parent", web, `plaintext: [{path: /spec/strategy/type, operator: add, value: Recreate}]`, "", "",
			`OverridePolicy shop/o, spec.overriders.plaintext[0]: add "/spec/strategy/type": /spec/strategy does not exist`},
		{"plaintext comes last", web, `plaintext: [{path: /metadata/labels/x~1y~0, operator: replace, value: late}], labelsOverrider: [{operator: add, value: {x/y~: early}}]`,
			labelsPath, `{a: "1", x/y~: late}`, ""},
		{"lists", web, `plaintext: [{path: ` + app + `/args/-, operator: add, value: end}, {path: ` + app + `/args/0, operator: add, value: start},
			{path: ` + app + `/args/1, operator: remove}, {path: ` + app + `/args/2, operator: replace, value: -w}]`, app + "/args", `[start, -x, -w, end]`, ""},
		{"whole numbers", web, `plaintext: [{path: /spec/replicas, operator: replace, value: 5}]`, "/spec/replicas", `5`, ""},
		{"past a list's end", web, `plaintext: [{path: ` + app + `/args/4, operator: add, value: a}]`, "", "", "from 0 to 3"},
		{"replacing nothing", web, `plaintext: [{path: /spec/paused, operator: replace, value: true}]`, "", "", "/spec/paused does not exist"},
		{"another name", web, `plaintext: [{path: /metadata, operator: replace, value: {name: other}}]`, "", "", "changes /metadata/name"},
		{"no object", web, `plaintext: [{path: "", operator: replace, value: 1}]`, "", "", "changes /apiVersion"},
		{"a number as a label", web, `plaintext: [{path: /metadata/labels/a, operator: replace, value: 1}]`, "", "", "other than strings"},
		{"a smaller share of a Job", job, `plaintext: [{path: /spec/completions, operator: replace, value: 3}]`, "", "", "could never complete"},
		{"JSON", secret, `fieldOverrider: [{fieldPath: /stringData/json, json: [{subPath: /replicas, operator: add, value: 5}, {subPath: /password, operator: remove}]}]`,
			"/stringData/json", `'{"replicas":5,"url":"a?b&c","z":12345678901234567890}'`, ""},
		{"YAML", secret, `fieldOverrider: [{fieldPath: /stringData/yaml, yaml: [{subPath: /a/0, operator: replace, value: b}]}]`, "/stringData/yaml", `"a:\n- b\nz: 1\n"`, ""},
		{"broken JSON", secret, `fieldOverrider: [{fieldPath: /stringData/broken, json: [{subPath: /a, operator: remove}]}]`, "", "", "valid JSON"},
		{"broken YAML", secret, `fieldOverrider: [{fieldPath: /stringData/broken, yaml: [{subPath: /a, operator: remove}]}]`, "", "", "valid YAML"},
		{"two documents", secret, `fieldOverrider: [{fieldPath: /stringData/two, yaml: [{subPath: /a, operator: remove}]}]`, "", "", "several YAML documents"},
		{"into a string", secret, `fieldOverrider: [{fieldPath: /stringData/json, json: [{subPath: /password/a, operator: add, value: hunter2}]}]`, "", "", "neither an object"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			manifest := manifestOf(t, tc.manifest)
			got, _, err := Apply(manifest, []*Policy{policyOf(t, "shop", "o", "overriders: {"+strings.ReplaceAll(tc.overriders, "\t", " ")+"}")}, east)
			if diff := cmp.Diff(manifestOf(t, tc.manifest), manifest); diff != "" {
				t.Errorf("the input changed: %s", diff)
			}
			if err != nil || tc.failure != "" {
				if err == nil || tc.failure == "" || !IsFailure(err.Error()) || !strings.Contains(err.Error(), tc.failure) || strings.Contains(err.Error(), "hunter2") {
					t.Fatalf("error %v, want %q", err, tc.failure)
				}
				return
			}
			value, err := get(got.Object, tc.path)
			if diff := cmp.Diff(manifestOf(t, "{value: "+tc.want+"}").Object["value"], value); diff != "" || err != nil {
				t.Error(diff, err)
			}
		})
	}
}

func TestNoRuleCopiesNothing(t *testing.T) {
	manifest := manifestOf(t, web)
	elsewhere := policyOf(t, "", "o", `overrideRules: [{targetCluster: {clusterNames: [west]}, overriders: {plaintext: [{path: /spec, operator: remove}]}}]`)
	if got, applied, err := Apply(manifest, []*Policy{elsewhere}, east); got != manifest || applied != nil || err != nil {
		t.Errorf("got %v, %v, %v", got, applied, err)
	}
}

func TestOrder(t *testing.T) {
	selecting := func(rest string) string {
		return `resourceSelectors: [{apiVersion: apps/v1, kind: Deployment, ` + rest + `}]`
	}
	want := []*Policy{
		policyOf(t, "", "z", `{}`), policyOf(t, "", "a", selecting(`name: web`)),
		policyOf(t, "shop", "w", selecting(``)), policyOf(t, "shop", "x", `{}`), policyOf(t, "shop", "y", selecting(``)),
		policyOf(t, "shop", "b", selecting(`labelSelector: {matchLabels: {a: "1"}}`)), policyOf(t, "shop", "a", selecting(`name: web`)),
	}
	all := append(slices.Clone(want),
		policyOf(t, "other", "n", `{}`), policyOf(t, "", "n", selecting(`namespace: other`)),
		policyOf(t, "shop", "l", selecting(`labelSelector: {matchLabels: {a: "2"}}`)),
		policyOf(t, "shop", "v", `resourceSelectors: [{apiVersion: apps/v2, kind: Deployment}]`))
	index, template := NewIndex(), manifestOf(t, web)
	for _, policy := range all {
		index.Set(types.NamespacedName{Namespace: policy.Namespace, Name: policy.Name}, policy)
	}
	for _, candidates := range [][]*Policy{all, index.Candidates(object.KeyOf(template))} {
		if diff := cmp.Diff(want, Select(template, candidates)); diff != "" {
			t.Error(diff)
		}
	}
	for _, policy := range all {
		index.Set(types.NamespacedName{Namespace: policy.Namespace, Name: policy.Name}, nil)
	}
	if left := index.Candidates(object.KeyOf(template)); len(left) > 0 {
		t.Errorf("the emptied index holds %v", left)
	}
}
