package remote

import (
	"errors"
	"strings"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"

	"github.com/flotilla-federation/flotilla/pkg/apis/object"
)

func TestCopiesNeverGoBackInTime(t *testing.T) {
	for _, test := range []struct {
		events, current string
		ahead           bool
	}{
		{"returned:10", "10", true},
		{"returned:10 watched:9", "10", true},
		{"returned:10 deleted:9", "10", true},
		{"returned:10 watched:10", "10", false},
		{"watched:10 returned:10", "10", false},
		{"watched:11 returned:10", "11", false},
		{"watched:10 deleted:11 returned:10", "", false},
		{"returned:10 missed:", "", false},
		// A member that was restored from a backup.
		{"watched:10 watched:5", "5", false},
		{"returned:10 broken: watched:5", "5", false},
		{"returned:10 broken: returned:5", "5", true},
		{"watched:10 broken: returned:10", "10", false},
	} {
		var copies Copies
		key := object.Key{Name: "a"}
		for event := range strings.FieldsSeq(test.events) {
			what, version, _ := strings.Cut(event, ":")
			obj := &unstructured.Unstructured{}
			obj.SetName(key.Name)
			obj.SetResourceVersion(version)
			switch what {
			case "returned":
				copies.Returned(obj, time.Unix(1, 0))
			case "broken":
				copies.rewind()
			case "missed":
				copies.Missed(key)
			default:
				copies.delivered(obj, what == "deleted")
			}
		}
		got, current := copies.Get(key), ""
		if got.Current != nil {
			current = got.Current.GetResourceVersion()
		}
		if ahead := !got.AheadSince.IsZero(); current != test.current || ahead != test.ahead {
			t.Errorf("%s: got version %q and ahead %t, want %q and %t", test.events, current, ahead, test.current, test.ahead)
		}
	}
}

func TestAFailedDiscoveryIsNotAnAbsentKind(t *testing.T) {
	known := catalog{failed: &discovery.ErrGroupDiscoveryFailed{Groups: map[schema.GroupVersion]error{
		{Group: "down", Version: "v1"}: errors.New("stale"),
	}}}
	for kind, absent := range map[schema.GroupVersionKind]bool{
		{Group: "down", Kind: "A"}:                false,
		{Group: "down", Version: "v1", Kind: "A"}: false,
		{Group: "down", Version: "v2", Kind: "A"}: true,
		{Group: "other", Kind: "A"}:               true,
	} {
		if _, err := known.find(kind); err == nil || errors.Is(err, ErrNotServed) != absent {
			t.Errorf("%s: got %v, want absent to be %t", kind, err, absent)
		}
	}
}

func TestAServerThatIsNotReadyProvesNoAbsence(t *testing.T) {
	listed := Resource{Kind: "A"}
	known := catalog{unready: errors.New("not ready"), versions: map[schema.GroupKind][]Resource{listed.GroupKind(): {listed}}}
	if got, err := known.find(schema.GroupVersionKind{Kind: "A"}); err != nil || got != listed {
		t.Errorf("a kind that it lists: got %v, %v", got, err)
	}
	for _, version := range []string{"", "v1"} {
		if _, err := known.find(schema.GroupVersionKind{Version: version, Kind: "B"}); !errors.Is(err, known.unready) {
			t.Errorf("a kind that it does not list, in version %q: got %v", version, err)
		}
	}
}

func TestOnlyTheAPIsOwnNotFoundNamesAnObject(t *testing.T) {
	pods := schema.GroupResource{Resource: "pods"}
	if got := missing(apierrors.NewNotFound(pods, "a")).Name; got != "a" {
		t.Errorf("the API's 404 names %q", got)
	}
	if got := missing(apierrors.NewGenericServerResponse(404, "GET", pods, "a", "404 page not found", 0, true)).Name; got != "" {
		t.Errorf("a proxy's 404 names %q", got)
	}
}
