package reconcile

import (
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/flotilla-federation/flotilla/pkg/controllers/propagation/templates"
	"github.com/flotilla-federation/flotilla/pkg/queueing"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/binding"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/failover"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/match"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/queuegate"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/withdrawal"
)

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
