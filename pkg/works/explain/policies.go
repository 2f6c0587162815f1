package explain

import (
	"maps"
	"slices"

	policyv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/policy/v1alpha1"
	reviewv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/review/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/clusternames"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/match"
)

// nearest is how many policies are suggested for an object that none selects.
const nearest = 3

func policyReference(policy *match.Policy) Reference {
	return scoped(policyv1alpha1.GroupVersion, "PropagationPolicy", policy.Namespace, policy.Name)
}

func (s *builder) addPolicies() {
	for _, standing := range s.Standings {
		if policy := policyReference(standing.Policy); s.mayRead(policy) {
			s.Policies = append(s.Policies, reviewv1alpha1.PolicyStanding{Policy: policy, Won: standing.Won, Reason: standing.Reason})
		} else {
			s.Withheld.Policies++
			s.Withheld.Winner = s.Withheld.Winner || standing.Won
		}
	}
	for _, near := range s.Near {
		switch policy := policyReference(near.Policy); {
		case len(s.Nearest) == nearest:
			return
		case s.mayRead(policy):
			item := reviewv1alpha1.NearPolicy{Policy: policy}
			for _, mismatch := range near.Mismatches {
				item.Mismatches = append(item.Mismatches, reviewv1alpha1.Mismatch(mismatch))
			}
			s.Nearest = append(s.Nearest, item)
		case policy.Namespace == "" || policy.Namespace == s.Subject.Key.Namespace:
			// Even a count would let one tenant try out names against the policies of another.
			s.Withheld.Policies++
		}
	}
}

// maxUnknown is how many unknown names are told for one policy.
const maxUnknown = 10

// addUnknownNames warns of the names in the object's policies that no Cluster has.
func (s *builder) addUnknownNames() {
	if s.Binding == nil {
		return
	}
	existing := slices.Sorted(maps.Keys(s.Fleet))
	warn := func(prefix string, lists []clusternames.List) {
		for _, sentence := range clusternames.Warnings(lists, existing, maxUnknown) {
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
