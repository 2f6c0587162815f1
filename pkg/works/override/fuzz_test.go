package override

import (
	"encoding/json"
	"errors"
	"reflect"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	kjson "k8s.io/apimachinery/pkg/util/json"

	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	policyv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/policy/v1alpha1"
)

var (
	operators = []policyv1alpha1.Operator{policyv1alpha1.OperatorAdd, policyv1alpha1.OperatorRemove, policyv1alpha1.OperatorReplace}
	// wellFormedImage is the grammar of references, written without regard to how parseImage cuts one up.
	wellFormedImage = regexp.MustCompile(`^(?:(localhost|[a-z0-9-]+(?:\.[a-z0-9-]+)+(?::\d+)?|[a-z0-9-]+:\d+)/)?` +
		`([a-z0-9_-]+(?:/[a-z0-9._-]+)*)(?::(\w[\w.-]{0,127}))?(?:@(sha256:[0-9a-f]{32,}))?$`)
)

func FuzzImage(f *testing.F) {
	digest := "sha256:" + strings.Repeat("ab", 32)
	for _, reference := range []string{"nginx", "acme/web:v1", "localhost/a", "r.example:5000/a/b:v3@" + digest, "a@" + digest, "", ":@/", "a:"} {
		f.Add(reference, "v2", uint8(2))
		f.Add(reference, digest, uint8(0))
	}
	f.Fuzz(func(t *testing.T, reference, value string, choice uint8) {
		parsed := parseImage(reference)
		if parts := wellFormedImage.FindStringSubmatch(reference); parts != nil {
			if want := (image{parts[1], parts[2], parts[3], parts[4]}); parsed != want || parsed.String() != reference {
				t.Fatalf("%q is read as %#v, want %#v", reference, parsed, want)
			}
		}
		// Only the separator before an empty tag or digest may be lost.
		if bare := strings.NewReplacer(":", "", "@", ""); bare.Replace(parsed.String()) != bare.Replace(reference) {
			t.Fatalf("%q comes back as %q", reference, parsed)
		}
		o := policyv1alpha1.ImageOverrider{Operator: operators[choice%3], Value: value}
		o.Component = policyv1alpha1.ImageRegistry
		registry := parsed.with(o)
		o.Component = policyv1alpha1.ImageRepository
		repository := parsed.with(o)
		o.Component = policyv1alpha1.ImageTag
		tag := parsed.with(o)
		if registry != (image{registry.registry, parsed.repository, parsed.tag, parsed.digest}) ||
			repository != (image{parsed.registry, repository.repository, parsed.tag, parsed.digest}) ||
			tag != (image{parsed.registry, parsed.repository, tag.tag, tag.digest}) {
			t.Fatalf("%s %q changes more than one component of %q: %q, %q, %q", o.Operator, value, reference, registry, repository, tag)
		}
		if tag != parsed && (tag.tag != "" && tag.digest != "" || tag.tag+tag.digest != "" && !IsTagOrDigest(tag.tag+tag.digest)) {
			t.Fatalf("%s %q gives %q the version of %q", o.Operator, value, reference, tag)
		}
		for _, changed := range []image{registry, repository, tag} {
			if len(changed.String()) > len(reference)+len(value)+1 {
				t.Fatalf("%q grows to %q", reference, changed)
			}
		}
	})
}

func FuzzPointer(f *testing.F) {
	const document = `{"a":[1,{"b/c":null,"~":[]}],"":{"":2},"metadata":{"labels":{"x":"y"}}}`
	for _, path := range []string{"", "/", "//", "/a/0", "/a/-", "/a/2", "/a/01", "/a/1/b~1c", "/a/1/~0/0", "/a/~", "a", "/kind", "/metadata", "/metadata/labels/x"} {
		for choice := range operators {
			f.Add(document, path, `{"name":"other"}`, uint8(choice))
		}
	}
	f.Fuzz(func(t *testing.T, text, path, raw string, choice uint8) {
		var before, value any
		if kjson.Unmarshal([]byte(text), &before) != nil || kjson.Unmarshal([]byte(raw), &value) != nil {
			return
		}
		operator, original := operators[choice%3], runtime.DeepCopyJSONValue(before)
		checkIdentity(t, before, policyv1alpha1.PlaintextOverrider{Operator: operator, Path: path, Value: apiextensionsv1.JSON{Raw: []byte(raw)}})
		old, missing := get(before, path)
		after, err := patch(before, operator, path, value)
		if !reflect.DeepEqual(before, original) {
			t.Fatalf("%s %q changed its input", operator, path)
		}
		if CheckPointer(path) != nil && err == nil || operator != policyv1alpha1.OperatorAdd && path != "" && (missing == nil) != (err == nil) {
			t.Fatalf("%s %q: %v, but reading it: %v", operator, path, err, missing)
		}
		if err != nil || path == "" || strings.HasSuffix(path, "/-") {
			return
		}
		if got, err := get(after, path); operator != policyv1alpha1.OperatorRemove && (err != nil || !reflect.DeepEqual(got, value)) {
			t.Fatalf("after %s, %q holds %v (%v), want %v", operator, path, got, err, value)
		}
		// Every operation has an inverse, so it touched nothing else.
		parent, _ := get(before, path[:strings.LastIndex(path, "/")])
		_, inList := parent.([]any)
		inverse := policyv1alpha1.OperatorReplace
		if operator == policyv1alpha1.OperatorRemove {
			inverse = policyv1alpha1.OperatorAdd
		} else if operator == policyv1alpha1.OperatorAdd && (inList || missing != nil) {
			inverse = policyv1alpha1.OperatorRemove
		}
		if undone, err := patch(after, inverse, path, old); err != nil || !reflect.DeepEqual(undone, before) {
			t.Fatalf("%s and then %s of %q gives %v (%v), want %v", operator, inverse, path, undone, err, before)
		}
	})
}

