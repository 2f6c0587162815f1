package inert

import (
	"slices"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	flotillav1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/flotilla/v1alpha1"
)

// ActiveSelector selects the APIServices that take effect on the hub. They are filtered because no edit could deactivate one.
const ActiveSelector = "!" + flotillav1alpha1.InertLabel

// Deactivate removes from an object whatever must not take effect on the hub. Use it only for the informer caches from
// which the API server admits and authorizes, never for what is stored.
func Deactivate(obj metav1.Object) {
	switch obj := obj.(type) {
	case *admissionv1.ValidatingWebhookConfiguration:
		obj.Webhooks = slices.DeleteFunc(obj.Webhooks, func(hook admissionv1.ValidatingWebhook) bool {
			return Claimed(ValidatingWebhooks, obj) || !reaches(obj, serviceOf(hook.ClientConfig))
		})
	case *admissionv1.MutatingWebhookConfiguration:
		obj.Webhooks = slices.DeleteFunc(obj.Webhooks, func(hook admissionv1.MutatingWebhook) bool {
			return Claimed(MutatingWebhooks, obj) || !reaches(obj, serviceOf(hook.ClientConfig))
		})
	case *admissionv1.ValidatingAdmissionPolicy:
		if Claimed(validatingPolicy, obj) {
			obj.Spec = admissionv1.ValidatingAdmissionPolicySpec{MatchConstraints: noRequest()}
		}
	case *admissionv1.MutatingAdmissionPolicy:
		if Claimed(mutatingPolicy, obj) {
			obj.Spec = admissionv1.MutatingAdmissionPolicySpec{MatchConstraints: noRequest()}
		}
	case *admissionv1.ValidatingAdmissionPolicyBinding:
		if Claimed(validatingPolicyBinding, obj) {
			obj.Spec.PolicyName = ""
		}
	case *admissionv1.MutatingAdmissionPolicyBinding:
		if Claimed(mutatingPolicyBinding, obj) {
			obj.Spec.PolicyName = ""
		}
	case *rbacv1.ClusterRoleBinding:
		if Claimed(ClusterRoleBinding, obj) {
			obj.Subjects = nil
		}
	case *rbacv1.RoleBinding:
		if Claimed(RoleBinding, obj) {
			obj.Subjects = nil
		}
	}
}

// noRequest has one rule with no operation, since no rule at all would match every request.
func noRequest() *admissionv1.MatchResources {
	return &admissionv1.MatchResources{
		NamespaceSelector: &metav1.LabelSelector{}, ObjectSelector: &metav1.LabelSelector{}, ResourceRules: []admissionv1.NamedRuleWithOperations{{}},
	}
}
