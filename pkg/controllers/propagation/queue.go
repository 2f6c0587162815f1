package propagation

import (
	"context"
	"errors"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	kueue "github.com/flotilla-federation/flotilla/pkg/apis/external/kueue/v1beta2"
	flotillav1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/flotilla/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	"github.com/flotilla-federation/flotilla/pkg/kinds/interpreter"
	"github.com/flotilla-federation/flotilla/pkg/queueing"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/binding"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/queuegate"
)

// Queue is the hub's job queue as propagation sees it. dispatch.State implements it.
type Queue interface {
	// Synced is closed once Snapshot and KindsInUse can be relied on.
	Synced() <-chan struct{}
	// Snapshot returns the queue's state for a template, which may be nil. It changes nothing.
	Snapshot(key object.Key, template *unstructured.Unstructured, get queuegate.TemplateGetter) queuegate.Snapshot
	// KindsInUse returns the kinds of template that the queue needs watched.
	KindsInUse() []schema.GroupVersionKind
	// Reconciled is called when a reconcile has ended, with no lock held. It returns the templates to enqueue.
	Reconciled(key object.Key, template *unstructured.Unstructured) []object.Key
	// PresenceChanged is called when Presence may have changed without a reconcile: for these keys, or else for any.
	PresenceChanged(keys ...object.Key)
}

// queued reports whether the hub's queue decides when a template runs. The template may be nil.
func (c *Controller) queued(key object.Key, template *unstructured.Unstructured) bool {
	return c.Queue != nil && template != nil && queuegate.Applies(key.GroupKind()) && queueing.Queued(template)
}

// finished reports whether a template's status shows that it has run to its end.
func (c *Controller) finished(template *unstructured.Unstructured) bool {
	asks, err := c.kinds.rules(template.GroupVersionKind()).WorkloadOf(template)
	return err == nil && binding.Finished(asks)
}

// readQueue takes the queue's snapshot for the pass's template.
func (p *pass) readQueue() {
	if p.Queue != nil {
		p.queue = p.Queue.Snapshot(p.key, p.template, p.getTemplate)
	}
}

func (c *Controller) getTemplate(kind schema.GroupVersionKind, key object.Key) *unstructured.Unstructured {
	c.templates.Want(kind)
	return c.templates.Get(key).Newest
}

// checkAdmission sets the queue's verdict on the pass's template.
func (p *pass) checkAdmission() {
	if !p.queued(p.key, p.template) {
		return
	}
	var asks *interpreter.Workload
	if (p.binding != nil || p.policy != nil) && p.read() != nil {
		asks = p.content.Workload
	}
	p.verdict = queuegate.Check(p.template, asks, p.queue.Workload)
}

// gated reports whether the verdict is about a binding.
func (p *pass) gated(b *binding.Binding) bool {
	return p.verdict.State != queuegate.Unqueued && b.Spec.Resource.UID == p.template.GetUID()
}

func (p *pass) blockedByQueue() bool { return p.verdict.Blocked() }

// applyVerdict takes the copies out of a queued template's binding that it may not have, and limits where new ones go.
func (p *pass) applyVerdict(next *binding.Binding, fleet *binding.ScheduleInput) {
	fleet.SingleCluster, fleet.AssignedCluster = true, p.verdict.Member
	switch p.verdict.State {
	case queuegate.NotAdmitted:
		p.noteResumption(next)
		binding.RemoveCopies(next, p.read(), *fleet, false)
		delete(next.Annotations, flotillav1alpha1.AffinityTermAnnotation)
	case queuegate.Finished:
		binding.RemoveCopies(next, p.read(), *fleet, true)
	case queuegate.Admitted:
		if fleet.AssignedCluster == "" {
			fleet.Filter = p.homeward(next, p.queue.Filter(func(cluster string, labels map[string]string) (bool, bool) {
				return p.Capacity.Cluster(cluster).HasNode(labels)
			}))
		}
	}
	if p.blockedByQueue() {
		p.scheduler.waitlist.set(p.key, false, 0)
	}
}

// confirmAdmission asks the API server before a queued template gets its first copies. The cache may still show an
// admission whose quota has been given to another.
func (p *pass) confirmAdmission(ctx context.Context, next *binding.Binding) error {
	if p.verdict.State != queuegate.Admitted || len(next.Spec.Clusters) == 0 || binding.WantedClusters(p.binding).Len() > 0 {
		return nil
	}
	live := &kueue.Workload{}
	if err := p.Client.Get(ctx, client.ObjectKeyFromObject(p.queue.Workload), live); err != nil || !queuegate.Differs(p.queue.Workload, live) {
		return err
	}
	if simulated, is := p.Queue.(simQueue); is {
		// No watch tells a plan of the change.
		simulated.UpdateWorkload(live, false)
	}
	return apierrors.NewConflict(schema.GroupResource{}, live.Name, errors.New("the Workload has changed"))
}
