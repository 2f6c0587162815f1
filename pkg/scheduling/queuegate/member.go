package queuegate

import (
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/util/sets"

	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
	autoscaling "github.com/flotilla-federation/flotilla/pkg/apis/external/autoscaling/v1beta1"
	kueue "github.com/flotilla-federation/flotilla/pkg/apis/external/kueue/v1beta2"
	workv1alpha2 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha2"
	"github.com/flotilla-federation/flotilla/pkg/kinds/interpreter"
	"github.com/flotilla-federation/flotilla/pkg/queueing/workload"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/binding"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/failover"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/placement"
)

// MayNeedMember reports whether w has one member, or is in a state in which it may have to get one.
func MayNeedMember(w *kueue.Workload) bool {
	if !workload.Reserved(w) || workload.Evicted(w) || workload.Finished(w) || w.DeletionTimestamp != nil {
		return false
	}
	return IsGroup(w) || MemberOf(w) != "" || len(w.Status.AdmissionChecks) > 0 && !workload.Admitted(w)
}

// Owner is an unfinished job or pod of a Workload.
type Owner struct {
	// Binding has a placement.
	Binding *binding.Binding
	Clocks  failover.UnhealthySince
	// Unreported is set while its member has yet to say whether it has finished.
	Unreported bool
}

// Search is all that the member of a Workload depends on.
type Search struct {
	// Owners has at least one item. The first one's policy chooses among the clusters that all of them allow.
	Owners []Owner
	// Member is the one that it has, if any.
	Member string
	// Provisioned is set if the member's autoscaler is to make the nodes.
	Provisioned bool
	Clusters    []*clusterv1alpha1.Cluster
	// Required, if it has any items, holds the only clusters to choose from.
	Required []string
	// AvailableReplicas, for the whole Workload, Filter and Peers are those of a placement.Request.
	AvailableReplicas func(cluster string) (int64, bool)
	Filter            func(*clusterv1alpha1.Cluster) placement.Rejection
	Peers             placement.Peers
	Now               time.Time
}

// MemberState says whether a Workload can go on using its member.
type MemberState int

// The values of MemberState.
const (
	// Usable lets the Workload stay.
	Usable MemberState = iota
	// Unhealthy and Tainted mean that it is to leave by the rules of failover.
	Unhealthy
	Tainted
	// Deselected means that it runs on a member that a policy no longer allows. It leaves at once, but only for another.
	Deselected
	// Unusable means that it cannot stay, even with nowhere else to go.
	Unusable
)

// CheckMember says whether the Workload can stay on its member, and if not, why. For one that is Usable, later is when
// that may end by itself, if ever.
func (s Search) CheckMember() (state MemberState, why string, later time.Time) {
	// What keeps only new copies away does not matter once pods run there, or nodes are being made for them.
	running := slices.ContainsFunc(s.Owners, func(o Owner) bool { return binding.WantedClusters(o.Binding).Has(s.Member) })
	for _, b := range s.policies() {
		switch rejection, held := s.rejection(b, s.Member, s.Provisioned || running); {
		case held && running:
			state, why = Deselected, rejection
		case rejection != "":
			return Unusable, rejection, later
		}
	}
	if state == Deselected {
		return state, why, later
	}
	situation := failover.Input{Clusters: map[string]*clusterv1alpha1.Cluster{}, Now: s.Now}
	if slices.ContainsFunc(s.Owners, func(o Owner) bool { return o.Unreported }) {
		situation.Unreported = sets.New(s.Member)
	}
	for _, cluster := range s.Clusters {
		situation.Clusters[cluster.Name] = cluster
	}
	for _, owner := range s.Owners {
		if failover.IsEvicting(owner.Binding, s.Member) {
			return Unusable, "the binding " + owner.Binding.Name + " is being evicted from it", later
		}
		there := *owner.Binding
		there.Spec.Clusters = []workv1alpha2.TargetCluster{{Name: s.Member}}
		due, next := failover.DueEvictions(&there, situation, owner.Clocks)
		switch {
		case len(due) > 0 && due[0].Reason == failover.ReasonTaint:
			return Tainted, due[0].Message, later
		case len(due) > 0:
			state, why = Unhealthy, due[0].Message
		case later.IsZero() || !next.IsZero() && next.Before(later):
			later = next
		}
	}
	return state, why, later
}

