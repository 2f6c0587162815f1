package propagation

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	"github.com/flotilla-federation/flotilla/pkg/controllers/propagation/templates"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/binding"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/failover"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/match"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/placement"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/queuegate"
	"github.com/flotilla-federation/flotilla/pkg/works/explain"
	"github.com/flotilla-federation/flotilla/pkg/works/override"
	"github.com/flotilla-federation/flotilla/pkg/works/render"
)

// facts puts an object to the decisions of a pass. It writes nothing, reserves nothing and keeps nothing, so it can
// run beside the object's own pass.
func (q *inquiry) facts(ctx context.Context, key object.Key, found templates.Lookup) explain.Facts {
	c := q.c
	p := &pass{Controller: c, key: key, view: c.fleet.Load(), found: found, binding: c.bindings.Get(key), withdrawal: c.withdrawals.Get(key)}
	f := explain.Facts{Subject: match.Template{Key: key}, Binding: p.binding, Entries: p.entries(), Fleet: p.view.byName}
	copied := key
	if assignments, isQuota := assignmentsOf(key); isQuota && len(c.Works.Of(assignments)) > 0 {
		copied, f.Assigned = assignments, true
	}
	f.Works = c.reports(copied, p.binding, p.view).Works
	if found.State != templates.Present {
		return f
	}

	p.template = found.Newest
	if f.Routed = c.Queue != nil && queuegate.OwnedByQueue(p.template); !f.Routed {
		p.choose()
	}
	f.Subject, f.Template, f.Counted = p.subject(), p.template, p.read().HasReplicas()
	if p.checkAdmission(); p.verdict.State != queuegate.Unqueued && p.content != nil {
		// A pass does not count the pods of an object that has no policy.
		p.verdict = queuegate.Check(p.template, p.content.Workload, p.queue.Workload)
	}
	f.Verdict, f.Workload = p.verdict, p.queue.Workload
	switch {
	case p.policy != nil:
		f.Standings = match.Explain(f.Subject, c.policies.Candidates(key))
		if p.problem = cmp.Or(p.problem, c.overrides.missing(p.policy)); p.problem == nil {
			p.activate(p.content.Hash)
		}
		if f.Dormant = p.dormant; p.problem == nil && p.binding == nil && !p.dormant {
			p.problem = q.lastFailure(ctx, p.template)
		}
	case f.Routed, p.isDependency(), render.ShouldAutoPropagate(p.template), p.template.GetDeletionTimestamp() != nil:
	case match.ExclusionReason(f.Subject) == "":
		f.Near, f.Parents = match.NearMisses(f.Subject, c.policies.All()), p.goneWithout()
	}
	if p.problem != nil && (p.policy != nil || p.binding != nil) {
		f.Problem = p.problem.Error()
	}
	if p.binding != nil || len(f.Works) > 0 && !f.Assigned {
		f.Selected = override.Select(p.template, c.overrides.candidates(key))
	}
	if p.binding != nil {
		f.Placement, f.Failover = p.rehearse(), p.pendingEviction()
		f.Dependencies, f.Parents = p.needs(), append(p.parents(), f.Parents...)
		f.Conflict = c.dependencies.requirement(p, p.binding).Conflict(p.binding)
	}
	return f
}

// assignmentsOf returns the key under which a FederatedResourceQuota has its Works.
func assignmentsOf(key object.Key) (object.Key, bool) {
	return object.Key{Kind: "ResourceQuota", Namespace: key.Namespace, Name: key.Name},
		key.Kind == "FederatedResourceQuota" && object.ReservedKind(key.GroupKind())
}

func (p *pass) isDependency() bool { return p.binding != nil && len(p.binding.Spec.RequiredBy) > 0 }

// lastFailure returns what kept the last pass from making a binding. Only its Event has that, as nothing else is stored.
func (q *inquiry) lastFailure(ctx context.Context, template metav1.Object) error {
	namespace := cmp.Or(template.GetNamespace(), metav1.NamespaceDefault)
	if !q.caller.May(ctx, "list", corev1.Resource("events"), namespace, "") {
		return nil
	}
	var events corev1.EventList
	about := client.MatchingFields{"involvedObject.uid": string(template.GetUID()), "reason": "ApplyPolicyFailed"}
	if err := q.c.Client.List(ctx, &events, client.InNamespace(namespace), about); err != nil || len(events.Items) == 0 {
		return err
	}
	return errors.New(slices.MaxFunc(events.Items, func(a, b corev1.Event) int { return a.LastTimestamp.Compare(b.LastTimestamp.Time) }).Message)
}

// rehearse schedules a copy of the stored binding. It returns nil if a pass would not schedule it.
func (p *pass) rehearse() *placement.Explanation {
	b := p.binding
	if p.policy == nil || p.problem != nil || p.blockedByQueue() || b.Spec.Placement == nil || !binding.ScheduledByHub(b) || b.Spec.TemplateHash != p.content.Hash {
		return nil
	}
	trial := b.DeepCopy()
	fleet := p.fleetFor(trial, p.gated(trial))
	if fleet.AvailableReplicas = p.scheduler.measure(workloadOf(p.key, &trial.Spec)); fleet.AssignedCluster == "" {
		fleet.Peers = p.scheduler.groups.Peers(p.key, trial.Spec.WorkloadAffinityGroups)
	}
	failover.ExcludeClusters(trial, fleet.Clusters, time.Now())
	explained, err := binding.Explain(trial, p.content, fleet)
	if err != nil {
		return nil
	}
	return &explained
}

// pendingEviction says why the object has not begun to leave a cluster that it has to, or when it will.
func (p *pass) pendingEviction() string {
	if p.policy == nil || !binding.ScheduledByHub(p.binding) || !failover.MayEvict(p.binding, p.view.byName) {
		return ""
	}
	p.evictions.mu.Lock()
	known := p.evictions.troubles[p.key]
	p.evictions.mu.Unlock()
	switch due, next := failover.DueEvictions(p.binding, p.situation(p.binding, time.Now()), known.clocks); {
	case known.obstacle != "":
		return known.obstacle
	case len(due) > 0:
		return fmt.Sprintf("the eviction from %s waits for its turn: %s", due[0].FromCluster, due[0].Message)
	case !next.IsZero():
		return "a toleration puts off an eviction until " + next.UTC().Format(time.RFC3339)
	}
	return ""
}