// checkIdentity fails if an override turns one object into another.
func checkIdentity(t *testing.T, content any, o policyv1alpha1.PlaintextOverrider) {
	t.Helper()
	manifest := &unstructured.Unstructured{Object: map[string]any{"apiVersion": "v1", "kind": "ConfigMap", "a": content}}
	manifest.SetNamespace("own")
	manifest.SetName("settings")
	policy := &Policy{Spec: policyv1alpha1.OverrideSpec{Overriders: policyv1alpha1.Overriders{Plaintext: []policyv1alpha1.PlaintextOverrider{o}}}}
	result, _, err := Apply(manifest, []*Policy{policy}, Target{Cluster: &clusterv1alpha1.Cluster{}})
	if err == nil && object.KeyOf(result) != object.KeyOf(manifest) {
		t.Fatalf("%s %q turns it into %s", o.Operator, o.Path, object.KeyOf(result))
	}
}

func FuzzDocument(f *testing.F) {
	for _, text := range []string{`{"a":{"b":12345678901234567890}}`, "a: {b: 1}\n---\n", "a: &x [1, two]\nb: *x\n", "a: &x [*x]", "a: 1\n---\nb: 2", "[[[[a b c]]]]", ""} {
		f.Add(text, "/a", `"<on>"`)
		f.Add(text, "/0", `{"k":[1.5,null]}`)
	}
	f.Fuzz(func(t *testing.T, text, path, raw string) {
		if !utf8.ValidString(text + " " + path + " " + raw) {
			// They all come out of JSON.
			return
		}
		const budget = 1 << 16
		patches := []policyv1alpha1.DocumentPatch{{Operator: policyv1alpha1.OperatorAdd, SubPath: path, Value: apiextensionsv1.JSON{Raw: []byte(raw)}}}
		// An escape takes at most ten bytes for one.
		most := 10 * (budget + len(text) + len(path))
		if out, err := patchJSON(text, patches, new(allowance(budget)), nil); err == nil {
			if !json.Valid([]byte(out)) || len(out) > most {
				t.Fatalf("JSON %q becomes %q", text, out)
			}
			if again, err := patchJSON(out, nil, new(allowance(maxText)), nil); err != nil || again != out {
				t.Fatalf("JSON %q is read back as %q (%v)", out, again, err)
			}
		}
		if out, err := patchYAML(text, patches, new(allowance(budget)), nil); err == nil {
			if _, err := onlyDocument(out, new(allowance(maxText))); err != nil || len(out) > most {
				t.Fatalf("YAML %q becomes %q (%v)", text, out, err)
			}
		}
	})
}

func TestSmallInputsCannotCostMuch(t *testing.T) {
	remove := []policyv1alpha1.DocumentPatch{{Operator: policyv1alpha1.OperatorRemove, SubPath: "/z"}}
	nested := strings.Repeat("{a: ", 2000) + "[" + strings.Repeat("x,", 20000) + "]" + strings.Repeat("}", 2000)
	for name, c := range map[string]struct {
		text  string
		times int
	}{
		"aliases of a long string": {"z: &s " + strings.Repeat("x", 200_000) + "\nb: [" + strings.Repeat("*s,", 50_000) + "]", 1},
		"an alias in its anchor":   {"z: &s [*s]", 1},
		"deep indentation":         {"z: 1\nb: " + nested, 1},
		"one text, many times":     {"z: 1\nb: " + strings.Repeat("x", 1<<20), 20},
	} {
		again := policyv1alpha1.DocumentPatch{Operator: policyv1alpha1.OperatorAdd, SubPath: "/z", Value: apiextensionsv1.JSON{Raw: []byte("1")}}
		policy := &Policy{}
		for range c.times {
			field := policyv1alpha1.FieldOverrider{FieldPath: "/text", YAML: append(remove[:1:1], again)}
			policy.Spec.OverrideRules = append(policy.Spec.OverrideRules,
				policyv1alpha1.OverrideRule{Overriders: policyv1alpha1.Overriders{FieldOverrider: []policyv1alpha1.FieldOverrider{field}}})
		}
		manifest := &unstructured.Unstructured{Object: map[string]any{"text": c.text}}
		if _, _, err := Apply(manifest, []*Policy{policy}, Target{Cluster: &clusterv1alpha1.Cluster{}}); !errors.Is(err, errTooMuchText) {
			t.Errorf("%s: got %v, want %v", name, err, errTooMuchText)
		}
	}
}
