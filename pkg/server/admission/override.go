package admission

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	policyv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/policy/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/works/override"
)

// Limits of one override policy. Every rule is tested for each cluster of each object that the policy selects.
const (
	maxOverrideRules      = 1000
	maxOverrideOperations = 256
	maxPointerLength      = 1024
)

func mutateOverride(obj, _ *unstructured.Unstructured) {
	editSpec(obj, func(spec *policyv1alpha1.OverrideSpec) {
		for i := range spec.ResourceSelectors {
			spec.ResourceSelectors[i].Namespace = cmp.Or(spec.ResourceSelectors[i].Namespace, obj.GetNamespace())
		}
	})
}

// admitOverride admits either kind of override policy. The cluster-wide one is the one with no namespace.
func (h Hub) admitOverride(ctx context.Context, obj *unstructured.Unstructured, spec *policyv1alpha1.OverrideSpec) ([]string, field.ErrorList) {
	var review overrideReview
	review.spec(spec, obj.GetNamespace())
	if len(review.problems) > 0 {
		return nil, review.problems
	}
	served := func(kind schema.GroupVersionKind) bool { return h.Served(ctx, kind) }
	return append(selectorWarnings(spec.ResourceSelectors, served), review.warnings[:min(len(review.warnings), maxProblems)]...), nil
}

// overrideReview gathers what is wrong with one policy.
type overrideReview struct {
	problems field.ErrorList
	warnings []string
}

func (r *overrideReview) refuse(problems ...*field.Error) {
	r.problems = append(r.problems, problems...)
}

func (r *overrideReview) warn(path *field.Path, text string) {
	r.warnings = append(r.warnings, path.String()+": "+text)
}

func (r *overrideReview) spec(spec *policyv1alpha1.OverrideSpec, namespace string) {
	r.refuse(validateSelectors(&policyv1alpha1.PropagationSpec{ResourceSelectors: spec.ResourceSelectors}, namespace)...)
	for _, problem := range r.problems {
		problem.Detail = strings.NewReplacer("a PropagationPolicy", "an OverridePolicy", "ClusterPropagationPolicy", "ClusterOverridePolicy").Replace(problem.Detail)
	}
	list := specPath.Child("overrideRules")
	switch count := len(spec.OverrideRules); {
	case count == 0:
		r.rule(policyv1alpha1.OverrideRule{TargetCluster: spec.TargetCluster, Overriders: spec.Overriders}, specPath)
	case spec.TargetCluster != nil || override.Count(&spec.Overriders) > 0:
		r.refuse(field.Forbidden(list, "cannot be used with spec.targetCluster or spec.overriders: move those into a rule"))
	case count > maxOverrideRules:
		r.refuse(field.TooMany(list, count, maxOverrideRules))
	default:
		for i, rule := range spec.OverrideRules {
			r.rule(rule, list.Index(i))
		}
	}
}

func (r *overrideReview) rule(rule policyv1alpha1.OverrideRule, parent *field.Path) {
	if rule.TargetCluster != nil {
		r.refuse(validateAffinity(*rule.TargetCluster, parent.Child("targetCluster"))...)
	}
	all, path := &rule.Overriders, parent.Child("overriders")
	if count := override.Count(all); count > maxOverrideOperations {
		r.refuse(field.TooMany(path, count, maxOverrideOperations))
		return
	}
	for i, image := range all.ImageOverrider {
		r.image(image, path.Child("imageOverrider").Index(i))
	}
	for i, labels := range all.LabelsOverrider {
		r.labels(labels, path.Child("labelsOverrider").Index(i).Child("value"))
	}
	for i, annotations := range all.AnnotationsOverrider {
		r.refuse(apivalidation.ValidateAnnotations(annotations.Value, path.Child("annotationsOverrider").Index(i).Child("value"))...)
	}
	for i, document := range all.FieldOverrider {
		r.document(document, path.Child("fieldOverrider").Index(i))
	}
	for i, patch := range all.Plaintext {
		path := path.Child("plaintext").Index(i)
		r.target(patch.Path, path.Child("path"))
		if patch.Operator != policyv1alpha1.OperatorRemove && len(patch.Value.Raw) == 0 {
			r.warn(path.Child("value"), "there is none, so the field becomes null")
		}
	}
}

func (r *overrideReview) image(image policyv1alpha1.ImageOverrider, path *field.Path) {
	if image.Predicate != nil {
		r.target(image.Predicate.Path, path.Child("predicate", "path"))
	}
	if image.Component == policyv1alpha1.ImageTag && image.Operator == policyv1alpha1.OperatorReplace && !override.IsTagOrDigest(image.Value) {
		r.warn(path.Child("value"), fmt.Sprintf("%.64q is neither a tag nor a digest, so it is ignored", image.Value))
	}
}

func (r *overrideReview) labels(labels policyv1alpha1.MapOverrider, path *field.Path) {
	for _, key := range slices.Sorted(maps.Keys(labels.Value)) {
		r.refuse(metavalidation.ValidateLabelName(key, path)...)
		if labels.Operator != policyv1alpha1.OperatorRemove {
			r.refuse(invalid(path.Key(key), labels.Value[key], validation.IsValidLabelValue(labels.Value[key]))...)
		}
	}
}

func (r *overrideReview) document(document policyv1alpha1.FieldOverrider, parent *field.Path) {
	r.target(document.FieldPath, parent.Child("fieldPath"))
	patches, list := document.JSON, parent.Child("json")
	switch {
	case len(document.JSON) > 0 && len(document.YAML) > 0:
		r.refuse(field.Forbidden(parent.Child("yaml"), "cannot be used with json"))
	case len(document.YAML) > 0:
		patches, list = document.YAML, parent.Child("yaml")
	case len(document.JSON) == 0:
		r.refuse(field.Required(parent, "needs json or yaml"))
	}
	for i, patch := range patches {
		r.pointer(patch.SubPath, list.Index(i).Child("subPath"))
		switch removes, hasValue := patch.Operator == policyv1alpha1.OperatorRemove, len(patch.Value.Raw) > 0; {
		case removes && hasValue:
			r.refuse(field.Forbidden(list.Index(i).Child("value"), "remove takes no value"))
		case !removes && !hasValue:
			r.refuse(field.Required(list.Index(i).Child("value"), "add and replace need a value"))
		}
	}
}

// target checks a pointer into the object itself.
func (r *overrideReview) target(pointer string, path *field.Path) {
	r.pointer(pointer, path)
	switch steps := append(strings.SplitN(pointer, "/", 4), "", ""); {
	case slices.Contains(override.Identity, pointer):
		r.refuse(field.Invalid(path, pointer, "identifies the object, so it cannot be overridden"))
	case steps[1] == "status", steps[1] == "metadata" && !slices.Contains([]string{"", "labels", "annotations"}, steps[2]):
		r.warn(path, "members get no status, and no metadata but labels and annotations")
	}
}

func (r *overrideReview) pointer(pointer string, path *field.Path) {
	if len(pointer) > maxPointerLength {
		r.refuse(field.TooLong(path, "", maxPointerLength))
	} else if err := override.CheckPointer(pointer); err != nil {
		r.refuse(field.Invalid(path, pointer, err.Error()))
	}
}
