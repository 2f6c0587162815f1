package match

import (
	"fmt"

	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	policyv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/policy/v1alpha1"
)

// Candidate is a policy that selects an object, and why it has or has not won it.
type Candidate struct {
	Match
	Won bool
	// Reason reveals nothing about another policy, which the reader may not be allowed to see.
	Reason string
}

// Explain returns the policies that select the object: the one that Choose picks, then the others by rank.
func Explain(template Template, policies []*Policy) []Candidate {
	winner := Choose(template, policies)
	if winner == nil {
		return nil
	}
	candidates := []Candidate{{Match: *winner, Won: true, Reason: "selects it " + winner.precision.String()}}
	if priority(winner.Policy) != 0 {
		candidates[0].Reason += fmt.Sprintf(", with priority %d", priority(winner.Policy))
	}
	for _, other := range Rank(template, policies) {
		if other.Policy != winner.Policy {
			candidates = append(candidates, Candidate{Match: other, Reason: whyLost(other, *winner)})
		}
	}
	return candidates
}

func whyLost(loser, winner Match) string {
	order, decided := compare(loser, winner)
	switch {
	case order < 0 && decided <= onPriority:
		return "ranks higher, but the claim came first and it does not set preemption: Always"
	case order < 0:
		return "ranks higher, but the claim came first and only a higher priority can preempt"
	case decided == onScope:
		return "a PropagationPolicy comes before a ClusterPropagationPolicy"
	case decided == onPriority:
		return fmt.Sprintf("its priority, %d, is lower", priority(loser.Policy))
	case decided == onPrecision:
		return "selects it " + loser.precision.String() + ", which is less exact"
	}
	return "ties with the winner, and its name sorts later"
}

// String completes "selects it".
func (p precision) String() string {
	return [...]string{noMatch: "not at all", byKind: "by kind", byLabels: "by labels", byName: "by name"}[p]
}

// ExclusionReason says why no policy may select the object, or returns "".
func ExclusionReason(template Template) string {
	key := template.Key
	switch {
	case !excluded(template):
		return ""
	case object.ReservedKind(key.GroupKind()):
		return "the kind " + key.Kind + " is never propagated"
	case object.CreatedByHub(key, template.Labels):
		return "the hub made it for itself"
	case object.HubNamespace(key.Namespace):
		return "the namespace " + key.Namespace + " is the hub's own"
	case object.Reserved(key, nil):
		return "this namespace is the hub's own"
	case object.Reserved(key, template.Labels):
		return "it has the label " + clusterv1alpha1.SystemLabel + "=true"
	}
	return "its label " + policyv1alpha1.ClaimedByLabel + " hides it from policies"
}
