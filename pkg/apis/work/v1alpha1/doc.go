// Package v1alpha1 holds Work, the desired state of one object on one member cluster.
//
// +kubebuilder:object:generate=true
// +groupName=work.karmada.io
package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// GroupVersion is the API group and version of this package's kinds.
var GroupVersion = schema.GroupVersion{Group: "work.karmada.io", Version: "v1alpha1"}

// AddToScheme registers this package's kinds.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(GroupVersion, &Work{}, &WorkList{})
	metav1.AddToGroupVersion(scheme, GroupVersion)
	return nil
}
