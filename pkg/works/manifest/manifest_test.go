package manifest

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"
)

// parse reads the fields of a YAML flow mapping.
func parse(t *testing.T, fields string) *unstructured.Unstructured {
	t.Helper()
	obj := &unstructured.Unstructured{}
	if err := yaml.Unmarshal([]byte("{"+fields+"}"), &obj.Object); err != nil {
		t.Fatal(err)
	}
	return obj
}

func wantEqual(t *testing.T, want, got any) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestWithout(t *testing.T) {
	const input = `spec: {a: 1, items: [{a: 1, b: 2}, {b: 3}, text]}`
	for path, want := range map[string]string{
		"spec.a":         `spec: {items: [{a: 1, b: 2}, {b: 3}, text]}`,
		"spec.items.*.b": `spec: {a: 1, items: [{a: 1}, {}, text]}`,
		"spec.items.b":   input,
		"spec.items.*":   input,
		"spec.a.deeper":  input,
		"absent.a":       input,
	} {
		t.Run(path, func(t *testing.T) {
			obj := parse(t, input)
			got := Without(obj, strings.Split(path, "."))
			wantEqual(t, parse(t, want), got)
			wantEqual(t, parse(t, input), obj)
			wantEqual(t, want == input, got == obj)
		})
	}
}

func TestWithHash(t *testing.T) {
	const input = `metadata: {annotations: {a: b}}, data: {k: v}`
	obj := parse(t, input)
	hashed := must(WithHash(obj))
	wantEqual(t, parse(t, input), obj)
	wantEqual(t, "b", Annotation(hashed, "a"))
	// Copies on members carry this value: if it changes, an upgrade rewrites them all.
	wantEqual(t, "67b1ee27978a0e6d8a2341a3888d1fce", Hash(hashed))
	if other := must(WithHash(parse(t, `metadata: {annotations: {a: b}}, data: {k: w}`))); Hash(other) == Hash(hashed) {
		t.Error("different manifests share a hash")
	}
}

func TestCovers(t *testing.T) {
	for _, test := range []struct {
		name, apiVersion, desired, observed string
		want                                bool
	}{
		{"defaults added", "v1", `a: 1, l: [{b: 1}]`, `a: 1, c: 2, l: [{b: 1, d: 2}]`, true},
		{"value changed", "v1", `a: 1`, `a: 2`, false},
		{"false removed", "v1", `a: false`, ``, false},
		{"type changed", "v1", `a: {}`, `a: text`, false},
		{"scalar became a map", "v1", `a: text`, `a: {}`, false},
		{"empty values omitted", "v1", `a: {}, b: [], c: null`, ``, true},
		{"sidecar injected", "apps/v1", `containers: [{name: a}]`, `containers: [{name: proxy}, {name: a}]`, true},
		{"container replaced", "apps/v1", `containers: [{name: a}]`, `containers: [{name: proxy}]`, false},
		{"duplicate lost", "apps/v1", `env: [{name: a}, {name: a}]`, `env: [{name: a}]`, false},
		{"unknown schema gains an item", "example.com/v1", `env: [{name: a}]`, `env: [{name: a}, {name: b}]`, false},
		{"subject added", "rbac.authorization.k8s.io/v1", `subjects: [{name: a}]`, `subjects: [{name: a}, {name: b}]`, false},
		{"arguments reordered", "v1", `args: [a, b]`, `args: [b, a]`, false},
		{"selector filtered", "v1", `selector: {a: b}`, `selector: {a: b, c: d}`, false},
	} {
		t.Run(test.name, func(t *testing.T) {
			head := "apiVersion: " + test.apiVersion + ", "
			wantEqual(t, test.want, Covers(parse(t, head+test.observed), parse(t, head+test.desired)))
		})
	}
}

func TestFingerprintSeesOnlyWhatAnApplyCouldChange(t *testing.T) {
	desired := parse(t, `metadata: {labels: {ours: a}}, spec: {a: 1}`)
	before := must(Fingerprint(parse(t, `metadata: {uid: u, labels: {ours: a}}, spec: {a: 2}`), desired))
	for observed, same := range map[string]bool{
		`metadata: {uid: u, resourceVersion: "9", labels: {ours: a, theirs: b}}, spec: {a: 2}, status: {b: 1}`: true,
		`metadata: {uid: u, labels: {ours: b}}, spec: {a: 2}`:                                                  false,
		`metadata: {uid: u, labels: {ours: a}}, spec: {a: 3}`:                                                  false,
		`metadata: {uid: v, labels: {ours: a}}, spec: {a: 2}`:                                                  false,
	} {
		if got := must(Fingerprint(parse(t, observed), desired)) == before; got != same {
			t.Errorf("%s: same fingerprint is %t, want %t", observed, got, same)
		}
	}
}

