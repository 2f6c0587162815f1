package reconcile

import (
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	flotillav1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/flotilla/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	"github.com/flotilla-federation/flotilla/pkg/controllers/propagation/index"
	"github.com/flotilla-federation/flotilla/pkg/controllers/propagation/templates"
	"github.com/flotilla-federation/flotilla/pkg/kinds/interpreter"
	"github.com/flotilla-federation/flotilla/pkg/queueing"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/binding"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/failover"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/match"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/queuegate"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/withdrawal"
)

// checkAdmission sets the queue's verdict on the template.
func (s *scope) checkAdmission() {
	if !s.Queued {
		return
	}
	var asks *interpreter.Workload
	if (s.Binding != nil || s.Policy != nil) && s.read() != nil {
		asks = s.Content.Workload
	}
	s.Verdict = queuegate.Check(s.Template, asks, s.Queue.Workload)
}

// queued reports whether the verdict is about a binding.
func (s *scope) queued(b *binding.Binding) bool { return s.Queued && s.isTemplate(b.Spec.Resource.UID) }

// applyAdmission takes the copies out of a queued template's binding that it may not have, and limits where new ones go.
func (s *scope) applyAdmission(next *binding.Binding, in *binding.ScheduleInput) {
	in.SingleCluster, in.AssignedCluster = true, s.Verdict.Member
	switch s.Verdict.State {
	case queuegate.NotAdmitted:
		if len(next.Spec.Clusters) > 0 && len(s.volumeClaims()) > 0 {
			// These clusters will have the job's data.
			next.Spec.ResumeOn = sets.List(index.TargetNames(&next.Spec))
		}
		binding.RemoveCopies(next, s.read(), *in, false)
		delete(next.Annotations, flotillav1alpha1.AffinityTermAnnotation)
	case queuegate.Finished:
		binding.RemoveCopies(next, s.read(), *in, true)
	case queuegate.Admitted:
		if in.AssignedCluster == "" {
			in.Filter = s.preferClustersWithData(next, s.Queue.Filter(func(cluster string, labels map[string]string) (bool, bool) {
				return s.ledgers.Scheduler.Capacity.Cluster(cluster).HasNode(labels)
			}))
		}
	}
	if s.Verdict.Blocked() {
		s.ledgers.Scheduler.StopWaiting(s.Key)
	}
}

// confirmAdmission asks the API server before a queued template gets its first copies. The cache may still show an
// admission whose quota has been given to another.
func (s *scope) confirmAdmission(next *binding.Binding) error {
	if s.Verdict.State != queuegate.Admitted || len(next.Spec.Clusters) == 0 || binding.WantedClusters(s.Binding).Len() > 0 {
		return nil
	}
	if changed, err := s.hub.WorkloadChanged(s.Queue.Workload); err != nil || !changed {
		return err
	}
	return stale(s.Queue.Workload.Name, "the Workload has changed")
}

// volumeClaims returns the PersistentVolumeClaims that the template names.
func (s *scope) volumeClaims() (keys []object.Key) {
	// A script that fails here holds the copies elsewhere.
	needs, _ := s.ledgers.Kinds.Rules(s.Template.GroupVersionKind()).Dependencies(s.Template)
	for _, need := range needs {
		if need.APIVersion == "v1" && need.Kind == "PersistentVolumeClaim" && need.Name != "" {
			keys = append(keys, object.Key{Kind: need.Kind, Namespace: s.Key.Namespace, Name: need.Name})
		}
	}
	return keys
}

// pruneResumeOn forgets the clusters with a job's data once it is placed or has ended, and any that leaves the fleet.
func (s *scope) pruneResumeOn(next *binding.Binding) {
	next.Spec.ResumeOn = slices.DeleteFunc(next.Spec.ResumeOn, func(name string) bool {
		cluster := s.Clusters.ByName[name]
		return len(next.Spec.Clusters) > 0 || s.Verdict.State == queuegate.Finished || cluster == nil || cluster.DeletionTimestamp != nil
	})
}

