package interpreter

import (
	"fmt"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/utils/ptr"

	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
)

// definition is what one version of a CRD says of its objects.
type definition struct {
	// replicas is a path from the root; counted and selector are from the status. Each may be nil.
	replicas, counted, selector []string
	// status is the schema of the status, and conditions that of one of its conditions.
	status, conditions apiextensionsv1.JSONSchemaProps
}

// readyCounters are summed beside the scale subresource's count. An unreachable member has none of them.
var readyCounters = []string{"readyReplicas", "availableReplicas"}

// Defined returns what a version of a CRD says of its objects, by its subresources and its schema.
func Defined(version apiextensionsv1.CustomResourceDefinitionVersion) Layer {
	var d definition
	if version.Schema != nil && version.Schema.OpenAPIV3Schema != nil {
		d.status = version.Schema.OpenAPIV3Schema.Properties["status"]
		if items := d.status.Properties["conditions"].Items; items != nil && items.Schema != nil {
			d.conditions = *items.Schema
		}
	}
	subresources := ptr.Deref(version.Subresources, apiextensionsv1.CustomResourceSubresources{})
	var layer Layer
	if scale := subresources.Scale; scale != nil {
		d.replicas, d.counted = pathOf(scale.SpecReplicasPath, "."), pathOf(scale.StatusReplicasPath, ".status.")
		d.selector = pathOf(ptr.Deref(scale.LabelSelectorPath, ""), ".status.")
		layer.Workload, layer.scalable = d.workload, true
		layer.Revise = func(manifest Fields, replicas int32) (Fields, error) {
			return manifest.With(int64(replicas), d.replicas...), nil
		}
	}
	layer.Health = func(observed Fields) (workv1alpha1.Health, error) {
		return d.health(observed, subresources.Status != nil), nil
	}
	if subresources.Status != nil {
		layer.Aggregate, layer.Annotate = d.aggregate, d.annotate
	}
	return layer
}

func pathOf(dotted, prefix string) []string {
	if rest, found := strings.CutPrefix(dotted, prefix); found {
		return strings.Split(rest, ".")
	}
	return nil
}

func (d definition) workload(template Fields) (*Workload, error) {
	if !template.Has(d.replicas...) {
		// Only the kind's controller knows its default.
		return nil, nil
	}
	replicas, err := Count(template.Get(d.replicas...))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", strings.Join(d.replicas, "."), err)
	}
	// A template beside the count is a pod's by custom only, so one that does not read as such asks for nothing.
	needs, _ := PodTemplateRequirements(template.Child(d.replicas[:len(d.replicas)-1]...).Child("template"))
	return Replicated(template, replicas, needs), nil
}

func (d definition) health(observed Fields, hasController bool) workv1alpha1.Health {
	status := observed.Child("status")
	if ready := readiness(status); ready != nil {
		return HealthOf(isTrue(ready) && ObservedLatest(observed))
	}
	if _, standard := d.conditions.Properties["type"]; standard && hasController && len(status.List("conditions")) == 0 {
		return workv1alpha1.HealthUnknown
	}
	return workv1alpha1.Healthy
}

// annotate leaves alone the report of a copy that has nothing to merge.
func (d definition) annotate(item, observed Fields) Fields {
	if d.replicas == nil && !item.Has("observedGeneration") && len(conditionsByType(item)) == 0 {
		return item
	}
	return WithGeneration(item, observed)
}

func (d definition) aggregate(template Fields, fleet Fleet) (Fields, error) {
	copies, err := copiesOf(template, fleet)
	if err != nil {
		return nil, err
	}
	stored := template.Child("status")
	status := copies.withConditions(stored, stored, d.conditions)
	if d.counted != nil {
		for _, path := range [][]string{d.counted, {"updatedReplicas"}, readyCounters[:1], readyCounters[1:]} {
			status = copies.withSum(status, slices.Contains(readyCounters, path[len(path)-1]), path...)
		}
	}
	status = copies.withObservedGeneration(status, stored)
	if len(status) == 0 {
		return stored, nil
	}

	// What cannot be merged, and is needed, comes from the member that is furthest behind.
	last := copies.leastAdvanced()
	if d.selector != nil {
		status = status.WithFrom(last, d.selector...)
	}
	for _, name := range d.status.Required {
		merged := name == "conditions" || name == "observedGeneration" ||
			d.counted != nil && (name == d.counted[0] || name == "updatedReplicas" || slices.Contains(readyCounters, name))
		if !merged {
			status = status.WithFrom(last, name)
		}
		if zero := zeroes[d.status.Properties[name].Type]; !status.Has(name) && merged && zero != nil {
			status = status.With(zero, name)
		}
		if !status.Has(name) && d.status.Properties[name].Default == nil {
			return stored, nil
		}
	}
	return status, nil
}

var zeroes = map[string]any{"integer": int64(0), "array": []any{}}
