package apiserver

import (
	"reflect"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/flotilla-federation/flotilla/pkg/kube/intern"
)

func TestSharingLeavesToEachObjectWhatIsStillChanged(t *testing.T) {
	codec := sharingCodec{unstructured.UnstructuredJSONScheme, &intern.Pool{}}
	decode := func(into runtime.Object) *unstructured.Unstructured {
		t.Helper()
		obj, _, err := codec.Decode([]byte(`{"apiVersion": "a/v1", "kind": "A", "metadata": {"name": "a", "labels": {"b": "c"}}, "spec": {"d": 1}}`), nil, into)
		if err != nil {
			t.Fatal(err)
		}
		return obj.(*unstructured.Unstructured)
	}
	first, watched, requested := decode(nil), decode(nil), decode(&unstructured.Unstructured{})
	for name, c := range map[string]struct {
		obj    *unstructured.Unstructured
		path   []string
		shared bool
	}{
		"a watched spec":     {watched, []string{"spec"}, true},
		"watched labels":     {watched, []string{"metadata", "labels"}, true},
		"watched metadata":   {watched, []string{"metadata"}, false},
		"a request's spec":   {requested, []string{"spec"}, false},
		"a request's labels": {requested, []string{"metadata", "labels"}, false},
	} {
		address := func(obj *unstructured.Unstructured) uintptr {
			value, _, _ := unstructured.NestedFieldNoCopy(obj.Object, c.path...)
			return reflect.ValueOf(value).Pointer()
		}
		if shared := address(c.obj) == address(first); shared != c.shared {
			t.Errorf("%s: shared = %t, want %t", name, shared, c.shared)
		}
	}
}
