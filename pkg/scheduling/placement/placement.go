package placement

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
	policyv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/policy/v1alpha1"
	workv1alpha2 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha2"
	"github.com/flotilla-federation/flotilla/pkg/kinds/interpreter"
)

// Request is one object to place.
type Request struct {
	// UID is the template's UID. It breaks ties.
	UID              types.UID
	APIVersion, Kind string
	Placement        *policyv1alpha1.Placement
	// Replan divides from scratch. Set it when the placement differs from the last one that was scheduled successfully.
	Replan bool
	// Reschedule is Replan, starting from the first of clusterAffinities again.
	Reschedule bool
	// Term is the term of clusterAffinities in use, if any.
	Term string
	// Workload is set for a kind with a replica count. Other kinds are copied to every chosen cluster, with 0 replicas.
	Workload bool
	// Replicas is, for a Job, the smaller of parallelism and completions.
	Replicas int32
	// Components is set, in place of Workload, for a workload with several pod templates.
	Components bool
	// Colocated puts all components on one cluster that has the capacity for them, and keeps them there. It overrides the
	// placement's spread constraints and replica scheduling.
	Colocated bool
	// SingleCluster places on one cluster an object that the placement would duplicate.
	SingleCluster bool
	// AssignedCluster, if set, is the only cluster that may have the object. It gets all of it, whatever its capacity.
	AssignedCluster string
	// Finished is set for an object other than a Job that has run to completion. No cluster is added after that.
	Finished bool
	// Draining is like Job.Draining, for another kind that must not reuse an earlier copy.
	Draining sets.Set[string]
	// Filter, if set, can keep a new copy off a ready cluster that the placement allows.
	Filter func(*clusterv1alpha1.Cluster) Rejection
	// AvailableReplicas returns how many replicas, or whole sets of components, a cluster can run, including those that it
	// runs already. It is called only if there is something to place and the placement depends on capacity.
	AvailableReplicas func(cluster string) (replicas int64, known bool)
	// Peers are the other workloads of the object's groups.
	Peers Peers
	// Current is the stored result.
	Current []workv1alpha2.TargetCluster
	// Evicted are the clusters that the object is leaving. They get no copy and keep none.
	Evicted []string
	// Job is nil unless the object is a batch Job.
	Job *Job
}

// Rejection is why a cluster gets no new copy. The zero value rejects nothing.
type Rejection struct {
	Rule, Message string
	// Unknown defers the decision.
	Unknown bool
}

// Peers says where the placed workloads of an object's groups are.
type Peers struct {
	// Together holds the clusters that its whole affinity group uses. It is nil if none of the group is placed.
	Together sets.Set[string]
	// Apart holds the clusters that any of its anti-affinity group uses.
	Apart sets.Set[string]
}

// Job is what placement needs to know of a batch Job.
type Job struct {
	Completions *int32
	Indexed     bool
	// Finished is set once the template is Complete or Failed. No cluster is added after that.
	Finished bool
	// Progress is the last known progress of each cluster's copy.
	Progress map[string]interpreter.Progress
	// Retired holds the stored counts of clusters that left.
	Retired workv1alpha2.PodCounts
	// Draining are clusters that still have to remove an earlier copy, and get no new one until they have.
	// A cluster that a decision drops must be in here by the next one, or its pods are counted twice.
	Draining sets.Set[string]
}

// Decision is a placement with its reasons.
type Decision struct {
	// Clusters is what to store, on failure too. It is sorted by name.
	Clusters []workv1alpha2.TargetCluster
	// Retired is the request's counts plus the progress on every cluster that this decision drops. An Indexed Job that
	// moves takes its succeeded indexes along, so they are retired only if they are complete.
	Retired workv1alpha2.PodCounts
	// Reason and Message are those of the Scheduled condition.
	Reason, Message string
	// AffinityName is the term of clusterAffinities in use, if the placement has any.
	AffinityName string
	// Verdicts has one item for each cluster, sorted by name.
	Verdicts []Verdict
	// Groups replaces Verdicts in a Decision that Compact has returned.
	Groups []workv1alpha2.Verdict
	// InsufficientCapacity is set on a failure that more available capacity, or other nodes, could resolve.
	InsufficientCapacity bool
	// Deferred is set if a cluster's capacity matters and is not known yet. The clusters are then those that Keep returns.
	Deferred bool
}

// Scheduled reports whether the placement was met.
func (d Decision) Scheduled() bool {
	return d.Reason == workv1alpha2.ReasonSuccess
}

// Decide places an object. Deciding again on the result changes nothing, so it can run on every reconcile.
// It modifies none of its arguments.
func Decide(req Request, clusters []*clusterv1alpha1.Cluster) Decision {
	req.Current, req.Replan = sorted(req.Current), req.Replan || req.Reschedule
	// A result changes its own inputs: a dropped cluster is no longer exempt from the rules for new copies, and a finished share
	// frees its cluster. Iterating here saves the caller a second write. Every iteration but the last drops a cluster.
	var decision Decision
	for range len(clusters) + 2 {
		if decision = tryTerms(req, clusters); decision.Deferred {
			decision = Keep(req, clusters)
			decision.Deferred, decision.AffinityName = true, req.Term
			break
		}
		if decision = req.hold(decision); slices.EqualFunc(req.Current, decision.Clusters, sameShare) {
			break
		}
		req = req.after(decision)
	}
	return decision
}

