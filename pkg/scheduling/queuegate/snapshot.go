package queuegate

import (
	"k8s.io/apimachinery/pkg/api/meta"

	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
	kueue "github.com/flotilla-federation/flotilla/pkg/apis/external/kueue/v1beta2"
	workv1alpha2 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha2"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/binding"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/placement"
)

// Snapshot is the queue's state for one template at one moment. It is the zero value for a template that the queue
// has nothing to do with. Its objects are shared and must not be changed.
type Snapshot struct {
	// Workload is the one that has the name of a queued template's Workload, or nil. Check turns it into a Verdict.
	Workload *kueue.Workload
	// Flavors holds the Workload's assigned ResourceFlavors by name.
	Flavors map[string]*kueue.ResourceFlavor
	// Searched is set once the dispatch controller has looked for a member for the Workload. Obstacle then says why
	// none fits, and is nil if the Workload needs none.
	Searched bool
	Obstacle *placement.Decision
	// Route is set for a ProvisioningRequest or a PodTemplate.
	Route Route
}

// Flavor returns one of Flavors, or nil.
func (s Snapshot) Flavor(name string) *kueue.ResourceFlavor { return s.Flavors[name] }

// Filter rejects the clusters that lack nodes of the Workload's flavors. It checks each cluster once, so that all of a
// decision sees the same answer.
func (s Snapshot) Filter(nodes Nodes) Filter {
	check, checked := FlavorFilter(s.Workload, s.Flavor, nodes), map[string]placement.Rejection{}
	return func(cluster *clusterv1alpha1.Cluster) placement.Rejection {
		rejection, known := checked[cluster.Name]
		if !known {
			rejection = check(cluster)
			checked[cluster.Name] = rejection
		}
		return rejection
	}
}

// QueuedCondition returns the Scheduled condition for a queued template's binding that the scheduler did not run for,
// or nil to keep the stored condition.
func (s Snapshot) QueuedCondition(verdict Verdict, b *binding.Binding) *placement.Decision {
	stored := meta.FindStatusCondition(b.Status.Conditions, workv1alpha2.ConditionScheduled)
	waited := stored != nil && stored.Reason == workv1alpha2.ReasonQueued
	switch {
	case !verdict.Blocked() && waited:
		return &placement.Decision{Reason: workv1alpha2.ReasonUnschedulable, Message: "the queue no longer holds it, but its scheduling is " +
			"suspended or left to another scheduler, no policy selects it, or its Events name a problem"}
	case !verdict.Blocked() || len(b.Spec.Clusters) > 0:
		return nil
	}
	decision := &placement.Decision{Reason: workv1alpha2.ReasonQueued, Message: verdict.Message}
	if w := s.Workload; w != nil && MayNeedMember(w) && MemberOf(w) == "" {
		switch {
		case !s.Searched && waited:
			return nil
		case s.Obstacle != nil:
			decision.Message += "; no member can take it: " + s.Obstacle.Message
			decision.Verdicts = s.Obstacle.Verdicts
		}
	}
	return decision
}
