package explain

import (
	policyv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/policy/v1alpha1"
	reviewv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/review/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/match"
)

// nearest is how many policies are suggested for an object that none selects.
const nearest = 3

func policyReference(policy *match.Policy) Reference {
	return scoped(policyv1alpha1.GroupVersion, "PropagationPolicy", policy.Namespace, policy.Name)
}

func (s *story) tellPolicies() {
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
