package protoclient

import (
	"math/rand"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/api/apitesting/fuzzer"
	metafuzzer "k8s.io/apimachinery/pkg/apis/meta/fuzzer"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer/protobuf"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/client-go/kubernetes/scheme"
)

// Hashes of templates are stored and are on members, so a difference would rewrite copies at an upgrade.
func TestProtobufGivesWhatJSONDoes(t *testing.T) {
	binary := protobuf.NewSerializer(scheme.Scheme, scheme.Scheme)
	ours := decoder{binary, func([]metav1.ManagedFieldsEntry) bool { return true }}
	compared := 0
	for kind := range scheme.Scheme.AllKnownTypes() {
		typed, err := scheme.Scheme.New(kind)
		if _, isObject := typed.(metav1.Object); err != nil || !isObject {
			continue
		}
		fuzzer.FuzzerFor(metafuzzer.Funcs, rand.NewSource(1), scheme.Codecs).NilChance(0.3).Fill(typed)
		typed.GetObjectKind().SetGroupVersionKind(kind)
		data, err := runtime.Encode(binary, typed)
		if err != nil {
			t.Fatalf("%s: %v", kind, err)
		}
		stored, err := runtime.Decode(binary, data)
		if err != nil {
			t.Fatalf("%s: %v", kind, err)
		}
		text, err := json.Marshal(stored)
		if err != nil {
			// The filler makes values that no server would store, such as an IntOrString that is neither.
			continue
		}
		want := &unstructured.Unstructured{}
		if err := want.UnmarshalJSON(text); err != nil {
			t.Fatalf("%s: %v", kind, err)
		}
		got, err := runtime.Decode(ours, data)
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Errorf("%s: %v (-JSON +protobuf):\n%s", kind, err, diff)
		}
		compared++
	}
	if compared < 100 {
		t.Errorf("compared only %d kinds", compared)
	}
}
