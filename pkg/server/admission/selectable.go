package admission

import (
	"context"
	"fmt"
	"slices"

	authorizationv1 "k8s.io/api/authorization/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/authentication/user"

	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	policyv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/policy/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/kube/authz"
	"github.com/flotilla-federation/flotilla/pkg/works/override"
)

// requireWriter rejects a namespace's policy that selects a kind which its author may not write there. The hub acts
// with its own rights, so the policy would let the author move or rewrite what an administrator put there.
func (p *plugin) requireWriter(ctx context.Context, a admission.Attributes, obj, old *unstructured.Unstructured) error {
	if a.GetNamespace() == "" || a.GetKind().Group != policyv1alpha1.GroupVersion.Group || sameSpec(obj, old) || privileged(a) {
		return nil
	}
	spec, err := specOf[struct {
		ResourceSelectors []policyv1alpha1.ResourceSelector `json:"resourceSelectors"`
	}](obj)
	if err != nil {
		return apierrors.NewInvalid(a.GetKind().GroupKind(), obj.GetName(), undecodable(err))
	}
	asked := sets.New[authorizationv1.ResourceAttributes]()
	for i, selector := range spec.ResourceSelectors {
		kind := kindOf(selector)
		// A kind that is not served yet would be selected once it is.
		resource, _ := meta.UnsafeGuessKindToResource(kind)
		mapping, err := p.hub.Client.RESTMapper().RESTMapping(kind.GroupKind(), kind.Version)
		if err == nil {
			resource = mapping.Resource
		}
		what := authorizationv1.ResourceAttributes{Verb: "patch", Group: kind.Group, Resource: resource.Resource, Namespace: a.GetNamespace(), Name: selector.Name}
		if asked.Has(what) || object.ReservedKind(kind.GroupKind()) || err == nil && mapping.Scope.Name() == meta.RESTScopeNameRoot {
			continue
		}
		asked.Insert(what)
		allowed, err := authz.Allowed(ctx, p.hub.Client, a.GetUserInfo(), what)
		if err != nil {
			return apierrors.NewInternalError(fmt.Errorf("asking whether the user may patch %s: %w", resource.GroupResource(), err))
		}
		if !allowed {
			return admission.NewForbidden(a, fmt.Errorf("spec.resourceSelectors[%d]: only a user who may patch %s in the namespace can select them", i, resource.GroupResource()))
		}
	}
	return nil
}

// markConfined records on an OverridePolicy whether the author of its spec may write cluster-wide ones, and so overrule them.
func (p *plugin) markConfined(ctx context.Context, a admission.Attributes) error {
	_, obj, old := p.rulesFor(a)
	if obj == nil || a.GetKind().GroupKind() != policyv1alpha1.GroupVersion.WithKind("OverridePolicy").GroupKind() {
		return nil
	}
	var confined bool
	switch {
	case sameSpec(obj, old):
		_, confined = annotation(old, override.ConfinedAnnotation)
	case !privileged(a):
		allowed, err := authz.Allowed(ctx, p.hub.Client, a.GetUserInfo(), authorizationv1.ResourceAttributes{
			Verb: "update", Group: a.GetKind().Group, Resource: "clusteroverridepolicies",
		})
		if err != nil {
			return apierrors.NewInternalError(fmt.Errorf("asking whether the user may update ClusterOverridePolicies: %w", err))
		}
		confined = !allowed
	}
	if !confined {
		unstructured.RemoveNestedField(obj.Object, "metadata", "annotations", override.ConfinedAnnotation)
		return nil
	}
	obj.SetAnnotations(labels.Merge(obj.GetAnnotations(), labels.Set{override.ConfinedAnnotation: "true"}))
	return nil
}

func privileged(a admission.Attributes) bool {
	return slices.Contains(a.GetUserInfo().GetGroups(), user.SystemPrivilegedGroup)
}
