package propagation

import (
	"context"
	"errors"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
	kueue "github.com/flotilla-federation/flotilla/pkg/apis/external/kueue/v1beta2"
	flotillav1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/flotilla/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	workv1alpha2 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha2"
	"github.com/flotilla-federation/flotilla/pkg/kinds/interpreter"
	"github.com/flotilla-federation/flotilla/pkg/kube/assumecache"
	"github.com/flotilla-federation/flotilla/pkg/queueing"
	"github.com/flotilla-federation/flotilla/pkg/queueing/workload"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/binding"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/placement"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/queuegate"
)

// queueGate keeps queued templates from members while the queue does not let them run.
type queueGate struct {
	c *Controller
	// workloads holds only those that a template owns, or once did.
	workloads *assumecache.Cache[*kueue.Workload]
	flavors   *assumecache.Cache[*kueue.ResourceFlavor]
}

func newQueueGate(c *Controller) *queueGate {
	return &queueGate{c: c, workloads: assumecache.New[*kueue.Workload](), flavors: assumecache.New[*kueue.ResourceFlavor]()}
}

func (g *queueGate) hooks() hooks {
	return hooks{watches: watches{&kueue.Workload{}: g.workloadChanged, &kueue.ResourceFlavor{}: g.flavorChanged}}
}

// workloadKey returns a key that is no template's, since a name has no slash.
func workloadKey(namespace, name string) object.Key {
	return object.Key{Group: kueue.GroupVersion.Group, Kind: "Workload", Namespace: namespace, Name: "/" + name}
}

func isWorkloadKey(key object.Key) bool { return strings.HasPrefix(key.Name, "/") }

func (g *queueGate) workloadChanged(obj metav1.Object, deleted bool) {
	w := obj.(*kueue.Workload)
	key, concerned := workloadKey(w.Namespace, w.Name), queuegate.Owners(w)
	if len(concerned) == 0 && g.workloads.Get(key) == nil {
		return
	}
	var before *kueue.Workload
	if deleted {
		g.workloads.Delete(key, w)
	} else if previous, stored := g.workloads.Put(key, w); stored {
		before = previous
	} else {
		return
	}
	if before != nil && queuegate.Differs(before, w) {
		concerned = append(concerned, queuegate.Owners(before)...)
	} else if before != nil {
		concerned = changedOwners(before, w)
	}
	// A template that no policy selects needs no pass.
	concerned = slices.DeleteFunc(concerned, func(owner object.Key) bool {
		return g.c.bindings.Get(owner) == nil && len(g.c.policies.Candidates(owner)) == 0
	})
	g.c.specQueue.AddWithOpts(g.c.urgency(), concerned...)
	if queuegate.MayNeedMember(w) || before != nil && queuegate.MayNeedMember(before) {
		g.c.members.wake(key)
	}
}

// changedOwners returns the templates that own only one of two versions of a Workload.
func changedOwners(before, after *kueue.Workload) []object.Key {
	type owner struct {
		key object.Key
		uid string
	}
	of := func(w *kueue.Workload) sets.Set[owner] {
		owners := sets.New[owner]()
		for _, ref := range w.OwnerReferences {
			if key, queueable := queuegate.OwnerKey(w, ref); queueable {
				owners.Insert(owner{key, string(ref.UID)})
			}
		}
		return owners
	}
	var keys []object.Key
	for changed := range of(before).SymmetricDifference(of(after)) {
		keys = append(keys, changed.key)
	}
	return keys
}

func (g *queueGate) flavorChanged(obj metav1.Object, deleted bool) {
	if key := (object.Key{Name: obj.GetName()}); deleted {
		g.flavors.Delete(key, obj.(*kueue.ResourceFlavor))
	} else {
		g.flavors.Put(key, obj.(*kueue.ResourceFlavor))
	}
	for _, key := range g.workloads.Keys() {
		if w := g.workloads.Get(key); w != nil && workload.Reserved(w) && !workload.Finished(w) {
			g.c.specQueue.AddWithOpts(backlog, queuegate.Owners(w)...)
		}
	}
}

func (g *queueGate) flavor(name string) *kueue.ResourceFlavor {
	return g.flavors.Get(object.Key{Name: name})
}

// narrow returns the filter of a Workload's flavors. It judges each cluster once, so that all of a decision sees
// the same answer.
func (g *queueGate) narrow(w *kueue.Workload) func(*clusterv1alpha1.Cluster) placement.Rejection {
	judge := queuegate.Narrow(w, g.flavor, func(cluster string, labels map[string]string) (bool, bool) {
		return g.c.Capacity.Cluster(cluster).HasNode(labels)
	})
	judged := map[string]placement.Rejection{}
	return func(cluster *clusterv1alpha1.Cluster) placement.Rejection {
		objection, known := judged[cluster.Name]
		if !known {
			objection = judge(cluster)
			judged[cluster.Name] = objection
		}
		return objection
	}
}

