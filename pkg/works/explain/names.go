package explain

import (
	"maps"
	"slices"

	"github.com/flotilla-federation/flotilla/pkg/scheduling/clusternames"
)

// mostUnknown is how many unknown names are told for one policy.
const mostUnknown = 10

// tellUnknownNames warns of the names in the object's policies that no Cluster has.
func (s *story) tellUnknownNames() {
	if s.Binding == nil {
		return
	}
	existing := slices.Sorted(maps.Keys(s.Fleet))
	warn := func(prefix string, lists []clusternames.List) {
		for _, sentence := range clusternames.Warnings(lists, existing, mostUnknown) {
			s.Warnings = append(s.Warnings, prefix+sentence)
		}
	}
	if len(s.Standings) > 0 && !s.Withheld.Winner {
		warn("", clusternames.InPolicy(&s.Standings[0].Policy.Spec))
	} else if placement := s.Binding.Spec.Placement; placement != nil {
		warn("", clusternames.InPlacement(placement))
	}
	for _, policy := range s.Selected {
		if ref := overrideReference(policy.Namespace, policy.Name); s.mayRead(ref) {
			warn(ref.Kind+" "+ref.Name+": ", clusternames.InOverride(&policy.Spec))
		}
	}
}