func TestTakeOver(t *testing.T) {
	const (
		ours    = `labels: {karmada.io/managed: "true"}, annotations: {flotilla.dev/applied-hash: h}, `
		applied = `{manager: flotilla, operation: Apply, apiVersion: v1, fieldsType: FieldsV1, fieldsV1: `
	)
	for _, test := range []struct{ name, metadata, want string }{
		{
			name: "adoption leaves the member its own metadata, and status",
			metadata: `annotations: {resourcetemplate.karmada.io/managed-labels: old}, managedFields: [
				{manager: kubectl, operation: Update, fieldsV1: {"f:data": {"f:a": {}}, "f:status": {"f:b": {}},
					"f:metadata": {"f:finalizers": {}, "f:labels": {"f:old": {}, "f:set": {}, "f:theirs": {}}}}},
				{manager: helm, operation: Apply, fieldsV1: {"f:data": {"f:b": {}}}},
				{manager: kube-controller-manager, operation: Update, fieldsV1: {"f:data": {"f:c": {}}}},
				{manager: scaler, operation: Update, subresource: scale, fieldsV1: {"f:data": {"f:d": {}}}}]`,
			want: applied + `{"f:data": {"f:a": {}, "f:b": {}}, "f:metadata": {"f:labels": {"f:old": {}, "f:set": {}}}}},
				{manager: kubectl, operation: Update, fieldsV1: {"f:status": {"f:b": {}},
					"f:metadata": {"f:finalizers": {}, "f:labels": {"f:theirs": {}}}}},
				{manager: kube-controller-manager, operation: Update, fieldsV1: {"f:data": {"f:c": {}}}},
				{manager: scaler, operation: Update, subresource: scale, fieldsV1: {"f:data": {"f:d": {}}}}`,
		},
		{
			name: "a copy takes only the agent's own update",
			metadata: ours + `managedFields: [` + applied + `{"f:data": {"f:a": {}}}},
				{manager: flotilla, operation: Update, fieldsV1: {"f:data": {"f:b": {}}}},
				{manager: kubectl, operation: Update, fieldsV1: {"f:data": {"f:c": {}}}}]`,
			want: applied + `{"f:data": {"f:a": {}, "f:b": {}}}}, {manager: kubectl, operation: Update, fieldsV1: {"f:data": {"f:c": {}}}}`,
		},
		{
			name: "nothing to move",
			metadata: ours + `managedFields: [` + applied + `{"f:data": {"f:a": {}}}},
				{manager: kubectl, operation: Update, fieldsV1: {"f:data": {"f:c": {}}}}]`,
		},
	} {
		t.Run(test.name, func(t *testing.T) {
			observed := parse(t, `metadata: {resourceVersion: "7", `+test.metadata+`}`)
			if !Adopting(observed) {
				observed = Trim(observed)
			}
			patch := must(TakeOver(parse(t, `apiVersion: v1, metadata: {labels: {set: a}}`), observed))
			if test.want == "" {
				wantEqual(t, "", string(patch))
				return
			}
			var got map[string]any
			if err := json.Unmarshal(patch, &got); err != nil {
				t.Fatal(err)
			}
			wantEqual(t, parse(t, `metadata: {resourceVersion: "7", managedFields: [`+test.want+`]}`).Object, got)
		})
	}
}

func TestReplacement(t *testing.T) {
	desired := parse(t, `metadata: {labels: {set: new}}, spec: {env: [a, a]}`)
	observed := parse(t, `spec: {other: 1}, status: {a: 1}, metadata: {uid: u, resourceVersion: "7", finalizers: [f], generation: 2,
		labels: {set: old, dropped: a, theirs: a, flotilla.dev/preserved: "true"},
		annotations: {theirs: a, resourcetemplate.karmada.io/managed-labels: "dropped,set"}}`)
	wantEqual(t, parse(t, `spec: {env: [a, a]}, status: {a: 1}, metadata: {uid: u, resourceVersion: "7", finalizers: [f],
		labels: {set: new, theirs: a}, annotations: {theirs: a, resourcetemplate.karmada.io/managed-labels: "dropped,set"}}`),
		Replacement(desired, observed))
}

func TestPlacedBy(t *testing.T) {
	for metadata, want := range map[string]bool{
		`labels: {karmada.io/managed: "true", flotilla.dev/hub: h}, annotations: {resourcetemplate.karmada.io/uid: u}`: true,
		`labels: {karmada.io/managed: "true", flotilla.dev/hub: h}, annotations: {resourcetemplate.karmada.io/uid: v}`: false,
		`labels: {karmada.io/managed: "true", flotilla.dev/hub: i}, annotations: {resourcetemplate.karmada.io/uid: u}`: false,
		`labels: {karmada.io/managed: "true"}, annotations: {resourcetemplate.karmada.io/uid: u}`:                      false,
		`labels: {flotilla.dev/hub: h}, annotations: {resourcetemplate.karmada.io/uid: u}`:                             false,
	} {
		if got := PlacedBy(parse(t, "metadata: {"+metadata+"}"), "h", "u"); got != want {
			t.Errorf("%s: got %t", metadata, got)
		}
	}
}

func TestSchemaErrorsAreRecognized(t *testing.T) {
	const head = "failed to create typed patch object (default/a; apps/v1, Kind=Deployment): "
	for _, test := range []struct {
		message    string
		unknown    [][]string
		duplicates bool
	}{
		{message: head + ".spec.a: field not declared in schema", unknown: [][]string{{"spec", "a"}}},
		{
			message: head + `errors:
  .ports[port=80,name="a]. \"b"].x: field not declared in schema
  .ports[1].x: field not declared in schema
  .env: duplicate entries for key [name="A"]`,
			unknown: [][]string{{"ports", "*", "x"}}, duplicates: true,
		},
		{message: "a webhook says: .a: field not declared in schema\nduplicate entries for key"},
	} {
		wantEqual(t, test.unknown, UnknownFields(errors.New(test.message)))
		wantEqual(t, test.duplicates, HasDuplicateKeys(errors.New(test.message)))
	}
}

func TestRedact(t *testing.T) {
	secret := parse(t, `apiVersion: v1, kind: Secret, data: {a: aHVudGVyMg==, b: ZQ==}, stringData: {c: "two\nlines"}`)
	for message, want := range map[string]string{
		"denied: aHVudGVyMg== is hunter2": "denied: [redacted] is [redacted]",
		`the value "e" is refused`:        "the value [redacted] is refused",
		`bad "two\nlines"`:                `bad "[redacted]"`,
	} {
		wantEqual(t, want, Redact(message, nil, secret))
	}
	wantEqual(t, "plain text", Redact("plain text", parse(t, `apiVersion: v1, kind: ConfigMap, data: {a: plain}`)))
}
