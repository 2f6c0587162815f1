package customkind

import (
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	configv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/config/v1alpha1"
)

func TestABindingShowsOnlyCountsAndConditionsOfACustomKind(t *testing.T) {
	const (
		whole = `{"account":7,"backup":{"id":"b1","key":"hunter2"},"conditions":[{"token":"hunter2","type":"Ready"}],"readyReplicas":2,"replicas":"hunter2"}`
		short = `{"conditions":[{"type":"Ready"}],"readyReplicas":2}`
	)
	database := schema.GroupVersionKind{Group: "example.com", Version: "v1", Kind: "Database"}
	script := &configv1alpha1.Script{LuaScript: "function f() end"}
	for name, c := range map[string]struct {
		kind    schema.GroupVersionKind
		scripts configv1alpha1.Customizations
		asked   [][]string
		want    string
	}{
		"a custom kind":             {kind: database, want: short},
		"with a script for health":  {kind: database, scripts: configv1alpha1.Customizations{HealthInterpretation: script}, want: short},
		"with one for status":       {kind: database, scripts: configv1alpha1.Customizations{StatusReflection: script}, want: whole},
		"with one that merges":      {kind: database, scripts: configv1alpha1.Customizations{StatusAggregation: script}, want: whole},
		"with a field to preserve":  {kind: database, asked: [][]string{{"backup", "id"}, {"absent"}}, want: `{"backup":{"id":"b1"},` + short[1:]},
		"with a rule that searches": {kind: database, asked: [][]string{nil}, want: whole},
		"one of Kubernetes' kinds":  {kind: schema.GroupVersionKind{Version: "v1", Kind: "Service"}, want: whole},
	} {
		r, customization := NewRegistry(), &configv1alpha1.ResourceInterpreterCustomization{ObjectMeta: metav1.ObjectMeta{Name: "c"}}
		customization.Spec.Target.APIVersion, customization.Spec.Target.Kind = c.kind.ToAPIVersionAndKind()
		customization.Spec.Customizations = c.scripts
		r.SetCustomization(customization, false)
		if got := r.Summary(c.kind, c.asked).Of(&runtime.RawExtension{Raw: []byte(whole)}); string(got.Raw) != c.want {
			t.Errorf("%s: got %s, want %s", name, got.Raw, c.want)
		}
	}
}

func TestATemplateKeepsItsStatusWhileOnlyTheSummaryIsKnown(t *testing.T) {
	template := &unstructured.Unstructured{Object: map[string]any{"status": map[string]any{
		"running": int64(9), "url": "u", "state": map[string]any{"phase": "Running", "reason": "r"},
	}}}
	const want = `{"state":{"phase":"Completed","reason":"r"},"url":"u"}`
	if got := (&Summary{}).Completed(&runtime.RawExtension{Raw: []byte(`{"state":{"phase":"Completed"}}`)}, template); string(got.Raw) != want {
		t.Errorf("got %s, want %s", got.Raw, want)
	}
}
