package queuegate

import (
	"slices"
	"strings"
	"time"

	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/placement"
)

// RuleClaims is that of the verdict on a cluster that lacks the data of a job's claims.
const RuleClaims = "claims"

// Filter can keep a new copy from a cluster.
type Filter = func(*clusterv1alpha1.Cluster) placement.Rejection

// RequiredClusters returns those of the clusters with a job's data that it should wait for, and when that may change by itself.
// It waits for capacity, and for a member that is away or cordoned. It gives up one that it would be evicted from, or
// that lacks the nodes of its admission.
func (s Search) RequiredClusters(withData []string) (required []string, later time.Time) {
	needs := s.Filter
	if s.Provisioned {
		needs = provisions
	}
	// The policy is to check each as a member that has the job already.
	s.Provisioned = true
	for _, cluster := range s.Clusters {
		if !slices.Contains(withData, cluster.Name) {
			continue
		}
		if rejection := needs(cluster); rejection.Rule != "" && !rejection.Unknown && cluster.IsReady() {
			continue
		}
		s.Member = cluster.Name
		if state, _, until := s.CheckMember(); state == Usable {
			required = append(required, cluster.Name)
			if later.IsZero() || !until.IsZero() && until.Before(later) {
				later = until
			}
		}
	}
	return required, later
}

// Restrict returns a filter that also rejects every cluster but the required ones, if there are any.
func Restrict(required []string, filter Filter) Filter {
	return func(cluster *clusterv1alpha1.Cluster) placement.Rejection {
		if len(required) > 0 && !slices.Contains(required, cluster.Name) {
			return placement.Rejection{Rule: RuleClaims, Message: "the data of its claims is on " + strings.Join(required, " and ")}
		}
		return filter(cluster)
	}
}
