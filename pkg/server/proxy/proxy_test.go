package proxy

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/apiserver/pkg/endpoints/request"
)

func TestAPathCannotLeaveItsMember(t *testing.T) {
	for path, want := range map[string]string{
		"clusters/east/proxy":                   "/",
		"clusters/east/proxy/api/v1/":           "/api/v1/",
		"clusters/east/proxy/a..b/%252e%252e":   "/a..b/%2e%2e",
		"clusters/east/proxy/../../west/proxy":  "BadRequest",
		"clusters/east/proxy/%2e%2E/x":          "BadRequest",
		"clusters/east/proxy/..;/x":             "BadRequest",
		"clusters/east/proxy/..%5Cx":            "BadRequest",
		"clusters/east/proxy/api%2Fv1":          "BadRequest",
		"namespaces/shop/clusters/east/proxy/x": "NotFound",
		"watch/clusters/east/proxy/x":           "NotFound",
	} {
		target, err := url.ParseRequestURI("/apis/cluster.karmada.io/v1alpha1/" + path)
		if err != nil {
			t.Fatal(err)
		}
		got, err := memberPath(target, "east")
		if got += string(apierrors.ReasonForError(err)); got != want {
			t.Errorf("%s: got %q, want %q", path, got, want)
		}
	}
}

func TestACallerKeepsItsNameAndOwnGroups(t *testing.T) {
	of := func(name string, groups ...string) (caller, error) {
		return callerOf(request.WithUser(t.Context(), &user.DefaultInfo{Name: name, Groups: groups}))
	}
	if got, err := of("ann", "b", user.AllAuthenticated, "a", "b"); err != nil || got.key() != (caller{"ann", []string{"a", "b"}}).key() {
		t.Errorf("got %v, %v", got, err)
	}
	for _, names := range [][]string{{""}, {"admin "}, {"ann", " system:masters"}} {
		if _, err := of(names[0], names[1:]...); !apierrors.IsForbidden(err) {
			t.Errorf("%q: got %v, want a refusal", names, err)
		}
	}
}

func TestRulesNameEachCallerAndNoOneElse(t *testing.T) {
	callers := []caller{{name: "ann"}, {"system:serviceaccount:shop:robot", []string{"system:serviceaccounts"}}, {"ann", []string{"a", "b"}}}
	var got []string
	for _, rule := range rulesFor(callers) {
		got = append(got, fmt.Sprint(rule.Resources, rule.ResourceNames))
	}
	want := []string{
		"[users] [ann]", "[users] [system:serviceaccount:shop:robot]", "[serviceaccounts] [robot]", "[groups] [system:serviceaccounts]",
		"[users] [ann]", "[groups] [a b]",
	}
	if diff := cmp.Diff(want, got) + cmp.Diff(callers, callersOf(rulesFor(callers)), cmp.AllowUnexported(caller{})); diff != "" {
		t.Error(diff)
	}
}

func TestTheOldestCallersAreDroppedAtTheLimit(t *testing.T) {
	var callers []caller
	for i := range maxCallers + 2 {
		callers = withCaller(callers, caller{name: fmt.Sprint(i)})
	}
	if callers = withCaller(callers, caller{name: "7"}); len(callers) != maxCallers || callers[0].name != "2" {
		t.Errorf("got %d callers, starting with %s", len(callers), callers[0].name)
	}
	if callers = withCaller(callers, caller{name: strings.Repeat("x", maxNameBytes)}); len(callers) != 1 {
		t.Errorf("got %d callers beside one who fills the role", len(callers)-1)
	}
}

func TestAnswersAreMergedAndMissingClustersNamed(t *testing.T) {
	pod := answer{body: []byte(`{"apiVersion":"v1","kind":"Pod","metadata":{"name":"a"}}`)}
	pods := answer{body: []byte(`{"apiVersion":"v1","kind":"PodList","metadata":{"resourceVersion":"7"},"items":[{"metadata":{"name":"a"}}]}`)}
	absent, down, garbled := answer{err: apierrors.NewNotFound(schema.GroupResource{Resource: "pods"}, "a")}, answer{err: errors.New("down")}, answer{body: []byte("<")}
	marked := func(cluster string) string {
		return `{"apiVersion":"v1","kind":"Pod","metadata":{"annotations":{"flotilla.dev/cluster":"` + cluster + `"},"name":"a"}}`
	}
	for _, tc := range []struct {
		answers  []answer
		list     bool
		want     string
		warnings int
	}{
		{[]answer{pods, down, pods, absent, garbled}, true, `{"apiVersion":"v1","items":[` + marked("c0") + "," + marked("c2") + `],"kind":"PodList"}`, 2},
		{[]answer{absent, pod}, false, marked("c1"), 0},
		{[]answer{pod, pod}, false, "a is in several clusters (c0, c1); name one, or list with a field selector", 0},
		{[]answer{absent, absent}, false, `pods "a" not found`, 0},
		{[]answer{absent, down}, false, "down", 1},
	} {
		for i := range tc.answers {
			tc.answers[i].cluster = fmt.Sprint("c", i)
		}
		merged, warnings, err := merge(tc.answers, tc.list)
		got, _ := json.Marshal(merged)
		if err != nil {
			got = []byte(err.Error())
		}
		if string(got) != tc.want || len(warnings) != tc.warnings {
			t.Errorf("got %s with %q, want %s with %d warnings", got, warnings, tc.want, tc.warnings)
		}
	}
}
