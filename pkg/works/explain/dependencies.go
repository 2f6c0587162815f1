package explain

import (
	"fmt"

	"k8s.io/apimachinery/pkg/util/sets"

	reviewv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/review/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/binding"
)

// Need is an object that the template refers to.
type Need struct {
	// Object has no name if it stands for a Selector that is not known to match anything.
	Object   Reference
	Selector string
	// Absent is set if the hub is known not to have it.
	Absent bool
	// Binding may be nil.
	Binding *binding.Binding
}

// Parent is an object that takes the template along to its clusters, or would if its policy said so.
type Parent struct {
	Object   Reference
	Clusters int
	// Alone is its binding if that does not propagate dependencies.
	Alone *binding.Binding
}

func (s *builder) addDependencies() {
	for _, need := range s.Dependencies {
		if s.mayRead(need.Object) {
			message, trouble := s.meets(need)
			s.Needs = append(s.Needs, reviewv1alpha1.Dependency{Object: need.Object, Message: message, Trouble: trouble})
		} else {
			s.Withheld.Dependencies++
		}
	}
	for _, parent := range s.Parents {
		switch {
		case !s.mayRead(parent.Object), parent.Alone != nil && !s.mayRead(bindingReference(parent.Alone)):
			s.Withheld.Dependencies++
		case parent.Alone != nil:
			s.NeededBy = append(s.NeededBy, reviewv1alpha1.Dependency{Object: parent.Object, Message: "does not take it along, as propagateDeps is not set"})
		default:
			s.NeededBy = append(s.NeededBy, reviewv1alpha1.Dependency{Object: parent.Object, Message: "needs it on " + count(parent.Clusters, "cluster")})
		}
	}
}

// meets says whether a dependency is where the object is.
func (s *builder) meets(need Need) (message string, trouble bool) {
	wanted, follows := binding.WantedClusters(s.Binding), s.Binding.Spec.PropagateDeps
	applied := sets.New[string]()
	if need.Binding != nil {
		if !s.mayRead(bindingReference(need.Binding)) {
			return "has a binding that you may not read", false
		}
		for _, item := range need.Binding.Status.AggregatedStatus {
			if item.Applied {
				applied.Insert(item.ClusterName)
			}
		}
	}
	switch lacking := wanted.Difference(applied).Len(); {
	case !follows && (need.Binding == nil || !binding.WantedClusters(need.Binding).IsSuperset(wanted)):
		// Members may well have their own.
		return "not sent along, as propagateDeps is not set", false
	case need.Absent && need.Selector != "":
		return "nothing on the hub has the labels " + need.Selector, true
	case need.Absent:
		return "does not exist on the hub", true
	case wanted.Len() == 0:
		return "follows once the object has a cluster", false
	case lacking > 0:
		return fmt.Sprintf("not applied on %d of its %s", lacking, count(wanted.Len(), "cluster")), true
	}
	return "on each of its clusters", false
}
