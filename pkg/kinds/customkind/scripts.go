package customkind

import (
	"errors"
	"fmt"

	metav1validation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation/field"

	configv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/config/v1alpha1"
	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
	workv1alpha2 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha2"
	"github.com/flotilla-federation/flotilla/pkg/kinds/interpreter"
	"github.com/flotilla-federation/flotilla/pkg/kinds/lua"
)

// The functions that scripts define.
const (
	getReplicas     = "GetReplicas"
	getComponents   = "GetComponents"
	reviseReplica   = "ReviseReplica"
	retain          = "Retain"
	reflectStatus   = "ReflectStatus"
	aggregateStatus = "AggregateStatus"
	interpretHealth = "InterpretHealth"
	getDependencies = "GetDependencies"
)

// Operation is one script of a customization.
type Operation struct {
	// Field is its name under spec.customizations, and Function is what Source defines.
	Field, Function, Source string
}

// Shared reports whether several customizations of a kind may have the operation.
func (o Operation) Shared() bool { return o.Function == getDependencies }

// OperationsOf returns the scripts that are set.
func OperationsOf(c configv1alpha1.Customizations) []Operation {
	var all []Operation
	add := func(name, function string, lua *configv1alpha1.Script) {
		if lua != nil {
			all = append(all, Operation{Field: name, Function: function, Source: lua.LuaScript})
		}
	}
	add("replicaResource", getReplicas, c.ReplicaResource)
	add("componentResource", getComponents, c.ComponentResource)
	add("replicaRevision", reviseReplica, c.ReplicaRevision)
	add("retention", retain, c.Retention)
	add("statusReflection", reflectStatus, c.StatusReflection)
	add("statusAggregation", aggregateStatus, c.StatusAggregation)
	add("healthInterpretation", interpretHealth, c.HealthInterpretation)
	add("dependencyInterpretation", getDependencies, c.DependencyInterpretation)
	return all
}

// compiledScript is a compiled Operation. One that does not compile fails at each call.
type compiledScript struct {
	customization, function string
	script                  *lua.Script
	err                     error
}

func compile(customization *configv1alpha1.ResourceInterpreterCustomization) []compiledScript {
	var compiledScripts []compiledScript
	for _, operation := range OperationsOf(customization.Spec.Customizations) {
		compiled, err := lua.Compile(operation.Source, operation.Function)
		compiledScripts = append(compiledScripts, compiledScript{customization: customization.Name, function: operation.Function, script: compiled, err: err})
	}
	return compiledScripts
}

// call runs a script, and passes its first two results to read.
func call[T any](h compiledScript, read func(first, second any) (T, error), args ...any) (result T, err error) {
	if h.err != nil {
		return result, fmt.Errorf("customization %s: %s: %w", h.customization, h.function, h.err)
	}
	wanted := 1
	if h.function == getReplicas {
		wanted = 2
	}
	results, err := h.script.Call(wanted, args...)
	if err != nil {
		return result, fmt.Errorf("customization %s: %w", h.customization, err)
	}
	results = append(results, nil)
	if result, err = read(results[0], results[1]); err != nil {
		return result, fmt.Errorf("customization %s: the result of %s: %w", h.customization, h.function, err)
	}
	return result, nil
}

// scripted returns the layers of a kind's scripts, which are in the order of their customizations' names.
func scripted(compiledScripts []compiledScript) []interpreter.Layer {
	var components, others []interpreter.Layer
	var dependencies []compiledScript
	for _, h := range compiledScripts {
		switch h.function {
		case getComponents:
			components = append(components, h.layer())
		case getDependencies:
			dependencies = append(dependencies, h)
		default:
			others = append(others, h.layer())
		}
	}
	if len(dependencies) > 0 {
		others = append(others, interpreter.Layer{Dependencies: merged(dependencies)})
	}
	return append(components, others...)
}

func (h compiledScript) layer() (layer interpreter.Layer) {
	switch h.function {
	case getReplicas:
		layer.Workload = h.replicas
	case getComponents:
		layer.Workload = func(template interpreter.Fields) (*interpreter.Workload, error) {
			return call(h, readComponents, map[string]any(template))
		}
	case reviseReplica:
		layer.Revise = func(manifest interpreter.Fields, replicas int32) (interpreter.Fields, error) {
			return call(h, readObject, map[string]any(manifest), int64(replicas))
		}
	case retain:
		layer.Retain = func(desired, observed interpreter.Fields) (interpreter.Fields, error) {
			return call(h, readObject, map[string]any(desired), map[string]any(observed))
		}
	case reflectStatus:
		layer.Status = func(observed interpreter.Fields) (interpreter.Fields, error) {
			return call(h, readStatus, map[string]any(observed))
		}
	case interpretHealth:
		layer.Health = func(observed interpreter.Fields) (workv1alpha1.Health, error) {
			return call(h, readHealth, map[string]any(observed))
		}
	case aggregateStatus:
		layer.Aggregate = h.aggregate
	}
	return layer
}

func (h compiledScript) replicas(template interpreter.Fields) (*interpreter.Workload, error) {
	return call(h, func(count, requirements any) (*interpreter.Workload, error) {
		var needs workv1alpha2.PodRequirements
		replicas, err := interpreter.Count(count)
		if err == nil {
			err = interpreter.Decode(requirements, &needs)
		}
		if err != nil {
			return nil, err
		}
		return interpreter.Replicated(template, replicas, needs), nil
	}, map[string]any(template))
}

func (h compiledScript) aggregate(template interpreter.Fields, fleet interpreter.Fleet) (interpreter.Fields, error) {
	var items []any
	for _, member := range fleet.Members {
		item := map[string]any{"clusterName": member.Cluster, "applied": member.Applied, "health": string(member.Health)}
		if member.AppliedMessage != "" {
			item["appliedMessage"] = member.AppliedMessage
		}
		status, err := member.Item()
		if err != nil {
			return nil, err
		}
		if delete(status, interpreter.OutcomeKey); status != nil {
			item["status"] = map[string]any(status)
		}
		items = append(items, item)
	}
	var list any
	if len(items) > 0 {
		list = items
	}
	return call(h, func(result, _ any) (interpreter.Fields, error) {
		object, err := readObject(result, nil)
		if err != nil {
			return nil, err
		}
		return readStatus(object["status"], nil)
	}, map[string]any(template), list)
}

func merged(compiledScripts []compiledScript) func(interpreter.Fields) ([]interpreter.Dependency, error) {
	return func(template interpreter.Fields) ([]interpreter.Dependency, error) {
		var all []interpreter.Dependency
		seen := sets.New[string]()
		for _, h := range compiledScripts {
			found, err := call(h, readDependencies, map[string]any(template))
			if err != nil {
				return nil, err
			}
			for _, d := range found {
				if id := fmt.Sprintf("%q %v", []string{d.APIVersion, d.Kind, d.Namespace, d.Name}, d.LabelSelector); !seen.Has(id) {
					seen.Insert(id)
					all = append(all, d)
				}
			}
		}
		return all, nil
	}
}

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
