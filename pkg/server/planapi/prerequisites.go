package planapi

import (
	"context"
	"errors"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"

	kueue "github.com/flotilla-federation/flotilla/pkg/apis/external/kueue/v1beta2"
	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	policyv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/policy/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/queueing"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/queuegate"
)

// standInFor returns the namespace that takes a dry run for one that does not exist yet. Every API server has that of
// the nodes' leases, and a hub, which has no nodes, keeps nothing in it.
func standInFor(resource schema.GroupResource) string {
	if resource == quotas {
		// Assignments are rejected where nothing is propagated.
		return corev1.NamespaceDefault
	}
	return corev1.NamespaceNodeLease
}

// noteCreated lets later objects use a new Namespace or CRD.
func (r *request) noteCreated(stored *unstructured.Unstructured) error {
	switch key := object.KeyOf(stored); {
	case key.IsNamespace():
		r.namespaces.Insert(key.Name)
	case key.GroupKind() == definitionKind:
		// This is what the API server's controller does once the CRD is stored.
		names, _, _ := unstructured.NestedMap(stored.Object, "spec", "names")
		if err := unstructured.SetNestedMap(stored.Object, names, "status", "acceptedNames"); err != nil {
			return err
		}
		definition := &apiextensionsv1.CustomResourceDefinition{}
		if err := runtime.DefaultUnstructuredConverter.FromUnstructured(stored.Object, definition); err != nil {
			return err
		}
		r.kinds[schema.GroupKind{Group: definition.Spec.Group, Kind: definition.Spec.Names.Kind}] = definition
	}
	return nil
}

// inNewNamespace has an object defaulted and validated in a stand-in. A right in a namespace that does not exist is a
// cluster-wide one, so the caller has it there too. Warnings would be about the stand-in.
func (r *request) inNewNamespace(ctx context.Context, sent *unstructured.Unstructured, resource schema.GroupVersionResource) (*unstructured.Unstructured, error) {
	namespace, standIn := sent.GetNamespace(), standInFor(resource.GroupResource())
	stored, err := r.quiet.Resource(resource).Namespace(standIn).Create(ctx, moved(sent, standIn),
		metav1.CreateOptions{DryRun: dryRun, FieldValidation: metav1.FieldValidationStrict})
	if apierrors.IsAlreadyExists(err) {
		// Only storage, which comes after every check, finds that out.
		return sent, nil
	} else if rejection, answered := errors.AsType[*apierrors.StatusError](err); answered {
		rejection.ErrStatus.Message = strings.ReplaceAll(rejection.ErrStatus.Message, standIn, namespace)
		return nil, rejection
	} else if err != nil {
		return nil, err
	}
	stored = moved(stored, namespace)
	if queuegate.Applies(stored.GroupVersionKind().GroupKind()) && stored.GetLabels()[kueue.QueueLabel] != "" {
		// The queue takes nothing in the stand-in.
		queueing.Mark(stored, true)
	}
	return stored, nil
}

// moved returns an object in another namespace, with the selectors that name its own.
func moved(obj *unstructured.Unstructured, namespace string) *unstructured.Unstructured {
	twin := obj.DeepCopy()
	twin.SetNamespace(namespace)
	if obj.GroupVersionKind().Group == policyv1alpha1.GroupVersion.Group {
		list, _, _ := unstructured.NestedFieldNoCopy(twin.Object, "spec", "resourceSelectors")
		selectors, _ := list.([]any)
		for _, item := range selectors {
			if selector, _ := item.(map[string]any); selector["namespace"] == obj.GetNamespace() {
				selector["namespace"] = namespace
			}
		}
	}
	return twin
}

// ofNewKind checks what it can of an object whose CRD comes with the plan. The hub reads such an object with as much
// care as one whose schema allows anything.
func (r *request) ofNewKind(ctx context.Context, sent *unstructured.Unstructured, definition *apiextensionsv1.CustomResourceDefinition) (*unstructured.Unstructured, error) {
	kind, namespaced := sent.GroupVersionKind(), definition.Spec.Scope == apiextensionsv1.NamespaceScoped
	if !slices.ContainsFunc(definition.Spec.Versions, func(v apiextensionsv1.CustomResourceDefinitionVersion) bool {
		return v.Served && v.Name == kind.Version
	}) {
		return nil, apierrors.NewBadRequest("its CRD does not serve the version " + kind.Version)
	}
	if err := setScope(sent, namespaced); err != nil {
		return nil, err
	}
	if resource := r.resourceOf(kind.GroupKind()); !r.caller.May(ctx, "create", resource, sent.GetNamespace(), "") {
		return nil, r.caller.Forbidden("create", resource, sent.GetNamespace(), sent.GetName())
	}
	if problems := validation.ValidateObjectMetaAccessor(sent, namespaced, validation.NameIsDNSSubdomain, field.NewPath("metadata")); len(problems) > 0 {
		return nil, apierrors.NewInvalid(kind.GroupKind(), sent.GetName(), problems)
	}
	r.warn("the CRD of %s is new, so its objects are taken as written, without its defaults and validation", kind.GroupKind())
	stored := writable(sent)
	stored.SetGeneration(1)
	stored.SetDeletionTimestamp(nil)
	return stored, nil
}
