package plan

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/yaml"

	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
	flotillav1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/flotilla/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	policyv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/policy/v1alpha1"
	reviewv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/review/v1alpha1"
	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/kinds/interpreter"
)

// on returns a state with one Work, for the cluster "m".
func on(t *testing.T, manifest string, edits ...func(*workv1alpha1.Work)) State {
	t.Helper()
	content := &unstructured.Unstructured{}
	if err := yaml.Unmarshal([]byte(manifest), &content.Object); err != nil {
		t.Fatal(err)
	}
	content.SetName("x")
	work := &workv1alpha1.Work{ObjectMeta: metav1.ObjectMeta{Namespace: clusterv1alpha1.ExecutionNamespacePrefix + "m", Annotations: map[string]string{}}}
	work.Spec.Workload.Manifests = []workv1alpha1.Manifest{{RawExtension: runtime.RawExtension{Object: content}}}
	work.Status.ManifestStatuses = []workv1alpha1.ManifestStatus{{}}
	for _, edit := range edits {
		edit(work)
	}
	return State{Works: []*workv1alpha1.Work{work}}
}

func held(work *workv1alpha1.Work)        { work.Annotations[flotillav1alpha1.HeldAnnotation] = "suspended" }
func unreported(work *workv1alpha1.Work)  { work.Status = workv1alpha1.WorkStatus{} }
func terminating(work *workv1alpha1.Work) { work.DeletionTimestamp = &metav1.Time{} }

func overridden(policy string) func(*workv1alpha1.Work) {
	return func(work *workv1alpha1.Work) {
		work.Annotations[policyv1alpha1.AppliedClusterOverridesAnnotation] = `[{"policyName":"` + policy + `"}]`
	}
}

var asked = Question{Manifests: true, MayReadOverride: func(_, name string) bool { return name != "closed" }}

func TestActions(t *testing.T) {
	const one, two = `{data: {k: one}}`, `{data: {k: two}}`
	for name, tc := range map[string]struct {
		outcome Outcome
		lost    bool
		want    reviewv1alpha1.PlanSummary
	}{
		"new":             {outcome: Outcome{After: on(t, one)}, want: reviewv1alpha1.PlanSummary{Create: 1}},
		"edited":          {outcome: Outcome{Before: on(t, one), After: on(t, two)}, want: reviewv1alpha1.PlanSummary{Update: 1}},
		"only marked":     {outcome: Outcome{Before: on(t, one), After: on(t, `{data: {k: one}, metadata: {labels: {flotilla.dev/hub: a}}}`)}},
		"removed":         {outcome: Outcome{Before: on(t, one)}, want: reviewv1alpha1.PlanSummary{Delete: 1}},
		"awaited":         {outcome: Outcome{Before: on(t, one), After: on(t, one, terminating)}, want: reviewv1alpha1.PlanSummary{Delete: 1}},
		"going anyway":    {outcome: Outcome{Before: on(t, one, terminating)}},
		"preserved":       {outcome: Outcome{Before: on(t, one), Removals: map[string]Removal{"m": {Preserve: true}}}, want: reviewv1alpha1.PlanSummary{Release: 1}},
		"lost":            {outcome: Outcome{Before: on(t, one)}, lost: true, want: reviewv1alpha1.PlanSummary{Lose: 1}},
		"newly held":      {outcome: Outcome{Before: on(t, one), After: on(t, two, held)}, want: reviewv1alpha1.PlanSummary{Hold: 1}},
		"still held":      {outcome: Outcome{Before: on(t, one, held), After: on(t, one, held)}},
		"held back":       {outcome: Outcome{Before: on(t, one, held), After: on(t, one, held), Written: "v1"}, want: reviewv1alpha1.PlanSummary{Hold: 1}},
		"resumed":         {outcome: Outcome{Before: on(t, one, held), After: on(t, one)}, want: reviewv1alpha1.PlanSummary{Update: 1}},
		"held from birth": {outcome: Outcome{Before: on(t, one, held, unreported), After: on(t, one)}, want: reviewv1alpha1.PlanSummary{Create: 1}},
		"idle override":   {outcome: Outcome{Before: on(t, one), After: on(t, one, overridden("open"))}},
		"right guess":     {outcome: Outcome{Before: on(t, one, overridden("closed")), After: on(t, one, overridden("open"))}, want: reviewv1alpha1.PlanSummary{Update: 1}},
	} {
		q := asked
		if tc.lost {
			q.Lost = sets.New("m")
		}
		var got reviewv1alpha1.PlanSummary
		if finding := Describe(&tc.outcome, nil, q); finding != nil {
			finding.Add(&got)
		}
		if diff := cmp.Diff(tc.want, got); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

func TestOrder(t *testing.T) {
	one, two := on(t, `{data: {k: one}}`), on(t, `{data: {k: two}}`)
	atOnce := &Outcome{Before: one, After: one}
	if got := Describe(atOnce, atOnce, asked); got != nil {
		t.Errorf("with the same result: %+v", got)
	}
	if got := Describe(atOnce, &Outcome{Before: one, After: one, Removals: map[string]Removal{"m": {}}}, asked); got == nil || got.Summary.AtRisk != 1 {
		t.Errorf("with a copy that goes and comes back: %+v", got)
	}
	if got := Describe(atOnce, &Outcome{Before: one, After: two}, asked); got == nil || got.Summary.AtRisk != 0 || got.Caveats[0].Reason != reviewv1alpha1.CaveatOrder {
		t.Errorf("with another result: %+v", got)
	}
}

func TestNothingConfidentialIsShown(t *testing.T) {
	secret := object.Key{Kind: "Secret", Name: "x"}
	edited := Outcome{
		Key: secret, Rules: interpreter.BuiltIn,
		Before: on(t, `{kind: Secret, data: {same: HUSH, changed: HUSH1}, metadata: {annotations: {original: HUSH}}}`),
		After:  on(t, `{kind: Secret, data: {same: HUSH, changed: HUSH2}, stringData: {k: HUSH}, stray: [HUSH], metadata: {labels: {a: b}}}`),
	}
	for name, outcome := range map[string]Outcome{
		"a Secret":              edited,
		"a script's error":      {Key: secret, Rules: interpreter.Layered(nil), Problem: "HUSH"},
		"someone else's policy": {Before: on(t, `{data: {k: one}}`), After: on(t, `{data: {k: HUSH}}`, overridden("closed"))},
	} {
		finding := Describe(&outcome, nil, asked)
		if text, err := json.Marshal(finding); err != nil || finding == nil || strings.Contains(string(text), "HUSH") {
			t.Errorf("%s: %s, %v", name, text, err)
		}
	}
	want := map[string]any{"same": "***", "changed": "*** (after)"}
	if diff := cmp.Diff(want, Describe(&edited, nil, asked).Copies[0].After["data"]); diff != "" {
		t.Errorf("the masked data (-want +got):\n%s", diff)
	}
}
