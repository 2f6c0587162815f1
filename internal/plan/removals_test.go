package plan

import (
	"fmt"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/flotilla-federation/flotilla/internal/binding"
	"github.com/flotilla-federation/flotilla/internal/deletion"
	"github.com/flotilla-federation/flotilla/internal/object"
	flotillav1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/flotilla/v1alpha1"
	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
	workv1alpha2 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha2"
)

const (
	claim     = `{apiVersion: v1, kind: PersistentVolumeClaim}`
	namespace = `{apiVersion: v1, kind: Namespace}`
	guarded   = `{apiVersion: apps/v1, kind: Deployment, metadata: {labels: {resourcetemplate.karmada.io/deletion-protected: Always}}}`
)

func bound(work *workv1alpha1.Work) {
	work.Status.ManifestStatuses[0].Status = &runtime.RawExtension{Raw: []byte(`{"phase":"Bound"}`)}
}

func awaited(work *workv1alpha1.Work) {
	terminating(work)
	work.Annotations[flotillav1alpha1.WithdrawalAnnotation] = "token"
}

func retained(reason string) func(*workv1alpha1.Work) {
	return func(work *workv1alpha1.Work) {
		awaited(work)
		work.Status.Withdrawn, work.Status.Retained = "token", reason
	}
}

// leaving returns the outcome of a copy that is withdrawn for a cause.
func leaving(before State, cause workv1alpha1.WithdrawalCause) *Outcome {
	return &Outcome{
		Key: object.KeyOf(manifestOf(before.Works[0])), Before: before, Deleted: cause == workv1alpha1.CauseTemplateDeleted,
		Removals: map[string]Removal{"m": {WithdrawalTerms: workv1alpha1.WithdrawalTerms{Cause: cause}}},
	}
}

// told gives the action and its reason, and a question mark for each caveat.
func told(o, stepwise *Outcome) string {
	f := Describe(o, stepwise, asked)
	if f == nil {
		return "nothing"
	}
	return fmt.Sprintf("%s%s: %s", f.Copies[0].Action, strings.Repeat("?", len(f.Caveats)), f.Copies[0].Reason)
}

func TestWhatIsRetained(t *testing.T) {
	const moved, deleted, unjoined = workv1alpha1.CausePlacement, workv1alpha1.CauseTemplateDeleted, workv1alpha1.CauseUnjoin
	const statefulSet = `{apiVersion: apps/v1, kind: StatefulSet, spec: {persistentVolumeClaimRetentionPolicy: {whenDeleted: Delete}}}`
	kept := on(t, claim, retained("it is a bound claim"))
	graceful := leaving(on(t, `{apiVersion: apps/v1, kind: Deployment}`), moved)
	graceful.amend("m", func(r *Removal) { r.Graceful = true })
	for name, tc := range map[string]struct {
		outcome *Outcome
		want    string
	}{
		"a bound claim moves":            {leaving(on(t, claim, bound), moved), "Retain: retained, since it is a bound claim"},
		"a bound claim is deleted":       {leaving(on(t, claim, bound), deleted), "Delete: its data goes with it"},
		"its cluster is unjoined":        {leaving(on(t, claim, bound), unjoined), "Release: released, since it is a bound claim"},
		"a claim may yet be bound":       {leaving(on(t, claim), moved), "Delete?"},
		"a protected copy moves":         {leaving(on(t, guarded), moved), "Retain: retained, since it has the label"},
		"a namespace is deleted":         {leaving(on(t, namespace), deleted), "Delete?"},
		"a custom object moves":          {leaving(on(t, `{apiVersion: example.com/v1, kind: Database}`), moved), "Delete?"},
		"an owner of claims moves":       {leaving(on(t, statefulSet), moved), "Delete: its claims are retained"},
		"an owner of claims is deleted":  {leaving(on(t, statefulSet), deleted), "Delete: its claims go with it"},
		"a Deployment moves":             {graceful, "Delete: it keeps serving until"},
		"a retained claim stays":         {&Outcome{Before: kept, After: kept}, "nothing"},
		"a retained claim is deleted":    {leaving(kept, deleted), "Delete: it is retained now"},
		"a retained claim is unjoined":   {leaving(kept, unjoined), "Release: released, since it is a bound claim"},
		"a retained claim is wanted":     {&Outcome{Before: kept, After: on(t, claim)}, "Update: its retained copy is taken back"},
		"an owner returns to its data":   {&Outcome{Before: on(t, statefulSet, retained(deletion.Orphaned([]string{"a"}))), After: on(t, statefulSet)}, "Create"},
		"an awaited claim is deleted":    {leaving(on(t, claim, awaited), deleted), "Delete"},
		"an awaited namespace goes anew": {leaving(on(t, namespace, awaited), deleted), "nothing"},
	} {
		if got := told(tc.outcome, nil); !strings.HasPrefix(got, tc.want) {
			t.Errorf("%s: got %q, want %q", name, got, tc.want)
		}
	}
}

func TestCopyThatIsRetainedOnTheWayIsNotAtRisk(t *testing.T) {
	stepwise := leaving(on(t, claim, bound), workv1alpha1.CausePlacement)
	stepwise.After = stepwise.Before
	if got := told(Untouched(stepwise), stepwise); got != "nothing" {
		t.Errorf("got %q", got)
	}
}

func TestWhatStaysKeepsWhatItNeeds(t *testing.T) {
	workload, config := leaving(on(t, guarded), workv1alpha1.CausePlacement), leaving(on(t, `{apiVersion: v1, kind: ConfigMap}`), workv1alpha1.CauseDependency)
	workload.Before.Binding = &binding.Binding{ObjectMeta: metav1.ObjectMeta{Name: "web"}}
	config.Before.Binding = &binding.Binding{Spec: workv1alpha2.BindingSpec{RequiredBy: []workv1alpha2.BindingSnapshot{{Name: "web"}}}}
	preserved, home := leaving(on(t, claim), workv1alpha1.CauseTemplateDeleted), leaving(on(t, namespace), workv1alpha1.CauseTemplateDeleted)
	preserved.Key.Namespace = home.Key.Name
	preserved.amend("m", func(r *Removal) { r.Preserve = true })
	Relate(map[object.Key]*Outcome{workload.Key: workload, config.Key: config, preserved.Key: preserved, home.Key: home})
	if got := told(config, nil) + "; " + told(home, nil); got != "Retain: retained, since the retained Deployment uses it; Release: it holds preserved objects" {
		t.Errorf("got %q", got)
	}
}
