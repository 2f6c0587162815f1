package admission

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"

	authorizationv1 "k8s.io/api/authorization/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	kjson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/authentication/user"

	"github.com/flotilla-federation/flotilla/pkg/apis/external"
	kueue "github.com/flotilla-federation/flotilla/pkg/apis/external/kueue/v1beta2"
	workv1alpha2 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha2"
	"github.com/flotilla-federation/flotilla/pkg/kinds/interpreter"
	"github.com/flotilla-federation/flotilla/pkg/kube/authz"
)

var (
	scheme       = external.NewScheme()
	bindingKind  = schema.GroupKind{Group: workv1alpha2.GroupVersion.Group, Kind: "ResourceBinding"}
	workloadKind = schema.GroupKind{Group: kueue.GroupVersion.Group, Kind: "Workload"}
)

// confine rejects a user's write in one namespace that would affect others. The hub's own writes skip its cost.
func (p *plugin) confine(ctx context.Context, a admission.Attributes) error {
	obj, custom := a.GetObject().(*unstructured.Unstructured)
	if !custom || a.GetNamespace() == "" || a.GetUserInfo().GetName() == user.APIServerUser {
		return nil
	}
	var old *unstructured.Unstructured
	if a.GetOperation() == admission.Update {
		old, _ = a.GetOldObject().(*unstructured.Unstructured)
	}
	kind := a.GetKind().GroupKind()
	if kind == workloadKind && old != nil && a.GetSubresource() == "" && !onlyActivation(obj, old) {
		return p.requireCreator(ctx, a)
	}
	if p.kinds[kind] == nil {
		return nil
	}
	problems := validateReadable(obj, old)
	if kind == bindingKind && old == nil && len(problems) == 0 {
		problems = p.validateScope(obj)
	}
	if len(problems) > 0 {
		return apierrors.NewInvalid(kind, obj.GetName(), problems[:min(len(problems), maxProblems)])
	}
	return nil
}

// validateReadable rejects what the schema allows but the hub's types cannot hold. One such object would stop the
// watch of its kind in every namespace.
func validateReadable(obj, old *unstructured.Unstructured) field.ErrorList {
	for _, part := range []string{"spec", "status"} {
		if old != nil && reflect.DeepEqual(obj.Object[part], old.Object[part]) {
			continue
		}
		typed, err := scheme.New(obj.GroupVersionKind())
		written := map[string]any{part: obj.Object[part]}
		if obj.GetKind() == "FederatedResourceQuota" && part == "status" {
			if problems := validateReportedAmounts(obj); len(problems) > 0 {
				return problems
			}
		}
		switch {
		case err != nil:
		case obj.GetKind() == bindingKind.Kind && part == "spec":
			err = interpreter.Decode(written, typed)
		default:
			var raw []byte
			if raw, err = json.Marshal(written); err == nil {
				err = kjson.Unmarshal(raw, typed)
			}
		}
		if err != nil {
			return field.ErrorList{field.Invalid(field.NewPath(part), field.OmitValueType{}, fmt.Sprintf("%.300s", err))}
		}
	}
	return nil
}

// validateReportedAmounts holds the amounts in a quota's status to the limits of those in its spec.
func validateReportedAmounts(obj *unstructured.Unstructured) (problems field.ErrorList) {
	check := func(path *field.Path, parent map[string]any, names ...string) {
		for _, name := range names {
			amounts, _ := parent[name].(map[string]any)
			problems = append(problems, validateAmounts(path.Child(name), amounts)...)
		}
	}
	status, _ := obj.Object["status"].(map[string]any)
	check(field.NewPath("status"), status, "overall", "overallUsed")
	items, _ := status["aggregatedStatus"].([]any)
	for i, item := range items {
		item, _ := item.(map[string]any)
		check(field.NewPath("status", "aggregatedStatus").Index(i), item, "hard", "used")
	}
	return problems
}

// validateScope rejects a ResourceBinding of a cluster-scoped kind. A kind that cannot be looked up counts as namespaced, since the binding's
// key keeps its namespace and so matches no such object.
func (p *plugin) validateScope(obj *unstructured.Unstructured) field.ErrorList {
	spec, _ := obj.Object["spec"].(map[string]any)
	kind := schema.FromAPIVersionAndKind(resourceField(spec, "apiVersion"), resourceField(spec, "kind"))
	if mapping, err := p.hub.Client.RESTMapper().RESTMapping(kind.GroupKind(), kind.Version); err != nil || mapping.Scope.Name() != meta.RESTScopeNameRoot {
		return nil
	}
	return field.ErrorList{field.Invalid(specPath.Child("resource", "kind"), kind.Kind, "is cluster-scoped, so it takes a ClusterResourceBinding")}
}

// onlyActivation reports whether an update of a Workload changes no more than spec.active.
func onlyActivation(obj, old *unstructured.Unstructured) bool {
	rest := func(w *unstructured.Unstructured, part string, free ...string) map[string]any {
		fields, _ := w.Object[part].(map[string]any)
		fields = maps.Clone(fields)
		for _, name := range free {
			delete(fields, name)
		}
		return fields
	}
	same := func(part string, free ...string) bool {
		return reflect.DeepEqual(rest(obj, part, free...), rest(old, part, free...))
	}
	return same("spec", "active") && same("metadata", "generation", "managedFields")
}

// requireCreator rejects a user who may not create Workloads. Any other edit can forge a priority, a smaller demand or
// an owner, or free quota that is in use: no more than a creator can do anyway.
func (p *plugin) requireCreator(ctx context.Context, a admission.Attributes) error {
	allowed, err := authz.Allowed(ctx, p.hub.Client, a.GetUserInfo(), authorizationv1.ResourceAttributes{
		Verb: "create", Group: workloadKind.Group, Resource: a.GetResource().Resource, Namespace: a.GetNamespace(),
	})
	if err != nil {
		return apierrors.NewInternalError(fmt.Errorf("asking whether the user may create Workloads: %w", err))
	}
	if !allowed {
		return admission.NewForbidden(a, errors.New("a user who may not create Workloads can change only spec.active"))
	}
	return nil
}
