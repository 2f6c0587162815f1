package inert

import (
	"maps"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	apiregistrationv1 "k8s.io/kube-aggregator/pkg/apis/apiregistration/v1"

	flotillav1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/flotilla/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	policyv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/policy/v1alpha1"
)

// The kinds whose objects could take effect on the hub itself.
var (
	ValidatingWebhooks = schema.GroupKind{Group: admissionv1.GroupName, Kind: "ValidatingWebhookConfiguration"}
	MutatingWebhooks   = schema.GroupKind{Group: admissionv1.GroupName, Kind: "MutatingWebhookConfiguration"}
	APIService         = schema.GroupKind{Group: apiregistrationv1.GroupName, Kind: "APIService"}
	Definition         = schema.GroupKind{Group: apiextensionsv1.GroupName, Kind: "CustomResourceDefinition"}
	ClusterRole        = schema.GroupKind{Group: rbacv1.GroupName, Kind: "ClusterRole"}
	ClusterRoleBinding = schema.GroupKind{Group: rbacv1.GroupName, Kind: "ClusterRoleBinding"}
	RoleBinding        = schema.GroupKind{Group: rbacv1.GroupName, Kind: "RoleBinding"}

	validatingPolicy        = schema.GroupKind{Group: admissionv1.GroupName, Kind: "ValidatingAdmissionPolicy"}
	validatingPolicyBinding = schema.GroupKind{Group: admissionv1.GroupName, Kind: "ValidatingAdmissionPolicyBinding"}
	mutatingPolicy          = schema.GroupKind{Group: admissionv1.GroupName, Kind: "MutatingAdmissionPolicy"}
	mutatingPolicyBinding   = schema.GroupKind{Group: admissionv1.GroupName, Kind: "MutatingAdmissionPolicyBinding"}
)

// AppliesTo reports whether objects of this kind and namespace become inert when a policy claims them.
func AppliesTo(kind schema.GroupKind, namespace string) bool {
	switch kind {
	case APIService, Definition, ClusterRole, ClusterRoleBinding:
		return true
	case RoleBinding:
		return object.KubernetesNamespace(namespace)
	}
	return kind.Group == admissionv1.GroupName
}

// Claimed reports whether an object is for members only, because a policy has or once had a claim on it.
func Claimed(kind schema.GroupKind, obj metav1.Object) bool {
	return AppliesTo(kind, obj.GetNamespace()) && everClaimed(obj) &&
		obj.GetAnnotations()[flotillav1alpha1.OnHubAnnotation] != "true" && !object.Reserved(keyOf(kind, obj), obj.GetLabels())
}

func everClaimed(obj metav1.Object) bool {
	return obj != nil && (obj.GetAnnotations()[flotillav1alpha1.ClaimedAnnotation] == "true" ||
		obj.GetLabels()[policyv1alpha1.IDLabel] != "" || obj.GetLabels()[policyv1alpha1.ClusterIDLabel] != "")
}

func keyOf(kind schema.GroupKind, obj metav1.Object) object.Key {
	return object.Key{Group: kind.Group, Kind: kind.Kind, Namespace: obj.GetNamespace(), Name: obj.GetName()}
}

// Marks are the label and annotations that the hub sets, so that every replica can tell from the object whether it is inert.
type Marks struct {
	// Claimed is set once a policy has claimed it.
	Claimed bool
	// External lists the object's Services that the hub can reach.
	External string
	// Reason says why the object, or some of its webhooks, are inert. It is empty if they are not.
	Reason string
}

// MarksOn reads an object's marks.
func MarksOn(obj metav1.Object) Marks {
	return Marks{
		Claimed:  obj.GetAnnotations()[flotillav1alpha1.ClaimedAnnotation] == "true",
		External: obj.GetAnnotations()[flotillav1alpha1.ExternalServicesAnnotation], Reason: obj.GetLabels()[flotillav1alpha1.InertLabel],
	}
}

