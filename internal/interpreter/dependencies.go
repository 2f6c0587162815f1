package interpreter

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// Dependency names an object that another needs, or selects several by their labels.
type Dependency struct {
	APIVersion    string                `json:"apiVersion"`
	Kind          string                `json:"kind"`
	Namespace     string                `json:"namespace,omitempty"`
	Name          string                `json:"name,omitempty"`
	LabelSelector *metav1.LabelSelector `json:"labelSelector,omitempty"`
}

// DependenciesOf returns what an object of a built-in kind needs.
func DependenciesOf(*unstructured.Unstructured) ([]Dependency, error) { return nil, nil }

// PodDependencies returns what a pod in a namespace needs.
func PodDependencies(*corev1.PodSpec, string) []Dependency { return nil }
