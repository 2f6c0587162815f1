package assumecache

import (
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/flotilla-federation/flotilla/pkg/apis/object"
)

func TestTheWatchAndAWriteMayArriveInEitherOrder(t *testing.T) {
	type step struct {
		uid     types.UID
		version string
		deleted bool
	}
	for name, test := range map[string]struct {
		steps []step
		want  string
	}{
		"a late event does not undo a write":         {[]step{{"a", "10", false}, {"a", "9", false}}, "10"},
		"a late answer does not undo a deletion":     {[]step{{"a", "9", false}, {"a", "11", true}, {"a", "10", false}}, ""},
		"nor when the object was never seen":         {[]step{{"a", "11", true}, {"a", "10", false}}, ""},
		"a late deletion spares the object's heir":   {[]step{{"b", "12", false}, {"a", "11", true}}, "12"},
		"versions that do not compare are all taken": {[]step{{"a", "y", false}, {"a", "x", false}}, "x"},
	} {
		t.Run(name, func(t *testing.T) {
			mirror, key, got := New[*metav1.ObjectMeta](), object.Key{Name: "web"}, ""
			for _, step := range test.steps {
				if obj := (&metav1.ObjectMeta{UID: step.uid, ResourceVersion: step.version}); step.deleted {
					mirror.Delete(key, obj)
				} else {
					mirror.Put(key, obj)
				}
			}
			if obj := mirror.Get(key); obj != nil {
				got = obj.ResourceVersion
			}
			if got != test.want {
				t.Errorf("holds version %q, want %q", got, test.want)
			}
		})
	}
}