// queued reports whether the hub's queue decides when a template runs. The template may be nil.
func (c *Controller) queued(key object.Key, template *unstructured.Unstructured) bool {
	return c.Queueing && template != nil && queuegate.Applies(key.GroupKind()) && queueing.Queued(template)
}

// finished reports whether a template's status shows that it has run to its end.
func (c *Controller) finished(template *unstructured.Unstructured) bool {
	asks, err := c.kinds.rules(template.GroupVersionKind()).WorkloadOf(template)
	return err == nil && binding.Finished(asks)
}

// judge sets the queue's verdict on the pass's template.
func (p *pass) judge() {
	if !p.queued(p.key, p.template) {
		return
	}
	var asks *interpreter.Workload
	if (p.binding != nil || p.policy != nil) && p.read() != nil {
		asks = p.content.Workload
	}
	p.workload = p.gate.workloads.Get(workloadKey(p.key.Namespace, queuegate.WorkloadName(p.template)))
	p.verdict = queuegate.Judge(p.template, asks, p.workload)
}

// gated reports whether the verdict is about a binding.
func (p *pass) gated(b *binding.Binding) bool {
	return p.verdict.State != queuegate.Unqueued && b.Spec.Resource.UID == p.template.GetUID()
}

// shut reports whether the queue lets nothing be placed.
func (p *pass) shut() bool {
	return p.verdict.State == queuegate.Held || p.verdict.State == queuegate.Frozen
}

// apply takes the copies out of a queued template's binding that it may not have, and limits where new ones go.
func (g *queueGate) apply(p *pass, next *binding.Binding, fleet *binding.ScheduleInput) {
	fleet.SingleCluster, fleet.AssignedCluster = true, p.verdict.Member
	switch p.verdict.State {
	case queuegate.Held:
		p.noteResumption(next)
		binding.RemoveCopies(next, p.read(), *fleet, false)
		delete(next.Annotations, flotillav1alpha1.AffinityTermAnnotation)
	case queuegate.Done:
		binding.RemoveCopies(next, p.read(), *fleet, true)
	case queuegate.Open:
		if fleet.AssignedCluster == "" {
			fleet.Filter = p.homeward(next, g.narrow(p.workload))
		}
	}
	if p.shut() {
		p.scheduler.waitlist.set(p.key, false, 0)
	}
}

// excuse returns the Scheduled condition of a queued template's binding that is not scheduled, or nil to keep it.
func (g *queueGate) excuse(p *pass, next *binding.Binding) *placement.Decision {
	stored := meta.FindStatusCondition(next.Status.Conditions, workv1alpha2.ConditionScheduled)
	waited := stored != nil && stored.Reason == workv1alpha2.ReasonQueued
	switch {
	case !p.shut() && waited:
		return &placement.Decision{Reason: workv1alpha2.ReasonUnschedulable, Message: "the queue no longer holds it, but its scheduling is " +
			"suspended or left to another scheduler, no policy selects it, or its Events name a problem"}
	case !p.shut() || len(next.Spec.Clusters) > 0:
		return nil
	}
	decision := &placement.Decision{Reason: workv1alpha2.ReasonQueued, Message: p.verdict.Message}
	if w := p.workload; w != nil && queuegate.MayNeedMember(w) && queuegate.MemberOf(w) == "" {
		switch obstacle, searched := p.members.obstacle(w); {
		case !searched && waited:
			return nil
		case obstacle != nil:
			decision.Message += "; no member can take it: " + obstacle.Message
			decision.Verdicts = obstacle.Verdicts
		}
	}
	return decision
}

// confirm asks the API server before a queued template gets its first copies. The cache may still show an admission
// whose quota has been given to another.
func (g *queueGate) confirm(ctx context.Context, p *pass, next *binding.Binding) error {
	if p.verdict.State != queuegate.Open || len(next.Spec.Clusters) == 0 || binding.WantedClusters(p.binding).Len() > 0 {
		return nil
	}
	live := &kueue.Workload{}
	if err := p.Client.Get(ctx, client.ObjectKeyFromObject(p.workload), live); err != nil {
		return err
	}
	if !queuegate.Differs(p.workload, live) {
		return nil
	}
	g.workloadChanged(live, false)
	return apierrors.NewConflict(schema.GroupResource{}, live.Name, errors.New("the Workload has changed"))
}
