package interpreter

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
	workv1alpha2 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha2"
)

// Member is what is known of one cluster's copy.
type Member struct {
	Cluster string
	// Status is from Reflect, and nil if not reported yet.
	Status *runtime.RawExtension
	// Applied is true when the copy is at the hub's latest manifest.
	Applied bool
	// Held means that the copy is left as it is on purpose. Its generation says whether it is behind.
	Held bool
	// Waiting means that a staged rollout keeps the copy at an earlier revision.
	Waiting bool
	// AppliedMessage and Health are as in the binding.
	AppliedMessage string
	Health         workv1alpha1.Health
	// Unreachable means that Status is the last known: nothing of it is ready, available or rolled out.
	Unreachable bool
}

// Fleet is what is known of all of a template's copies.
type Fleet struct {
	// Members are the clusters that should have a copy, sorted by name.
	Members []Member
	// Incomplete means that the scheduler could not place everything.
	Incomplete bool
	// Retired counts a Job's pods on clusters that it has left.
	Retired workv1alpha2.PodCounts
	// Duplicated means that each member runs the whole workload, so no sum of theirs completes a Job.
	Duplicated bool
	// LeastAdvanced asks for the replica counts of the least advanced member in place of the sums.
	LeastAdvanced bool
	// Released means that the template has not changed since it lost its policy, but for the removal of the claim.
	Released bool
	// Staged is nil unless a staged rollout is under way or has stopped.
	Staged *Staged
	// Now dates the conditions that change.
	Now time.Time
}

// placed reports whether the members, between them, have been given everything.
func (f Fleet) placed() bool { return len(f.Members) > 0 && !f.Incomplete }

// now has the precision that the API stores.
func (f Fleet) now() metav1.Time { return metav1.NewTime(f.Now.Truncate(time.Second)) }

// report is a Member with its status item decoded.
type report[I any] struct {
	Member
	item I
}

// aggregating makes a Kind's aggregate from a function of the stored status S and the members' items I. That function
// must replace the status's slices and maps, not write to them.
func aggregating[S, I any](merge func(status *S, template Fields, reports []report[I], fleet Fleet)) func(Fields, Fleet) (map[string]any, bool, error) {
	return func(template Fields, fleet Fleet) (map[string]any, bool, error) {
		var stored S
		if err := template.Decode(&stored, "status"); err != nil {
			return nil, false, err
		}
		reports := make([]report[I], len(fleet.Members))
		for i, member := range fleet.Members {
			item, err := readItem[I](member.Status)
			if err != nil {
				return nil, false, fmt.Errorf("reading the status from cluster %s: %w", member.Cluster, err)
			}
			reports[i] = report[I]{Member: member, item: item}
		}
		merged := stored
		merge(&merged, template, reports, fleet)
		if equality.Semantic.DeepEqual(merged, stored) {
			return template.Child("status"), false, nil
		}
		status, err := runtime.DefaultUnstructuredConverter.ToUnstructured(&merged)
		return status, err == nil, err
	}
}

// TypedAggregate makes a Layer's Aggregate from a function that merges the copies' statuses into the template's. That
// function must replace the status's slices and maps, not write to them.
func TypedAggregate[S any](merge func(status *S, template Fields, copies []S, now metav1.Time)) func(Fields, Fleet) (Fields, error) {
	aggregate := aggregating(func(status *S, template Fields, reports []report[S], fleet Fleet) {
		var copies []S
		for _, member := range reports {
			copies = append(copies, member.item)
		}
		merge(status, template, copies, fleet.now())
	})
	return func(template Fields, fleet Fleet) (Fields, error) {
		status, _, err := aggregate(template, fleet)
		return status, err
	}
}

// firstPhase returns the first of order that a member is in. A member in none of them counts as pending, and so does
// whatever has not been placed.
func firstPhase[P comparable](phases []P, fleet Fleet, pending P, order ...P) P {
	first := len(order) - 1
	if !fleet.placed() {
		first = slices.Index(order, pending)
	}
	for _, phase := range phases {
		if !slices.Contains(order, phase) {
			phase = pending
		}
		first = min(first, slices.Index(order, phase))
	}
	return order[first]
}

// withItem returns a copy of items in which the one at index is item. A negative index appends it.
func withItem[T any](items []T, index int, item T) []T {
	items = slices.Clone(items)
	if index < 0 {
		return append(items, item)
	}
	items[index] = item
	return items
}

// joinSome joins the first few notes on clusters for a message. The binding has all of them.
func joinSome(notes []string) string {
	const most = 5
	if len(notes) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(notes[:most], ", "), len(notes)-most)
	}
	return strings.Join(notes, ", ")
}

// latest returns the later of two times, either of which may be nil.
func latest(a, b *metav1.Time) *metav1.Time {
	if a == nil || a.Before(b) {
		return b
	}
	return a
}
