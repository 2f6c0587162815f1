package customkind

import (
	"errors"
	"fmt"

	metav1validation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation/field"

	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
	workv1alpha2 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha2"
	"github.com/flotilla-federation/flotilla/pkg/kinds/interpreter"
)

const maxComponents = 64

func readObject(result, _ any) (interpreter.Fields, error) {
	object, _ := result.(map[string]any)
	if _, named := object["metadata"].(map[string]any); !named {
		return nil, errors.New("it must be the whole object")
	}
	return object, nil
}

func readStatus(result, _ any) (interpreter.Fields, error) {
	status, ok := result.(map[string]any)
	if !ok && result != nil {
		return nil, errors.New("a status must be a table with names for keys")
	}
	return status, nil
}

func readHealth(result, _ any) (workv1alpha1.Health, error) {
	healthy, ok := result.(bool)
	if !ok {
		return workv1alpha1.HealthUnknown, errors.New("it must be true or false")
	}
	return interpreter.HealthOf(healthy), nil
}

// readList decodes a list. Nothing and an empty table of either shape are the empty list.
func readList[T any](result any) (list []T, err error) {
	if object, ok := result.(map[string]any); ok && len(object) == 0 {
		return nil, nil
	}
	err = interpreter.Decode(result, &list)
	return list, err
}

func readComponents(result, _ any) (*interpreter.Workload, error) {
	components, err := readList[workv1alpha2.Component](result)
	if err != nil || len(components) == 0 {
		return nil, err
	}
	if len(components) > maxComponents {
		return nil, fmt.Errorf("a workload may have at most %d components", maxComponents)
	}
	names := sets.New[string]()
	for i, component := range components {
		if component.Name == "" || len(component.Name) > interpreter.MaxComponentName || names.Has(component.Name) {
			return nil, fmt.Errorf("component %d needs a name of its own, of at most %d characters", i+1, interpreter.MaxComponentName)
		}
		if names.Insert(component.Name); component.Replicas < 0 {
			return nil, fmt.Errorf("component %s has a negative number of replicas", component.Name)
		}
	}
	return &interpreter.Workload{Components: components}, nil
}

func readDependencies(result, _ any) ([]interpreter.Dependency, error) {
	dependencies, err := readList[interpreter.Dependency](result)
	if err != nil {
		return nil, err
	}
	for i, d := range dependencies {
		if d.APIVersion == "" || d.Kind == "" || d.Name == "" && d.LabelSelector == nil {
			return nil, fmt.Errorf("dependency %d needs an apiVersion, a kind, and a name or a labelSelector", i+1)
		}
		problems := metav1validation.ValidateLabelSelector(d.LabelSelector, metav1validation.LabelSelectorValidationOptions{}, field.NewPath("labelSelector"))
		if len(problems) > 0 {
			return nil, fmt.Errorf("dependency %d: %w", i+1, problems[0])
		}
	}
	return dependencies, nil
}
