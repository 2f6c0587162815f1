package plan

import (
	"fmt"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/runtime"

	flotillav1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/flotilla/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/kinds/interpreter"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/deletion"
)

const (
	claim     = `{apiVersion: v1, kind: PersistentVolumeClaim}`
	namespace = `{apiVersion: v1, kind: Namespace}`
	guarded   = `{apiVersion: apps/v1, kind: Deployment, metadata: {labels: {resourcetemplate.karmada.io/deletion-protected: Always},
  annotations: {resourcetemplate.karmada.io/managed-labels: resourcetemplate.karmada.io/deletion-protected}}}`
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
		"the member has protected it":    {leaving(on(t, claim, retained(deletion.ProtectedOnMember)), deleted), "Retain: retained, since on this member"},
		"a namespace is deleted":         {leaving(on(t, namespace), deleted), "Delete?"},
		"a custom object moves":          {leaving(on(t, `{apiVersion: example.com/v1, kind: Database}`), moved), "Delete?"},
		"an owner of claims moves":       {leaving(on(t, statefulSet), moved), "Delete: its claims are retained"},
		"an owner of claims is deleted":  {leaving(on(t, statefulSet), deleted), "Delete: its claims go with it"},
		"a Deployment moves":             {graceful, "Delete: it keeps serving until"},
		"a retained claim stays":         {&Outcome{Before: kept, After: kept}, "nothing"},
		"a retained claim is deleted":    {leaving(kept, deleted), "Delete: it goes too"},
		"a retained claim is unjoined":   {leaving(kept, unjoined), "Release: released, since it is a bound claim"},
		"a retained claim is wanted":     {&Outcome{Before: kept, After: on(t, claim)}, "Update: its retained copy is taken back"},
		"an owner returns to its data":   {&Outcome{Before: on(t, statefulSet, retained(deletion.Orphaned([]string{"a"}))), After: on(t, statefulSet)}, "Create"},
		"its data outlives its template": {leaving(on(t, statefulSet, retained(deletion.Orphaned([]string{"a"}))), deleted), "Retain"},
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
	const workload = `{apiVersion: apps/v1, kind: Deployment, metadata: {labels: {resourcetemplate.karmada.io/deletion-protected: Always}},
  spec: {template: {metadata: {labels: {app: x}}, spec: {volumes: [{name: v, configMap: {name: x}}]}}}}`
	const used = "Retain: retained, since the retained Deployment.apps x/x uses it"
	outcomes, wants := map[object.Key]*Outcome{}, map[object.Key]string{}
	for manifest, want := range map[string]string{
		workload: "Retain", claim: "Release", namespace: "Release: it holds preserved objects",
		`{apiVersion: v1, kind: ConfigMap}`: used, `{apiVersion: v1, kind: Service, spec: {selector: {app: x}}}`: used, `{apiVersion: v1, kind: Secret}`: "Delete",
	} {
		o := leaving(on(t, manifest), workv1alpha1.CausePlacement)
		if o.Rules = interpreter.BuiltIn; manifest != namespace {
			o.Key.Namespace = "x"
		}
		o.amend("m", func(r *Removal) { r.Preserve = manifest == claim })
		outcomes[o.Key], wants[o.Key] = o, want
	}
	Relate(outcomes)
	for key, want := range wants {
		if got := told(outcomes[key], nil); !strings.HasPrefix(got, want) {
			t.Errorf("%s: got %q, want %q", key, got, want)
		}
	}
}
