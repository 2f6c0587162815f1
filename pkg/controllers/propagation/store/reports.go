package store

import (
	"time"

	"k8s.io/apimachinery/pkg/api/meta"

	flotillav1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/flotilla/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	policyv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/policy/v1alpha1"
	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/controllers/propagation/reconcile"
	"github.com/flotilla-federation/flotilla/pkg/kinds/interpreter"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/binding"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/deletion"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/failover"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/memberhpa"
	"github.com/flotilla-federation/flotilla/pkg/works/rollout"
	"github.com/flotilla-federation/flotilla/pkg/works/workstore"
)

const (
	// Changes of usage within this time share one write of a quota's status, and one retry of what it rejected.
	usageDelay = 250 * time.Millisecond
	// Members that scale within this time share one write of the template.
	scaleDelay = 250 * time.Millisecond
)

// Reported enqueues an object if a member's report on its copy can change what a reconcile decides.
func (s *Store) Reported(key object.Key, before, after *workv1alpha1.Work) {
	b := s.Bindings.Get(key)
	switch {
	case deletion.Confirmed(after):
		s.Enqueue.After(reconcile.ReportDelay, key)
	case finished(key, after) != finished(key, before), binding.Stopping(b, workstore.ClusterOf(after)):
		s.Enqueue.Now(key)
	case
		// The copy may have been retained for an earlier object of this name.
		!applied(before) && applied(after) && s.Withdrawals.Get(key) != nil,
		// It keeps dependencies for the sake of its earlier pods.
		s.Dependencies.Rolling(key),
		b != nil && (failover.DependsOnHealth(b) || len(before.Status.Conditions) == 0 && failover.MayEvict(b, s.Clusters().ByName)),
		b != nil && after.Annotations[flotillav1alpha1.RevisionAnnotation] != "" && rollout.Running(b.Spec.Rollout):
		s.Enqueue.After(reconcile.ReportDelay, key)
	}
	if reconcile.Charged(b) && len(s.Usage.LimitedResources(key.Namespace)) > 0 || after.Labels[policyv1alpha1.QuotaNameLabel] != "" && s.Quotas.Get(key) != nil {
		s.Enqueue.After(usageDelay, key)
	}
	if b != nil {
		s.enqueueIfScaled(key, b)
	}
}

func applied(work *workv1alpha1.Work) bool {
	return meta.IsStatusConditionTrue(work.Status.Conditions, workv1alpha1.ConditionApplied)
}

func finished(key object.Key, work *workv1alpha1.Work) bool {
	copies := work.Status.ManifestStatuses
	return len(copies) > 0 && interpreter.ProgressOf(key.GroupKind(), copies[0].Status).Finished
}

// enqueueIfScaled enqueues an object whose members have chosen other counts than the hub has.
func (s *Store) enqueueIfScaled(key object.Key, b *binding.Binding) {
	if key.GroupKind() != memberhpa.ScaledKind || !binding.Divided(b) {
		return
	}
	if template := s.Templates.Get(key).Newest; memberhpa.MembersDecide(template, b) {
		if counts := s.reports(key, b).ReplicaCounts(); counts.ShouldUpdate(template) || counts.DifferFrom(b) {
			s.Enqueue.After(scaleDelay, key)
		}
	}
}
