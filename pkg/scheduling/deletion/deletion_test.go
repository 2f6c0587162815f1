package deletion

import (
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"

	policyv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/policy/v1alpha1"
	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
)

func TestDecide(t *testing.T) {
	claim := []string{"PersistentVolumeClaim shop/data"}
	for name, test := range map[string]struct {
		holds Holdings
		// The actions if the template was deleted, for any other cause, and on an unjoin.
		deleted, other, unjoin Action
		reason                 string
	}{
		"nothing":                         {Holdings{Runs: true, Finalizers: []string{"x"}}, Delete, Delete, Delete, ""},
		"data":                            {Holdings{Data: "a bound claim"}, Delete, Retain, Release, "a bound claim"},
		"protection":                      {Holdings{Protected: true}, Delete, Retain, Release, "deletion-protected"},
		"protection on the member":        {Holdings{Protected: true, ProtectedOnMember: true}, Retain, Retain, Release, "on this member"},
		"a workload's claims":             {Holdings{Owned: claim, Runs: true}, Delete, OrphanData, OrphanData, "shop/data"},
		"a protected workload's claims":   {Holdings{Owned: claim, Runs: true, Protected: true}, Delete, Retain, Release, "deletion-protected"},
		"claims that an operator deletes": {Holdings{Owned: claim, Runs: true, Finalizers: []string{"db/cleanup"}}, Delete, Retain, Release, "db/cleanup"},
		"the claims of what cannot run":   {Holdings{Owned: claim}, Delete, Retain, Release, "shop/data"},
		"what a retained workload needs":  {Holdings{UsedBy: "Deployment web"}, Delete, Retain, Release, "Deployment web"},
		"the member's own objects":        {Holdings{Content: []string{"a", "b", "c", "d"}}, Retain, Retain, Release, "a, b, c and more"},
		"preserved objects":               {Holdings{Content: []string{"a"}, Preserved: true}, Release, Release, Release, ""},
	} {
		for cause, want := range map[workv1alpha1.WithdrawalCause]Action{
			workv1alpha1.CauseTemplateDeleted: test.deleted, workv1alpha1.CauseUnjoin: test.unjoin,
			workv1alpha1.CausePlacement: test.other, workv1alpha1.CauseEviction: test.other,
			workv1alpha1.CauseDependency: test.other, workv1alpha1.CauseQueue: test.other, "": test.other, "FromALaterHub": test.other,
		} {
			got := Decide(workv1alpha1.WithdrawalTerms{Cause: cause}, test.holds)
			if got.Action != want || want != Delete && !strings.Contains(got.Reason, test.reason) || want == Delete && got.Reason != "" {
				t.Errorf("%s, for the cause %q: got %+v, want %s with %q", name, cause, got, want, test.reason)
			}
			if got := Decide(workv1alpha1.WithdrawalTerms{Cause: cause, Prune: true}, test.holds); got.Action != Delete {
				t.Errorf("%s, pruned after %q: got %+v", name, cause, got)
			}
		}
	}
}

func TestProtectedDataKeepsItsOwnerFromADeletionAndAPrune(t *testing.T) {
	claim := []string{"PersistentVolumeClaim shop/data"}
	for _, terms := range []workv1alpha1.WithdrawalTerms{{Cause: workv1alpha1.CauseTemplateDeleted}, {Cause: workv1alpha1.CausePlacement, Prune: true}} {
		if got := Decide(terms, Holdings{Owned: claim, OwnedProtected: claim, Runs: true}); got.Action != Retain {
			t.Errorf("%+v: got %+v", terms, got)
		}
	}
}

func TestAnUnjoinSaysWhyItLeavesANamespaceOfReleasedObjects(t *testing.T) {
	if got := Decide(workv1alpha1.WithdrawalTerms{Cause: workv1alpha1.CauseUnjoin}, Holdings{Preserved: true}); got.Reason == "" {
		t.Errorf("got %+v", got)
	}
}

func TestATemplatesProtectionCountsBeforeItReachesTheCopy(t *testing.T) {
	if got := Decide(workv1alpha1.WithdrawalTerms{Cause: workv1alpha1.CausePlacement, Protected: true}, Holdings{}); got.Action != Retain {
		t.Errorf("got %+v", got)
	}
}

func TestOnlyALabelThatTheTemplateDidNotGiveOutlastsIt(t *testing.T) {
	const label = policyv1alpha1.DeletionProtectedLabel
	for managed, want := range map[string]Action{"app," + label: Delete, "app": Retain, "": Retain} {
		var obj unstructured.Unstructured
		obj.SetLabels(map[string]string{label: policyv1alpha1.ProtectedAlways})
		obj.SetAnnotations(map[string]string{workv1alpha1.ManagedLabelsAnnotation: managed})
		if got := Decide(workv1alpha1.WithdrawalTerms{Cause: workv1alpha1.CauseTemplateDeleted}, Of(&obj)); got.Action != want {
			t.Errorf("with the managed labels %q: got %+v, want %s", managed, got, want)
		}
	}
}

func TestWhichObjectsAreData(t *testing.T) {
	for text, want := range map[string]bool{
		`{apiVersion: v1, kind: PersistentVolumeClaim}`:                            false,
		`{apiVersion: v1, kind: PersistentVolumeClaim, status: {phase: Pending}}`:  false,
		`{apiVersion: v1, kind: PersistentVolumeClaim, spec: {volumeName: disk}}`:  true,
		`{apiVersion: v1, kind: PersistentVolumeClaim, status: {phase: Bound}}`:    true,
		`{apiVersion: v1, kind: PersistentVolumeClaim, status: {phase: Lost}}`:     true,
		`{apiVersion: v1, kind: PersistentVolume}`:                                 true,
		`{apiVersion: snapshot.storage.k8s.io/v1, kind: VolumeSnapshot}`:           true,
		`{apiVersion: example.com/v1, kind: PersistentVolume}`:                     false,
		`{apiVersion: v1, kind: ConfigMap, metadata: {name: PersistentVolume/db}}`: false,
	} {
		var obj unstructured.Unstructured
		if err := yaml.Unmarshal([]byte(text), &obj.Object); err != nil {
			t.Fatal(err)
		}
		if got := Of(&obj).Data != ""; got != want {
			t.Errorf("%s: data is %t, want %t", text, got, want)
		}
	}
}

func TestStageOf(t *testing.T) {
	for want, kinds := range [][]string{
		Webhooks:      {"ValidatingWebhookConfiguration.admissionregistration.k8s.io", "APIService.apiregistration.k8s.io"},
		CustomObjects: {"Issuer.cert-manager.io", "TFJob.kubeflow.org", "JobSet.jobset.x-k8s.io"},
		Workloads:     {"Deployment.apps", "CronJob.batch", "Pod"},
		Support:       {"Service", "PersistentVolumeClaim", "ClusterRole.rbac.authorization.k8s.io", "PodDisruptionBudget.policy"},
		Containers:    {"Namespace", "CustomResourceDefinition.apiextensions.k8s.io"},
	} {
		for _, kind := range kinds {
			if got := StageOf(schema.ParseGroupKind(kind)); got != Stage(want) {
				t.Errorf("%s is among the %s, want the %s", kind, got, Stage(want))
			}
		}
	}
}
