package conversion

import (
	"errors"
	"fmt"
	"slices"

	"k8s.io/utils/ptr"

	"github.com/flotilla-federation/flotilla/pkg/apis/external/kueue/v1beta1"
	kueue "github.com/flotilla-federation/flotilla/pkg/apis/external/kueue/v1beta2"
)

// MaxTopologyValues limits the domains times the levels of one topologyAssignment. v1beta2 can name billions in a line,
// and v1beta1 has to spell each out.
const MaxTopologyValues = 100_000

// ErrTopologyTooLarge is the answer to more than MaxTopologyValues.
var ErrTopologyTooLarge = fmt.Errorf("must have at most %d values over all domains and levels", MaxTopologyValues)

func inTopologies(change step) step {
	return in("admission", each("podSetAssignments", in("topologyAssignment", change)))
}

func topologyUp(assignment fields) error {
	var domains []v1beta1.TopologyDomain
	if err := assignment.take("domains", &domains); err != nil {
		return err
	}
	// Domains of one depth make one slice. Admission then refuses any that is not as deep as the levels.
	encoded := []kueue.TopologySlice{}
	for len(domains) > 0 {
		n := slices.IndexFunc(domains, func(d v1beta1.TopologyDomain) bool { return len(d.Values) != len(domains[0].Values) })
		if n < 0 {
			n = len(domains)
		}
		encoded, domains = append(encoded, sliceOf(domains[:n])), domains[n:]
	}
	return assignment.set("slices", encoded)
}

func sliceOf(domains []v1beta1.TopologyDomain) kueue.TopologySlice {
	slice := kueue.TopologySlice{DomainCount: int32(len(domains))}
	slice.PodCounts.Universal, slice.PodCounts.Individual = column(domains, func(d v1beta1.TopologyDomain) int32 { return d.Count })
	for level := range domains[0].Values {
		universal, individual := column(domains, func(d v1beta1.TopologyDomain) string { return d.Values[level] })
		values := kueue.LevelValues{Universal: universal}
		if universal == nil {
			values.Individual = &kueue.IndividualValues{Roots: individual}
		}
		slice.ValuesPerLevel = append(slice.ValuesPerLevel, values)
	}
	return slice
}

// column returns the one value that all domains have, or else that of each.
func column[T comparable](domains []v1beta1.TopologyDomain, of func(v1beta1.TopologyDomain) T) (universal *T, individual []T) {
	for _, domain := range domains {
		individual = append(individual, of(domain))
	}
	if slices.ContainsFunc(individual, func(value T) bool { return value != individual[0] }) {
		return nil, individual
	}
	return &individual[0], nil
}

func topologyDown(assignment fields) error {
	var topology kueue.TopologyAssignment
	if err := errors.Join(assignment.get("levels", &topology.Levels), assignment.take("slices", &topology.Slices)); err != nil {
		return err
	}
	// The server also converts what admission has yet to refuse.
	if err := CheckTopology(&topology); err != nil {
		return fmt.Errorf("slices: %w", err)
	}
	domains := []v1beta1.TopologyDomain{}
	for _, slice := range topology.Slices {
		for i := range int(slice.DomainCount) {
			domains = append(domains, domainOf(slice, i))
		}
	}
	return assignment.set("domains", domains)
}

func domainOf(slice kueue.TopologySlice, i int) v1beta1.TopologyDomain {
	var domain v1beta1.TopologyDomain
	if counts := slice.PodCounts; counts.Universal != nil {
		domain.Count = *counts.Universal
	} else {
		domain.Count = counts.Individual[i]
	}
	for _, level := range slice.ValuesPerLevel {
		if values := level.Individual; values != nil {
			domain.Values = append(domain.Values, ptr.Deref(values.Prefix, "")+values.Roots[i]+ptr.Deref(values.Suffix, ""))
		} else {
			domain.Values = append(domain.Values, *level.Universal)
		}
	}
	return domain
}

// CheckTopology says why an assignment cannot be spelled out as domains.
func CheckTopology(topology *kueue.TopologyAssignment) error {
	values := 0
	for i, slice := range topology.Slices {
		domains := int(slice.DomainCount)
		if len(slice.ValuesPerLevel) != len(topology.Levels) {
			return fmt.Errorf("each domain needs one value for each of the %d levels", len(topology.Levels))
		}
		if counts := slice.PodCounts; !oneOrEach(counts.Universal != nil, len(counts.Individual), domains) {
			return fmt.Errorf("slices[%d].podCounts needs either a universal count or %d individual ones", i, domains)
		}
		for j, level := range slice.ValuesPerLevel {
			roots := ptr.Deref(level.Individual, kueue.IndividualValues{}).Roots
			if level.Universal != nil && level.Individual != nil || !oneOrEach(level.Universal != nil, len(roots), domains) {
				return fmt.Errorf("slices[%d].valuesPerLevel[%d] needs either a universal value or %d individual roots", i, j, domains)
			}
		}
		if values += max(domains, 0) * max(len(topology.Levels), 1); values > MaxTopologyValues {
			return ErrTopologyTooLarge
		}
	}
	return nil
}

func oneOrEach(universal bool, individual, domains int) bool {
	if universal {
		return individual == 0
	}
	return individual == domains
}
