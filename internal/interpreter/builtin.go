package interpreter

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
	workv1alpha2 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha2"
)

// Rules read and change the objects of one kind. No method changes its arguments.
type Rules interface {
	WorkloadOf(template *unstructured.Unstructured) (*Workload, error)
	Revise(manifest *unstructured.Unstructured, share workv1alpha2.TargetCluster) (*unstructured.Unstructured, error)
	Retain(desired, observed *unstructured.Unstructured) (*unstructured.Unstructured, error)
	Reflect(observed *unstructured.Unstructured) (*runtime.RawExtension, workv1alpha1.Health, error)
	Aggregate(template *unstructured.Unstructured, fleet Fleet) (status map[string]any, changed bool, err error)
	Dependencies(template *unstructured.Unstructured) ([]Dependency, error)
}

// BuiltIn is the Rules of every kind that nothing customizes.
var BuiltIn Rules = builtIn{}

type builtIn struct{}

func (builtIn) WorkloadOf(template *unstructured.Unstructured) (*Workload, error) {
	return WorkloadOf(template)
}

func (builtIn) Revise(manifest *unstructured.Unstructured, share workv1alpha2.TargetCluster) (*unstructured.Unstructured, error) {
	return Revise(manifest, share), nil
}

func (builtIn) Retain(desired, observed *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	return Retain(desired, observed), nil
}

func (builtIn) Reflect(observed *unstructured.Unstructured) (*runtime.RawExtension, workv1alpha1.Health, error) {
	return Reflect(observed)
}

func (builtIn) Aggregate(template *unstructured.Unstructured, fleet Fleet) (map[string]any, bool, error) {
	return Aggregate(template, fleet)
}

func (builtIn) Dependencies(template *unstructured.Unstructured) ([]Dependency, error) {
	return DependenciesOf(template)
}
