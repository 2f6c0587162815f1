package interpreter

import (
	"cmp"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	kjson "k8s.io/apimachinery/pkg/util/json"

	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
)

// generationStamp, in a custom resource's status item, is the generation of the template that the status is about.
const generationStamp = "resourceTemplateGeneration"

// caughtUp is false if a custom resource's controller says that it has not seen the present spec.
func caughtUp(observed fields) bool {
	status := observed.child("status")
	for _, part := range []fields{status, readiness(status)} {
		if seen, _ := part["observedGeneration"].(int64); seen > 0 && seen < observed.generation() {
			return false
		}
	}
	return true
}

func stampGeneration(item, observed fields) fields {
	if !caughtUp(observed) {
		return item
	}
	return item.with(templateGeneration(observed), generationStamp)
}

// Fields returns the member's status item, or nil if it has none.
func (m Member) Fields() (map[string]any, error) {
	var item map[string]any
	if m.Status != nil && len(m.Status.Raw) > 0 {
		if err := kjson.Unmarshal(m.Status.Raw, &item); err != nil {
			return nil, fmt.Errorf("reading the status from cluster %s: %w", m.Cluster, err)
		}
	}
	return item, nil
}

// customCopy is one member's copy of a custom resource.
type customCopy struct {
	Member
	status fields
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

func copiesOf(template *unstructured.Unstructured, fleet Fleet) (copies, error) {
	c := copies{Fleet: fleet, generation: template.GetGeneration()}
	for _, member := range fleet.Members {
		item, err := member.Fields()
		if err != nil {
			return c, err
		}
		current := member.Applied && !member.Unreachable && item[generationStamp] == any(c.generation)
		delete(item, generationStamp)
		delete(item, EndingStamp)
		c.all = append(c.all, customCopy{Member: member, status: item, current: current})
	}
	return c, nil
}

// leastAdvanced returns the status of the member that is furthest behind, among those that have one.
func (c copies) leastAdvanced() fields {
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
func (c copies) withSum(status fields, live bool, path ...string) fields {
	var total int64
	_, known := status.get(path...).(int64)
	for i, member := range c.all {
		count, counted := member.status.get(path...).(int64)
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
	return status.with(total, path...)
}

// withObservedGeneration sets the template's generation once every member has observed it, and else the stored one.
func (c copies) withObservedGeneration(status, stored fields) fields {
	const key = "observedGeneration"
	reported := stored.has(key) || slices.ContainsFunc(c.all, func(member customCopy) bool { return member.status.has(key) })
	if reported && c.placed() && !slices.ContainsFunc(c.all, func(member customCopy) bool { return !member.current }) {
		return status.with(c.generation, key)
	}
	return status.without(key).taking(stored, key)
}
