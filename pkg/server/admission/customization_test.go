package admission

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	configv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/config/v1alpha1"
)

func TestCustomizationRefusals(t *testing.T) {
	type scripts = configv1alpha1.Customizations
	lua := &configv1alpha1.Script{LuaScript: "function Retain() end function GetDependencies() end"}
	target := configv1alpha1.Target{APIVersion: "example.com/v1", Kind: "Widget"}
	stored := []configv1alpha1.ResourceInterpreterCustomization{{
		ObjectMeta: metav1.ObjectMeta{Name: "first"},
		Spec:       configv1alpha1.CustomizationSpec{Target: target, Customizations: scripts{Retention: lua, DependencyInterpretation: lua}},
	}}
	for _, tc := range []struct {
		name    string
		target  configv1alpha1.Target
		scripts scripts
		want    []string
	}{
		{"first", target, scripts{Retention: lua}, nil},
		{"repeated", target, scripts{Retention: lua}, []string{"spec.customizations.retention"}},
		{"more-dependencies", target, scripts{DependencyInterpretation: lua}, nil},
		{"other-version", configv1alpha1.Target{APIVersion: "example.com/v2", Kind: "Widget"}, scripts{Retention: lua}, nil},
		{"wrong-function", target, scripts{ReplicaResource: lua}, []string{"spec.customizations.replicaResource.luaScript"}},
		{"no-target", configv1alpha1.Target{APIVersion: "a/b/c"}, scripts{}, []string{"spec.target.apiVersion", "spec.target.kind"}},
	} {
		spec := &configv1alpha1.CustomizationSpec{Target: tc.target, Customizations: tc.scripts}
		var got []string
		for _, problem := range append(validateCustomization(spec), repeatedOperations(tc.name, spec, stored)...) {
			got = append(got, problem.Field)
		}
		if diff := cmp.Diff(tc.want, got); diff != "" {
			t.Errorf("%s (-want +got):\n%s", tc.name, diff)
		}
	}
}
