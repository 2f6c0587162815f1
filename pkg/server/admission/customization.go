package admission

import (
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"

	configv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/config/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/kinds/customkind"
	"github.com/flotilla-federation/flotilla/pkg/kinds/lua"
)

var customizationsPath = specPath.Child("customizations")

func (h Hub) admitCustomization(ctx context.Context, obj *unstructured.Unstructured, spec *configv1alpha1.CustomizationSpec) ([]string, field.ErrorList) {
	if problems := validateCustomization(spec); len(problems) > 0 {
		return nil, problems
	}
	var others configv1alpha1.ResourceInterpreterCustomizationList
	if err := h.Client.List(ctx, &others); err != nil {
		return nil, field.ErrorList{field.InternalError(customizationsPath, fmt.Errorf("listing the other customizations: %w", err))}
	}
	var warnings []string
	if !h.Served(ctx, schema.FromAPIVersionAndKind(spec.Target.APIVersion, spec.Target.Kind)) {
		warnings = append(warnings, fmt.Sprintf("spec.target: the hub does not serve %s %s yet", spec.Target.APIVersion, spec.Target.Kind))
	}
	return warnings, repeatedOperations(obj.GetName(), spec, others.Items)
}

func validateCustomization(spec *configv1alpha1.CustomizationSpec) field.ErrorList {
	var problems field.ErrorList
	if version, err := schema.ParseGroupVersion(spec.Target.APIVersion); err != nil || version.Version == "" {
		problems = append(problems, field.Invalid(specPath.Child("target", "apiVersion"), spec.Target.APIVersion, "must be a version or group/version"))
	}
	if spec.Target.Kind == "" {
		problems = append(problems, field.Required(specPath.Child("target", "kind"), ""))
	}
	for _, operation := range customkind.OperationsOf(spec.Customizations) {
		compiled, err := lua.Compile(operation.Source, operation.Function)
		if err == nil {
			err = compiled.Check()
		}
		if err != nil {
			problems = append(problems, field.Invalid(customizationsPath.Child(operation.Field, "luaScript"), field.OmitValueType{}, err.Error()))
		}
	}
	return problems
}

func repeatedOperations(name string, spec *configv1alpha1.CustomizationSpec, others []configv1alpha1.ResourceInterpreterCustomization) field.ErrorList {
	var problems field.ErrorList
	own := customkind.OperationsOf(spec.Customizations)
	for _, other := range others {
		if other.Name == name || other.Spec.Target != spec.Target {
			continue
		}
		for _, taken := range customkind.OperationsOf(other.Spec.Customizations) {
			if !taken.Shared() && slices.ContainsFunc(own, func(o customkind.Operation) bool { return o.Field == taken.Field }) {
				problems = append(problems, field.Forbidden(customizationsPath.Child(taken.Field),
					fmt.Sprintf("the customization %s already defines it for this target", other.Name)))
			}
		}
	}
	return problems
}
