package admission

import (
	"cmp"
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/uuid"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	flotillav1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/flotilla/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/apis/inert"
	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	policyv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/policy/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/match"
)

// policyRules admit either kind of propagation policy. The cluster-wide one is the one with no namespace.
type policyRules struct {
	served             Served
	idLabel, finalizer string
}

func (r policyRules) mutate(obj, old *unstructured.Unstructured) {
	// A copy of another policy must not inherit its claims, so a new policy never keeps the id that it came with.
	if old == nil || obj.GetLabels()[r.idLabel] == "" {
		id := string(uuid.NewUUID())
		if old != nil && old.GetLabels()[r.idLabel] != "" {
			id = old.GetLabels()[r.idLabel]
		}
		obj.SetLabels(labels.Merge(obj.GetLabels(), labels.Set{r.idLabel: id}))
	}
	keepFinalizer(obj, old, r.finalizer)
	editSpec(obj, func(spec *policyv1alpha1.PropagationSpec) { defaultPolicy(spec, obj.GetNamespace()) })
}

func (r policyRules) validate(ctx context.Context, obj, old *unstructured.Unstructured) ([]string, field.ErrorList) {
	problems := r.validateMetadata(obj, old)
	if sameSpec(obj, old) {
		return nil, problems
	}
	if times := validateRolloutTimes(obj); len(times) > 0 {
		return nil, append(problems, times...)
	}
	spec, err := specOf[policyv1alpha1.PropagationSpec](obj)
	if err != nil {
		return nil, undecodable(err)
	}
	// A stored spec that cannot be read has nothing to hold the new one to.
	before, _ := specOf[policyv1alpha1.PropagationSpec](old)
	if problems = append(problems, validatePolicy(spec, before, obj.GetNamespace())...); len(problems) > 0 {
		return nil, problems
	}
	served := func(kind schema.GroupVersionKind) bool { return r.served(ctx, kind) }
	warnings := selectorWarnings(spec.ResourceSelectors, served)
	if spec.Association && !spec.PropagateDeps {
		warnings = append(warnings, "spec.association has no effect: use spec.propagateDeps")
	}
	return warnings, nil
}

func (r policyRules) validateMetadata(obj, old *unstructured.Unstructured) field.ErrorList {
	const counts = flotillav1alpha1.StatusCountsAnnotation
	var problems field.ErrorList
	value, set := annotation(obj, counts)
	if old != nil {
		if id, was := obj.GetLabels()[r.idLabel], old.GetLabels()[r.idLabel]; was != "" && id != was {
			problems = append(problems, field.Invalid(metadataPath.Child("labels").Key(r.idLabel), id,
				"the hub assigns this label and it cannot change: leave it out of the manifest"))
		}
		if before, was := annotation(old, counts); was && before == value {
			return problems
		}
	}
	if set && value != flotillav1alpha1.LeastAdvanced {
		problems = append(problems, field.NotSupported(metadataPath.Child("annotations").Key(counts), value, []string{flotillav1alpha1.LeastAdvanced}))
	}
	return problems
}

// defaultPolicy sets the defaults that the schema cannot.
func defaultPolicy(spec *policyv1alpha1.PropagationSpec, namespace string) {
	const gracePeriodSeconds = 600
	for i := range spec.ResourceSelectors {
		selector := &spec.ResourceSelectors[i]
		selector.Namespace = cmp.Or(selector.Namespace, namespace)
		if kindOf(*selector).GroupKind() == (schema.GroupKind{Group: "multicluster.x-k8s.io", Kind: "ServiceImport"}) {
			spec.PropagateDeps = true
		}
	}
	for i := range spec.Placement.SpreadConstraints {
		constraint := &spec.Placement.SpreadConstraints[i]
		if constraint.SpreadByField == "" && constraint.SpreadByLabel == "" {
			constraint.SpreadByField = policyv1alpha1.SpreadByCluster
		}
		constraint.MinGroups = cmp.Or(constraint.MinGroups, 1)
	}
	if scheduling := spec.Placement.ReplicaScheduling; divided(spec.Placement) && scheduling.ReplicaDivisionPreference == "" {
		scheduling.ReplicaDivisionPreference = policyv1alpha1.Weighted
	}
	if spec.Failover != nil {
		if failover := spec.Failover.Application; failover != nil && graceful(failover.PurgeMode) && failover.GracePeriodSeconds == nil {
			failover.GracePeriodSeconds = ptr.To[int32](gracePeriodSeconds)
		}
	}
}

// selectorWarnings names the selectors that select nothing, whatever objects there are.
func selectorWarnings(selectors []policyv1alpha1.ResourceSelector, served func(schema.GroupVersionKind) bool) []string {
	var warnings []string
	kinds, namespaces := sets.New[schema.GroupVersionKind](), sets.New[string]()
	for i, selector := range selectors {
		warn := func(format string, args ...any) {
			warnings = append(warnings, fmt.Sprintf("spec.resourceSelectors[%d]: ", i)+fmt.Sprintf(format, args...))
		}
		switch kind := kindOf(selector); {
		case kinds.Has(kind):
		case object.ReservedKind(kind.GroupKind()):
			warn("objects of kind %s in %s are never propagated", selector.Kind, selector.APIVersion)
		case !served(kind):
			warn("the hub does not serve kind %s in %s, so this selects nothing until it does", selector.Kind, selector.APIVersion)
		}
		switch key := (object.Key{Group: kindOf(selector).Group, Kind: selector.Kind, Namespace: selector.Namespace, Name: selector.Name}); {
		case object.HubNamespace(key.Namespace):
			if !namespaces.Has(key.Namespace) {
				warn("objects in namespace %s are never propagated", key.Namespace)
			}
		case match.NeedsTargeting(key) && !match.Targeted(selector):
			warn("objects in namespace %s are selected only by name or by a label", key.Namespace)
		case !match.Targeted(selector) && (key.GroupKind() == inert.ClusterRoleBinding || key.Group == inert.ValidatingWebhooks.Group):
			warn("this claims every %s, and a claimed one no longer acts on the hub; annotate those that it needs %s=true",
				key.Kind, flotillav1alpha1.OnHubAnnotation)
		case key.Name != "" && !object.ReservedKind(key.GroupKind()) && object.Reserved(key, nil):
			warn("the hub made %s for itself, so it is never propagated", key)
		}
		kinds.Insert(kindOf(selector))
		namespaces.Insert(selector.Namespace)
	}
	return warnings
}

func kindOf(selector policyv1alpha1.ResourceSelector) schema.GroupVersionKind {
	return schema.FromAPIVersionAndKind(selector.APIVersion, selector.Kind)
}
