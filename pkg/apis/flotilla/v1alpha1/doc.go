// Package v1alpha1 holds the kinds and keys that Flotilla adds to Karmada's API.
//
// +kubebuilder:object:generate=true
// +groupName=flotilla.dev
package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// GroupVersion is the API group and version of this package's kinds.
var GroupVersion = schema.GroupVersion{Group: "flotilla.dev", Version: "v1alpha1"}

// AddToScheme registers this package's kinds.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(GroupVersion, &Withdrawal{}, &WithdrawalList{})
	metav1.AddToGroupVersion(scheme, GroupVersion)
	return nil
}