// DesiredMarks returns the marks that an object should have. old is nil on creation. An object that can refer to a
// Service must have its v1 Go type, and external reports whether a Service is of type ExternalName.
func DesiredMarks(kind schema.GroupKind, obj, old metav1.Object, external func(types.NamespacedName) bool) Marks {
	if !AppliesTo(kind, obj.GetNamespace()) || object.CreatedByHub(keyOf(kind, obj), obj.GetLabels()) {
		return Marks{}
	}
	marks, reached := Marks{Claimed: everClaimed(obj) || everClaimed(old)}, sets.New[string]()
	for _, service := range Services(obj) {
		if external(service) {
			reached.Insert(service.String())
		} else {
			marks.Reason = flotillav1alpha1.InertUnreachable
		}
	}
	marks.External = strings.Join(sets.List(reached), ",")
	if api, ok := obj.(*apiregistrationv1.APIService); ok && api.Spec.Service == nil {
		// The hub registers its own groups itself, so nothing would serve this one.
		marks.Reason = flotillav1alpha1.InertUnreachable
	}

	marked := &metav1.ObjectMeta{Namespace: obj.GetNamespace(), Name: obj.GetName(), Labels: obj.GetLabels(), Annotations: obj.GetAnnotations()}
	marks.SetOn(marked)
	// A claimed ClusterRole or CRD stays in effect on the hub. Only its aggregation, or its conversion webhook, does not.
	if crd, ok := obj.(*apiextensionsv1.CustomResourceDefinition); Claimed(kind, marked) && kind != ClusterRole && (!ok || converter(crd) != nil) {
		marks.Reason = flotillav1alpha1.InertClaimed
	}
	return marks
}

// SetOn writes the marks on an object, into new maps.
func (m Marks) SetOn(obj metav1.Object) {
	claimed := ""
	if m.Claimed {
		claimed = "true"
	}
	obj.SetAnnotations(with(with(obj.GetAnnotations(), flotillav1alpha1.ClaimedAnnotation, claimed), flotillav1alpha1.ExternalServicesAnnotation, m.External))
	obj.SetLabels(with(obj.GetLabels(), flotillav1alpha1.InertLabel, m.Reason))
}

// with returns values with one key set, or deleted if the value is empty. It does not modify values.
func with(values map[string]string, key, value string) map[string]string {
	if values[key] == value {
		return values
	}
	changed := map[string]string{}
	maps.Copy(changed, values)
	if changed[key] = value; value == "" {
		delete(changed, key)
	}
	return changed
}

// Services returns the Services that an object would have the API server call.
func Services(obj metav1.Object) []types.NamespacedName {
	var all []types.NamespacedName
	switch obj := obj.(type) {
	case *admissionv1.ValidatingWebhookConfiguration:
		for _, hook := range obj.Webhooks {
			all = append(all, serviceOf(hook.ClientConfig))
		}
	case *admissionv1.MutatingWebhookConfiguration:
		for _, hook := range obj.Webhooks {
			all = append(all, serviceOf(hook.ClientConfig))
		}
	case *apiregistrationv1.APIService:
		if service := obj.Spec.Service; service != nil {
			all = append(all, types.NamespacedName{Namespace: service.Namespace, Name: service.Name})
		}
	case *apiextensionsv1.CustomResourceDefinition:
		if config := converter(obj); config != nil && config.Service != nil {
			all = append(all, types.NamespacedName{Namespace: config.Service.Namespace, Name: config.Service.Name})
		}
	}
	return slices.DeleteFunc(all, func(service types.NamespacedName) bool { return service.Name == "" })
}

func serviceOf(config admissionv1.WebhookClientConfig) types.NamespacedName {
	if config.Service == nil {
		return types.NamespacedName{}
	}
	return types.NamespacedName{Namespace: config.Service.Namespace, Name: config.Service.Name}
}

// reaches reports, from the object's marks, whether the hub can call a Service. An empty name stands for a URL.
func reaches(obj metav1.Object, service types.NamespacedName) bool {
	return service.Name == "" || slices.Contains(strings.Split(MarksOn(obj).External, ","), service.String())
}
