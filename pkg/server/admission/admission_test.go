package admission

import (
	"context"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/apiserver/pkg/warning"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

type warnings []string

func (w *warnings) AddWarning(_, text string) { *w = append(*w, text) }

func parse(t *testing.T, text string) *unstructured.Unstructured {
	t.Helper()
	obj := &unstructured.Unstructured{}
	if err := yaml.Unmarshal([]byte(text), &obj.Object); err != nil {
		t.Fatalf("%v in %s", err, text)
	}
	return obj
}

// startingHub returns a client that knows no kind yet, and so sends no request.
func startingHub(t *testing.T) client.Client {
	t.Helper()
	c, err := client.New(&rest.Config{Host: "127.0.0.1"}, client.Options{Mapper: meta.NewDefaultRESTMapper(nil)})
	if err != nil {
		t.Fatal(err)
	}
	return c
}

// write takes obj through both phases, as a create if old is nil. The hub serves every kind but Missing.
func write(t *testing.T, obj, old runtime.Object, subresource string) (warnings, error) {
	t.Helper()
	operation := admission.Create
	if old != nil {
		operation = admission.Update
	}
	a := admission.NewAttributesRecord(obj, old, obj.GetObjectKind().GroupVersionKind(), "", "", schema.GroupVersionResource{}, subresource, operation, nil, false,
		&user.DefaultInfo{Groups: []string{user.SystemPrivilegedGroup}})
	p := New(Hub{
		Served: func(_ context.Context, kind schema.GroupVersionKind) bool { return kind.Kind != "Missing" },
		Client: startingHub(t),
	})
	var said warnings
	ctx := warning.WithWarningRecorder(t.Context(), &said)
	if err := p.(admission.MutationInterface).Admit(ctx, a, nil); err != nil {
		t.Fatal(err)
	}
	err := p.(admission.ValidationInterface).Validate(ctx, a, nil)
	return said, err
}

func stored(t *testing.T, text string) *unstructured.Unstructured {
	t.Helper()
	obj := parse(t, text)
	if _, err := write(t, obj, nil, ""); err != nil {
		t.Fatal(err)
	}
	return obj
}

// expect checks the paths of the rejected fields, which are separated by spaces.
func expect(t *testing.T, err error, want string) {
	t.Helper()
	var paths []string
	if status, refused := err.(apierrors.APIStatus); refused {
		for _, cause := range status.Status().Details.Causes {
			paths = append(paths, cause.Field)
		}
	}
	if got := strings.Join(paths, " "); got != want || (err == nil) != (want == "") {
		t.Errorf("refused %q, want %q: %v", got, want, err)
	}
}

// expectWarnings checks that each warning holds its part of the text.
func expectWarnings(t *testing.T, got warnings, want ...string) {
	t.Helper()
	if !cmp.Equal([]string(got), want, cmp.Comparer(func(a, b string) bool { return strings.Contains(a, b) || strings.Contains(b, a) })) {
		t.Errorf("warned %q, want %q", got, want)
	}
}

func TestConflictResolutionAnnotation(t *testing.T) {
	const key = "work.karmada.io/conflict-resolution"
	typed := func(value string) runtime.Object {
		return &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Annotations: map[string]string{key: value}}}
	}
	for _, test := range []struct {
		obj, old runtime.Object
		want     []string
	}{
		{obj: &corev1.ConfigMap{}},
		{obj: typed("overwrite")},
		{obj: typed("Overwrite"), want: []string{`"Overwrite" is neither`}},
		{obj: typed("yes"), old: typed("abort"), want: []string{key}},
		{obj: typed("yes"), old: typed("yes")},
		{obj: parse(t, "{apiVersion: example.com/v1, kind: App, metadata: {annotations: {"+key+": x}}}"), want: []string{key}},
	} {
		said, err := write(t, test.obj, test.old, "")
		expect(t, err, "")
		expectWarnings(t, said, test.want...)
	}
}

func TestBindings(t *testing.T) {
	const web = "resource: {apiVersion: apps/v1, kind: Deployment, namespace: shop, name: web, uid: a}"
	binding := func(spec string) string {
		return "{apiVersion: work.karmada.io/v1alpha2, kind: ResourceBinding, metadata: {namespace: shop, name: web-deployment}, spec: {" + spec + "}}"
	}
	for spec, want := range map[string]string{
		web + ", clusters: [{name: m1, replicas: 1}, {name: m2}]":                      "",
		strings.Replace(web, "v1", "v2", 1):                                            "",
		"resource: {apiVersion: v1, kind: Secret, namespace: bank, name: key, uid: b}": "spec.resource.namespace spec.resource.apiVersion spec.resource.kind spec.resource.name spec.resource.uid",
		web + ", clusters: [{name: m1, replicas: -1}, {name: m1, completions: -1}]":    "spec.clusters[0].replicas spec.clusters[1].name spec.clusters[1].completions",
	} {
		_, err := write(t, parse(t, binding(spec)), stored(t, binding(web)), "")
		expect(t, err, want)
	}

	_, misnamed := write(t, parse(t, strings.Replace(binding(web), "web-deployment", "second", 1)), nil, "")
	expect(t, misnamed, "metadata.name")
	clusterWide := parse(t, "{apiVersion: work.karmada.io/v1alpha2, kind: ClusterResourceBinding, spec: {"+web+"}}")
	_, err := write(t, clusterWide, nil, "")
	expect(t, err, "spec.resource.namespace")
	_, err = write(t, clusterWide, clusterWide, "status")
	expect(t, err, "")
}

func TestRecordsAreCreatedWithoutManagedFields(t *testing.T) {
	for _, kind := range []string{"apiVersion: flotilla.dev/v1alpha1, kind: Withdrawal", "apiVersion: work.karmada.io/v1alpha2, kind: ClusterResourceBinding"} {
		if obj := stored(t, "{"+kind+", metadata: {name: a-node, managedFields: [{manager: hub}]}, spec: {resource: {apiVersion: v1, kind: Node, name: a}}}"); obj.GetManagedFields() != nil {
			t.Errorf("%s keeps its managedFields", obj.GetKind())
		}
	}
}
