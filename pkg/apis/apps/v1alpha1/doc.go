// Package v1alpha1 holds WorkloadRebalancer, which has workloads scheduled again from scratch.
//
// +kubebuilder:object:generate=true
// +groupName=apps.karmada.io
package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// GroupVersion is the API group and version of this package's kinds.
var GroupVersion = schema.GroupVersion{Group: "apps.karmada.io", Version: "v1alpha1"}

// AddToScheme registers this package's kinds.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(GroupVersion, &WorkloadRebalancer{}, &WorkloadRebalancerList{})
	metav1.AddToGroupVersion(scheme, GroupVersion)
	return nil
}
