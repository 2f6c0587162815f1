package apiserver

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/flotilla-federation/flotilla/pkg/kube/intern"
)

func TestTheBulkApartGivesTheSameObject(t *testing.T) {
	pool := &intern.Pool{}
	codec := bulkCodec{sharingCodec{unstructured.UnstructuredJSONScheme, pool}, pool}
	var got, want []runtime.Object
	for _, content := range []string{
		`"spec": {"replicas": 1}`,
		`"spec": {}, "status": {}`,
		`"status": {"count": 9007199254740993, "share": 0.5, "text": "<\u00e9>"}`,
		`"spec": {"replicas": 1, "clusters": [{"name": "a"}]}, "status": {"items": [{"status": {"ready": null}}]}`,
		`"spec": {"replicas": 1, "clusters": [{"name": "b"}]}, "status": {"items": [{"status": {"ready": null}}]}`,
		`"spec": {"replicas": 1}, "status": {"items": []}`,
		`"spec": {"clusters": []}, "status": {"items": []}`,
	} {
		stored := []byte(`{"apiVersion": "a/v1", "kind": "A", "metadata": {"name": "a", "generation": 2}, ` + content + "}")
		for _, into := range []runtime.Object{nil, &unstructured.Unstructured{}} {
			whole, err := runtime.Decode(unstructured.UnstructuredJSONScheme, stored)
			if err != nil {
				t.Fatal(err)
			}
			obj, _, err := codec.Decode(stored, nil, into)
			if err != nil {
				t.Fatal(err)
			}
			got, want = append(got, obj), append(want, whole)
		}
	}
	// They are compared last, since a later object could have changed what it shares with an earlier one.
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestARequestMayChangeItsBulk(t *testing.T) {
	codec := bulkCodec{unstructured.UnstructuredJSONScheme, &intern.Pool{}}
	for range 2 {
		obj := &unstructured.Unstructured{}
		if err := runtime.DecodeInto(codec, []byte(`{"apiVersion": "a/v1", "kind": "A", "metadata": {}, "status": {"a": {"b": "stored"}}}`), obj); err != nil {
			t.Fatal(err)
		}
		if text, _, _ := unstructured.NestedString(obj.Object, "status", "a", "b"); text != "stored" {
			t.Errorf("got %q", text)
		}
		if err := unstructured.SetNestedField(obj.Object, "changed", "status", "a", "b"); err != nil {
			t.Fatal(err)
		}
	}
}