// Choose finds a member other than the present one.
func (s Search) Choose() placement.Decision {
	if !s.Provisioned {
		return s.choose(s.AvailableReplicas, s.Filter)
	}
	ignoreCapacity := func(cluster string) (int64, bool) {
		available, known := s.AvailableReplicas(cluster)
		return available + 1, known
	}
	withNodes := s.choose(ignoreCapacity, func(cluster *clusterv1alpha1.Cluster) placement.Rejection {
		if rejection := provisions(cluster); rejection.Rule != "" {
			return rejection
		}
		return s.Filter(cluster)
	})
	if withNodes.Scheduled() || withNodes.Deferred {
		return withNodes
	}
	return s.choose(ignoreCapacity, provisions)
}

func (s Search) choose(available func(string) (int64, bool), filter func(*clusterv1alpha1.Cluster) placement.Rejection) placement.Decision {
	policies, filter := s.policies(), Restrict(s.Required, filter)
	trial := s.trial(policies[0], "")
	if s.Member != "" {
		trial.Spec.GracefulEvictionTasks = append(trial.Spec.GracefulEvictionTasks, failover.Task{FromCluster: s.Member})
	}
	for _, owner := range s.Owners {
		trial.Spec.GracefulEvictionTasks = append(trial.Spec.GracefulEvictionTasks, owner.Binding.Spec.GracefulEvictionTasks...)
	}
	return schedule(trial, binding.ScheduleInput{Clusters: s.Clusters, AvailableReplicas: available, Peers: s.Peers, Filter: func(cluster *clusterv1alpha1.Cluster) placement.Rejection {
		for _, other := range policies[1:] {
			if rejection, _ := s.rejection(other, cluster.Name, false); rejection != "" {
				return placement.Rejection{Rule: placement.RuleAffinity, Message: "for the pod " + other.Spec.Resource.Name + ": " + rejection}
			}
		}
		return filter(cluster)
	}})
}

// rejection says why a binding's placement keeps it from a cluster, or nothing, and whether a copy there is held.
func (s Search) rejection(b *binding.Binding, cluster string, settled bool) (why string, held bool) {
	var current string
	if settled {
		current = cluster
	}
	decision := schedule(s.trial(b, current), binding.ScheduleInput{Clusters: s.Clusters, AssignedCluster: cluster})
	if held = len(decision.HeldClusters()) > 0; len(decision.Clusters) > 0 && !held {
		return "", false
	}
	for _, verdict := range decision.Verdicts {
		if verdict.Cluster == cluster {
			return strings.TrimSuffix(verdict.Message, placement.HeldSuffix), held
		}
	}
	return "it has left the fleet", false
}

// policies returns one binding for each placement among the owners.
func (s Search) policies() []*binding.Binding {
	var distinct []*binding.Binding
	for _, owner := range s.Owners {
		same := func(b *binding.Binding) bool {
			return equality.Semantic.DeepEqual(b.Spec.Placement, owner.Binding.Spec.Placement)
		}
		if !slices.ContainsFunc(distinct, same) {
			distinct = append(distinct, owner.Binding)
		}
	}
	return distinct
}

// trial returns a binding with b's placement and no past, but for a copy on the current cluster if that is set.
func (s Search) trial(b *binding.Binding, current string) *binding.Binding {
	trial := &binding.Binding{Spec: workv1alpha2.BindingSpec{Resource: b.Spec.Resource, Placement: b.Spec.Placement}}
	if current != "" {
		trial.Spec.Clusters = []workv1alpha2.TargetCluster{{Name: current}}
	}
	failover.ExcludeClusters(trial, s.Clusters, s.Now)
	return trial
}

func schedule(trial *binding.Binding, fleet binding.ScheduleInput) placement.Decision {
	decision, err := binding.Schedule(trial, &binding.Content{Workload: &interpreter.Workload{Whole: true}}, fleet)
	if err != nil {
		return placement.Decision{Reason: workv1alpha2.ReasonSchedulerError, Message: err.Error()}
	}
	return decision
}

func provisions(cluster *clusterv1alpha1.Cluster) placement.Rejection {
	const kind = "ProvisioningRequest"
	for _, version := range []string{"v1", autoscaling.GroupVersion.Version} {
		if placement.Serves(cluster, autoscaling.GroupVersion.Group+"/"+version, kind) {
			return placement.Rejection{}
		}
	}
	return placement.Rejection{Rule: placement.RuleAPI, Message: "does not serve " + kind}
}
