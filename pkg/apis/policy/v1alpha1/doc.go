// Package v1alpha1 holds the policies that say where objects go, in what form and within what limits.
//
// +kubebuilder:object:generate=true
// +groupName=policy.karmada.io
package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// GroupVersion is the API group and version of this package's kinds.
var GroupVersion = schema.GroupVersion{Group: "policy.karmada.io", Version: "v1alpha1"}

// AddToScheme registers this package's kinds.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(GroupVersion, &PropagationPolicy{}, &PropagationPolicyList{}, &ClusterPropagationPolicy{}, &ClusterPropagationPolicyList{},
		&OverridePolicy{}, &OverridePolicyList{}, &ClusterOverridePolicy{}, &ClusterOverridePolicyList{},
		&ClusterTaintPolicy{}, &ClusterTaintPolicyList{}, &FederatedResourceQuota{}, &FederatedResourceQuotaList{})
	metav1.AddToGroupVersion(scheme, GroupVersion)
	return nil
}