// Keep is for an object that must not be scheduled now. It only drops clusters that are gone, being deleted or
// evicted, and gives no reasons.
func Keep(req Request, clusters []*clusterv1alpha1.Cluster) Decision {
	kept := slices.DeleteFunc(sorted(req.Current), func(target workv1alpha2.TargetCluster) bool {
		return slices.Contains(req.Evicted, target.Name) || !slices.ContainsFunc(clusters, func(cluster *clusterv1alpha1.Cluster) bool {
			return cluster.Name == target.Name && cluster.DeletionTimestamp == nil
		})
	})
	if len(kept) == 0 {
		kept = nil
	}
	return Decision{Clusters: kept, Retired: req.retire(kept)}
}

// ClusterChanged reports whether a Cluster changed in a way that can affect a decision.
func ClusterChanged(before, after *clusterv1alpha1.Cluster) bool {
	return !maps.Equal(before.Labels, after.Labels) ||
		(before.DeletionTimestamp == nil) != (after.DeletionTimestamp == nil) ||
		before.IsReady() != after.IsReady() ||
		before.Spec.Provider != after.Spec.Provider ||
		before.Spec.Region != after.Spec.Region ||
		!slices.Equal(before.Spec.Zones, after.Spec.Zones) ||
		!slices.EqualFunc(before.Spec.Taints, after.Spec.Taints, sameTaint) ||
		!slices.EqualFunc(before.Status.APIEnablements, after.Status.APIEnablements, sameAPIs)
}

// after returns the request that follows once the decision is stored.
func (r Request) after(decision Decision) Request {
	if r.Job != nil {
		job := *r.Job
		job.Retired, job.Draining = decision.Retired, job.Draining.Clone()
		for _, target := range r.dropped(decision.Clusters) {
			job.Draining.Insert(target.Name)
		}
		r.Job = &job
	}
	r.Current, r.Term = decision.Clusters, decision.AffinityName
	if decision.Scheduled() {
		r.Replan, r.Reschedule = false, false
	}
	return r
}

// retire returns the counts of all clusters that have left, once only the kept ones remain.
func (r Request) retire(kept []workv1alpha2.TargetCluster) workv1alpha2.PodCounts {
	if r.Job == nil {
		return workv1alpha2.PodCounts{}
	}
	counts := r.Job.Retired
	for _, target := range r.dropped(kept) {
		progress := r.Job.Progress[target.Name]
		counts.Failed += progress.Failed
		if startsAgain := r.Job.Indexed && progress.Succeeded < ptr.Deref(target.Completions, 0); !startsAgain {
			counts.Succeeded += progress.Succeeded
		}
	}
	return counts
}

// dropped returns the current targets that are not among the kept ones, which must be sorted.
func (r Request) dropped(kept []workv1alpha2.TargetCluster) []workv1alpha2.TargetCluster {
	return where(r.Current, func(target workv1alpha2.TargetCluster) bool {
		_, found := slices.BinarySearchFunc(kept, target, byName)
		return !found
	})
}

func sorted(targets []workv1alpha2.TargetCluster) []workv1alpha2.TargetCluster {
	return slices.SortedFunc(slices.Values(targets), byName)
}

func byName(a, b workv1alpha2.TargetCluster) int {
	return cmp.Compare(a.Name, b.Name)
}

func sameShare(a, b workv1alpha2.TargetCluster) bool {
	return a.Name == b.Name && a.Replicas == b.Replicas && ptr.Equal(a.Completions, b.Completions)
}

// where returns the items that pass the test, in a new slice.
func where[T any](items []T, test func(T) bool) []T {
	var passed []T
	for _, item := range items {
		if test(item) {
			passed = append(passed, item)
		}
	}
	return passed
}

// HeldSuffix follows the reason for rejecting a cluster in a verdict of RuleHeld.
const HeldSuffix = "; its copy is held until scheduling succeeds"

// HoldsCopies reports whether copies stay while a placement, which may be nil, cannot be met.
func HoldsCopies(placement *policyv1alpha1.Placement) bool {
	return placement == nil || placement.WhenUnschedulable != policyv1alpha1.UnschedulableDelete
}

// HeldClusters returns the clusters that keep a copy only because the placement cannot be met.
func (d Decision) HeldClusters() []string {
	var held []string
	for _, verdict := range d.Verdicts {
		if verdict.Rule == RuleHeld {
			held = append(held, verdict.Cluster)
		}
	}
	return held
}

// hold restores the copies that a decision would remove with nothing to replace them. A typo in a policy, or a label
// lost from a cluster, cannot be told apart from the intent to have no copies.
func (r Request) hold(d Decision) Decision {
	// A Job's remaining shares have taken up the parallelism of those that it lost.
	if !HoldsCopies(r.Placement) || len(d.Clusters) > 0 && (d.Scheduled() || r.Job != nil) {
		return d
	}
	for i, verdict := range d.Verdicts {
		at, current := slices.BinarySearchFunc(r.Current, workv1alpha2.TargetCluster{Name: verdict.Cluster}, byName)
		if !current || verdict.Chosen || !slices.Contains([]string{RuleAffinity, RuleTopology, RuleReadiness}, verdict.Rule) {
			continue
		}
		d.Clusters = append(d.Clusters, r.Current[at])
		d.Verdicts[i] = Verdict{verdict.Cluster, true, RuleHeld, verdict.Message + HeldSuffix}
		if d.Scheduled() {
			// Only a finished workload is scheduled successfully with no cluster.
			d.Verdicts[i].Rule, d.Verdicts[i].Message = RuleKept, verdict.Message+"; keeps the last copy, which has finished"
		}
	}
	slices.SortFunc(d.Clusters, byName)
	d.Retired = r.retire(d.Clusters)
	switch held := d.HeldClusters(); {
	case len(held) == 1:
		d.Message += fmt.Sprintf("; the copy on %s is held where it is", held[0])
	case len(held) > 1:
		d.Message += fmt.Sprintf("; the copies on %s and %d more are held where they are", held[0], len(held)-1)
	}
	return d
}