// clustersWithData returns the clusters that have the data of a queued job or pod which is not placed: those that it was
// stopped on or else, as for the replacement of a pod, those that its claims have left their data on.
func (s *scope) clustersWithData(b *binding.Binding) []string {
	if len(b.Spec.Clusters) > 0 || len(b.Spec.ResumeOn) > 0 {
		return b.Spec.ResumeOn
	}
	left := sets.New[string]()
	for _, key := range s.volumeClaims() {
		w, claim := s.ledgers.Withdrawals.Get(key), s.ledgers.Bindings.Get(key)
		if w != nil && claim != nil && binding.WantedClusters(claim).Len() == 0 {
			left = left.Union(withdrawal.ClustersOf(w.Spec.Entries, claim.Spec.Resource.UID))
		}
	}
	return sets.List(left)
}

// preferClustersWithData narrows a job's filter to the clusters that have its data, for as long as it can run on any of them.
func (s *scope) preferClustersWithData(next *binding.Binding, filter queuegate.Filter) queuegate.Filter {
	withData := s.clustersWithData(next)
	if len(withData) == 0 || next.Spec.Placement == nil {
		return filter
	}
	search := queuegate.Search{Owners: []queuegate.Owner{{Binding: next}}, Clusters: s.Clusters.List, Filter: filter, Now: s.Now}
	required, later := search.RequiredClusters(withData)
	s.requeueAt(later)
	return queuegate.Restrict(required, filter)
}

// Owner describes a job or pod of a Workload that has this member, or none.
func Owner(in Snapshot, ledgers *Ledgers, member string) queuegate.OwnerStatus {
	s := newScope(in, ledgers, nil)
	s.choosePolicy()
	b, status := s.Binding, queuegate.OwnerStatus{Template: s.Template, Unknown: s.Found.State == templates.Unknown, Selected: s.Policy != nil}
	if s.Policy == nil || !s.HasBinding() || b.Spec.Placement == nil || match.ClaimOn(b) != s.Claim() {
		return status
	}
	status.Owner = queuegate.Owner{Binding: b, Clocks: s.Memory.Unhealthy, Unreported: s.unreported(b).Len() > 0}
	if status.Finished = s.Progress(b)[member].Finished; member == "" {
		status.DataOn = s.clustersWithData(b)
	}
	return status
}

// Presence tells the queue whether a member may run a job or pod. deleted is set if the one in question is gone from the hub.
func Presence(in Snapshot, ledgers *Ledgers, deleted bool) queueing.Presence {
	s := newScope(in, ledgers, nil)
	s.choosePolicy()
	// successor is an object that has taken the name of the one in question, and is no concern of the queue.
	var successor types.UID
	if deleted && s.Template != nil && !s.Queued {
		successor = s.Template.GetUID()
	}
	placeable := s.Policy != nil && successor == "" && !queuegate.Stopped(s.Template) && !ledgers.Finished(s.Template)
	switch {
	case placeable || s.runs(s.Binding, successor) || s.runs(s.last, successor) || s.removing(successor):
		return queueing.Running
	case s.Binding == nil:
		return queueing.Unbound
	}
	return queueing.Gone
}

// Finished reports whether a template's status shows that it has run to its end.
func (l *Ledgers) Finished(template *unstructured.Unstructured) bool {
	asks, err := l.Kinds.Rules(template.GroupVersionKind()).WorkloadOf(template)
	return err == nil && binding.Finished(asks)
}

// runs reports whether a binding, which may be nil, wants an unfinished copy on a member that is not lost.
func (s *scope) runs(b *binding.Binding, except types.UID) bool {
	if b == nil || b.Spec.Resource.UID == except {
		return false
	}
	progress := s.Progress(b)
	for cluster := range binding.WantedClusters(b) {
		if !progress[cluster].Finished && !failover.ClusterLost(s.Clusters.ByName[cluster]) {
			return true
		}
	}
	return false
}

// removing reports whether a member that is not lost has yet to confirm a removal.
func (s *scope) removing(except types.UID) bool {
	return slices.ContainsFunc(s.Entries(), func(entry withdrawal.Entry) bool {
		cluster := s.Clusters.ByName[entry.Cluster]
		return entry.TemplateUID != except && !withdrawal.Idle(entry) && !failover.ClusterLost(cluster) && cluster.UID == entry.ClusterUID
	})
}
