package intern

import (
	"fmt"
	"math/rand"
	"reflect"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	utiljson "k8s.io/apimachinery/pkg/util/json"
)

// anyJSON draws from few keys and values, so that many results nearly agree.
func anyJSON(random *rand.Rand, depth int) any {
	leaves := []any{nil, true, false, "", "1", int64(1), int64(0), 1.0, map[string]any{}, []any{}}
	switch kind := random.Intn(3); {
	case depth == 0 || kind == 0:
		return leaves[random.Intn(len(leaves))]
	case kind == 1:
		return []any{anyJSON(random, depth-1), anyJSON(random, depth-1)}
	}
	return map[string]any{fmt.Sprint(random.Intn(2)): anyJSON(random, depth-1), "x": anyJSON(random, depth-1)}
}

func TestAPoolChangesNoValue(t *testing.T) {
	var pool Pool
	var want, got []any
	for random := rand.New(rand.NewSource(1)); len(got) < 3000; {
		value := anyJSON(random, 3)
		want = append(want, runtime.DeepCopyJSONValue(value))
		got = append(got, pool.Share(value))
	}
	if !reflect.DeepEqual(want, got) {
		t.Error(cmp.Diff(want, got))
	}
}

func TestAPoolDecodesAsKubernetesDoes(t *testing.T) {
	var pool Pool
	for random, i := rand.New(rand.NewSource(1)), 0; i < 3000; i++ {
		encoded, _ := utiljson.Marshal([]any{anyJSON(random, 2), 0.5, int64(1<<62 + 1)})
		var want any
		if err := utiljson.Unmarshal(encoded, &want); err != nil {
			t.Fatal(err)
		}
		if got, err := pool.Decode(encoded); err != nil || !reflect.DeepEqual(want, got) {
			t.Fatalf("%s gave %v, %v", encoded, got, err)
		}
	}
	if _, err := pool.Decode([]byte("[1")); err == nil {
		t.Error("a value that is cut short was decoded")
	}
}

func TestAPoolSharesUntilItIsFull(t *testing.T) {
	var pool Pool
	status := func(name string) uintptr {
		shared := pool.Share(map[string]any{"name": name, "status": map[string]any{"ready": []any{int64(2)}}})
		return reflect.ValueOf(shared.(map[string]any)["status"]).Pointer()
	}
	first := status("a")
	if status("b") != first {
		t.Error("two equal maps are not one")
	}
	large := []any{strings.Repeat("x", poolBytes)}
	pool.Share(large)
	if status("c"); len(pool.known) != 3 {
		t.Errorf("a pool that was full holds %d values, want those of the last object", len(pool.known))
	}
}

func TestListsShareOnlyEqualOnesAndSurviveAppends(t *testing.T) {
	var lists Lists[string]
	first := lists.Share(append(make([]string, 0, 10), "a", "b"))
	second, other := lists.Share([]string{"a", "b"}), lists.Share([]string{"b", "a"})
	if &first[0] != &second[0] || other[0] != "b" {
		t.Errorf("got %v, %v and %v", first, second, other)
	}
	if one, two := append(first, "c"), append(second, "d"); one[2] != "c" || two[2] != "d" {
		t.Errorf("appending gave %v and %v", one, two)
	}
}

func TestSharedReusesOnlyEqualValues(t *testing.T) {
	parse := func(text string) *unstructured.Unstructured {
		obj := &unstructured.Unstructured{}
		if err := utiljson.Unmarshal([]byte(text), &obj.Object); err != nil {
			t.Fatal(err)
		}
		return obj
	}
	const known = `{"a": {"b": {"c": [1, {"d": null}]}, "n": 1}, "e": [{"f": {"g": 1}}]}`
	for name, c := range map[string]struct {
		fresh  string
		shared bool
	}{
		"a neighbour differs": {`{"a": {"b": {"c": [1, {"d": null}]}, "n": 2}}`, true},
		"a key is missing":    {`{"a": {"b": {"c": [1, {}]}}}`, false},
		"another key is null": {`{"a": {"b": {"c": [1, {"x": null}]}}}`, false},
		"a list is shorter":   {`{"a": {"b": {"c": [1]}}}`, false},
		"a list is longer":    {`{"a": {"b": {"c": [1, {"d": null}, 2]}}}`, false},
		"a type differs":      {`{"a": {"b": {"c": {"d": 1}}}, "e": "text"}`, false},
	} {
		t.Run(name, func(t *testing.T) {
			before := parse(known)
			fresh := Shared(parse(c.fresh), before)
			if diff := cmp.Diff(parse(c.fresh), fresh) + cmp.Diff(parse(known), before); diff != "" {
				t.Errorf("a value changed:\n%s", diff)
			}
			address := func(obj *unstructured.Unstructured) uintptr {
				value, _, _ := unstructured.NestedFieldNoCopy(obj.Object, "a", "b")
				return reflect.ValueOf(value).Pointer()
			}
			if shared := address(fresh) == address(before); shared != c.shared {
				t.Errorf("shared = %t, want %t", shared, c.shared)
			}
		})
	}
}
