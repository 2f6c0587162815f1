package app

import (
	"errors"
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utilerrors "k8s.io/apimachinery/pkg/util/errors"
)

func TestErrorsOfSeveralClustersAreClassified(t *testing.T) {
	lacking := func(names ...string) reply[int] {
		var errs []error
		for _, name := range names {
			errs = append(errs, apierrors.NewNotFound(schema.GroupResource{Resource: "pods"}, name))
		}
		return reply[int]{reached: true, err: utilerrors.NewAggregate(errs)}
	}
	fine, refusing, down := reply[int]{reached: true}, reply[int]{reached: true, err: errors.New("no")}, reply[int]{err: errors.New("down")}
	unknown := reply[int]{err: apierrors.NewNotFound(schema.GroupResource{Resource: "clusters"}, "x")}
	for _, tc := range []struct {
		replies []reply[int]
		want    string
	}{
		{[]reply[int]{fine, lacking("a")}, `[] []`},
		{[]reply[int]{lacking("a", "b"), lacking("b")}, `[] [pods "b" not found]`},
		{[]reply[int]{lacking("a"), down, refusing}, `[c1: down c2: no] [pods "a" not found]`},
		{[]reply[int]{refusing, refusing}, `[] [no]`},
		{[]reply[int]{fine, unknown}, `[c1: clusters "x" not found] []`},
	} {
		for i := range tc.replies {
			tc.replies[i].cluster = fmt.Sprint("c", i)
		}
		if got := fmt.Sprint(classifyErrors(tc.replies)); got != tc.want {
			t.Errorf("got %s, want %s", got, tc.want)
		}
	}
}

func TestJoinUsage(t *testing.T) {
	got := joinUsage([]reply[string]{
		{cluster: "down"},
		{cluster: "east", value: "NAMESPACE   NAME   CPU(cores)   \nshop        web    1m           \n"},
		{cluster: "west", value: "NAMESPACE   NAME   CPU(cores)\nshop   db   2m\n        2m\n"},
	})
	want := [][]string{{"NAMESPACE", "NAME", "CLUSTER", "CPU(cores)"}, {"shop", "web", "east", "1m"}, {"shop", "db", "west", "2m"}, {"", "", "west", "2m"}}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}
