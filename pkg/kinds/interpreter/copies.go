package interpreter

import (
	"cmp"
	"fmt"
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	kjson "k8s.io/apimachinery/pkg/util/json"

	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
)

// generationKey, in a custom resource's status item, is the generation of the template that the status is about.
const generationKey = "resourceTemplateGeneration"

// ObservedLatest is false if a custom resource's controller says that it has not seen the present spec.
func ObservedLatest(observed Fields) bool {
	status := observed.Child("status")
	for _, part := range []Fields{status, readiness(status)} {
		if seen, _ := part["observedGeneration"].(int64); seen > 0 && seen < observed.generation() {
			return false
		}
	}
	return true
}

// WithGeneration adds the generation of the template to a status item, if the status is about the present spec.
func WithGeneration(item, observed Fields) Fields {
	if !ObservedLatest(observed) {
		return item
	}
	return item.With(templateGeneration(observed), generationKey)
}

// Item returns the member's status item, or nil if it has none.
func (m Member) Item() (Fields, error) {
	var item map[string]any
	if m.Status != nil && len(m.Status.Raw) > 0 {
		if err := kjson.Unmarshal(m.Status.Raw, &item); err != nil {
			return nil, fmt.Errorf("reading the status from cluster %s: %w", m.Cluster, err)
		}
	}
	return item, nil
}

// OwnStatus returns the member's status without the keys that an agent adds.
func (m Member) OwnStatus() (Fields, error) {
	item, err := m.Item()
	return item.Without(generationKey).Without(OutcomeKey), err
}

// customCopy is one member's copy of a custom resource.
type customCopy struct {
	Member
	status Fields
	// current is true when the status is live, and about the template's present generation.
	current bool
}

func (c customCopy) name() string {
	if c.Unreachable {
		return c.Cluster + " (unreachable)"
	}
	return c.Cluster
}

// copies are all of a custom resource's.
type copies struct {
	Fleet
	generation int64
	all        []customCopy
}

func copiesOf(template Fields, fleet Fleet) (copies, error) {
	c := copies{Fleet: fleet, generation: template.generation()}
	for _, member := range fleet.Members {
		item, err := member.Item()
		if err != nil {
			return c, err
		}
		current := member.Applied && !member.Unreachable && item[generationKey] == any(c.generation)
		delete(item, generationKey)
		delete(item, OutcomeKey)
		c.all = append(c.all, customCopy{Member: member, status: item, current: current})
	}
	return c, nil
}

// leastAdvanced returns the status of the member that is furthest behind, among those that have one.
func (c copies) leastAdvanced() Fields {
	if len(c.all) == 0 {
		return nil
	}
	stage := func(member customCopy) int {
		return slices.Index([]bool{
			len(member.status) > 0 && !member.current, member.current && member.Health != workv1alpha1.Healthy, member.current, true,
		}, true)
	}
	return slices.MinFunc(c.all, func(a, b customCopy) int { return cmp.Compare(stage(a), stage(b)) }).status
}

// withSum sets a counter that a member or the status has. With live, unreachable members count nothing.
func (c copies) withSum(status Fields, live bool, path ...string) Fields {
	var total int64
	_, known := status.Get(path...).(int64)
	for i, member := range c.all {
		count, counted := member.status.Get(path...).(int64)
		if known = known || counted; live && member.Unreachable {
			count = 0
		}
		if c.LeastAdvanced && i > 0 {
			total = min(total, count)
		} else {
			total += count
		}
	}
	if !known {
		return status
	}
	return status.With(total, path...)
}

// withObservedGeneration sets the template's generation once every member has observed it, and else the stored one.
func (c copies) withObservedGeneration(status, stored Fields) Fields {
	const key = "observedGeneration"
	reported := stored.Has(key) || slices.ContainsFunc(c.all, func(member customCopy) bool { return member.status.Has(key) })
	if reported && c.placed() && !slices.ContainsFunc(c.all, func(member customCopy) bool { return !member.current }) {
		return status.With(c.generation, key)
	}
	return status.Without(key).WithFrom(stored, key)
}

// LeastAdvancedStatus gives a template the status of its least advanced copy, with these counters summed. It suits kinds that
// mostly run in one cluster, and needs WithGeneration as the layer's Annotate.
func LeastAdvancedStatus(counters ...string) func(Fields, Fleet) (Fields, error) {
	return func(template Fields, fleet Fleet) (Fields, error) {
		copies, err := copiesOf(template, fleet)
		if err != nil {
			return nil, err
		}
		stored, status := template.Child("status"), copies.leastAdvanced()
		for _, counter := range counters {
			status = copies.withSum(status, counter == "running", counter)
		}
		return copies.withObservedGeneration(copies.withConditions(status, stored, apiextensionsv1.JSONSchemaProps{}), stored), nil
	}
}
