package propagation

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/klog/v2"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"

	kueue "github.com/flotilla-federation/flotilla/pkg/apis/external/kueue/v1beta2"
	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	workv1alpha2 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha2"
	"github.com/flotilla-federation/flotilla/pkg/controllers/propagation/templates"
	"github.com/flotilla-federation/flotilla/pkg/queueing/provisioning"
	"github.com/flotilla-federation/flotilla/pkg/queueing/workload"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/binding"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/capacity"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/failover"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/match"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/placement"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/queuegate"
)

const (
	// The passes of a group's pods within this time share one look at their Workload.
	ownersDelay = 20 * time.Millisecond
	// searchRetry is how soon a Workload that lacks room looks for it again. Quota bounds how many do.
	searchRetry = time.Second
)

// members chooses the one member of a pod group, or of a Workload that has nodes provisioned, and records it in the
// Workload's status. The passes of its owners follow that.
type members struct {
	c     *Controller
	queue priorityqueue.PriorityQueue[object.Key]

	mu sync.Mutex
	// obstacles holds the outcome of the last search of each Workload that has no member. It is nil if none is needed.
	obstacles map[object.Key]*placement.Decision
}

func newMembers(c *Controller) *members {
	return &members{c: c, queue: c.newQueue(), obstacles: map[object.Key]*placement.Decision{}}
}

func (m *members) hooks() hooks {
	return hooks{run: m.run, published: func(p *pass) {
		if w := p.workload; w != nil && queuegate.MayNeedMember(w) {
			m.wake(workloadKey(w.Namespace, w.Name))
		}
	}}
}

func (m *members) wake(key object.Key) { m.after(key, ownersDelay) }

func (m *members) after(key object.Key, delay time.Duration) {
	opts := priorityqueue.AddOpts{After: delay}
	if w := m.c.gate.workloads.Get(key); w != nil {
		opts.Priority = new(int(ptr.Deref(w.Spec.Priority, 0)))
	}
	m.queue.AddWithOpts(opts, key)
}

func (m *members) run(ctx context.Context) {
	// Groups that have a member get their room back before any other looks for some.
	for _, key := range m.c.gate.workloads.Keys() {
		m.settle(key)
	}
	work(ctx, "members", m.queue, m.reconcile)
}

// crew is what is known of a Workload's owners.
type crew struct {
	owners []queuegate.Owner
	// withData are the clusters that have the data of their claims.
	withData []string
	// succeeded and placed count pods by role. Those that are placed have a binding for the Workload's member.
	succeeded, placed map[string]int32
	// unselected is an unfinished owner that no policy selects, and pending is set if one has yet to get its binding.
	unselected string
	pending    bool
}

func (m *members) crewOf(w *kueue.Workload, view *fleet) crew {
	all := crew{succeeded: map[string]int32{}, placed: map[string]int32{}}
	for _, ref := range w.OwnerReferences {
		key, queueable := queuegate.OwnerKey(w, ref)
		if !queueable {
			continue
		}
		p := &pass{Controller: m.c, key: key, view: view, found: m.c.templates.Get(key), binding: m.c.bindings.Get(key)}
		all.pending = all.pending || p.found.State == templates.Unknown
		if p.choose(); p.template == nil || p.template.GetUID() != ref.UID {
			continue
		}
		role := p.template.GetAnnotations()[kueue.RoleHashAnnotation]
		phase, _, _ := unstructured.NestedString(p.template.Object, "status", "phase")
		if phase == string(corev1.PodSucceeded) {
			all.succeeded[role]++
		}
		b := p.binding
		switch {
		case phase == string(corev1.PodSucceeded), phase == string(corev1.PodFailed), p.template.GetDeletionTimestamp() != nil:
		case p.policy == nil:
			all.unselected = key.Name
		case b == nil || b.Spec.Resource.UID != ref.UID || b.Spec.Placement == nil || match.ClaimOn(b) != p.holder():
			all.pending = true
		default:
			if failover.HasCluster(b, queuegate.MemberOf(w)) {
				all.placed[role]++
			}
			if !m.c.progress(key, b, view)[queuegate.MemberOf(w)].Finished {
				all.owners = append(all.owners, queuegate.Owner{Binding: b, Clocks: m.c.evictions.clocks(key), Unreported: p.unreported(b, time.Now()).Len() > 0})
				if queuegate.MemberOf(w) == "" {
					all.withData = append(all.withData, p.dataOf(b)...)
				}
			}
		}
	}
	slices.SortFunc(all.owners, func(a, b queuegate.Owner) int { return strings.Compare(a.Binding.Name, b.Binding.Name) })
	return all
}

func (m *members) reconcile(ctx context.Context, key object.Key) error {
	defer m.settle(key)
	w := m.c.gate.workloads.Get(key)
	if w == nil || !queuegate.MayNeedMember(w) {
		m.forget(key)
		return nil
	}
	view := m.c.fleet.Load()
	crew := m.crewOf(w, view)
	if len(crew.owners) == 0 {
		m.forget(key)
		return nil
	}
	provisioned, err := provisioning.Needed(ctx, m.c.Informers, w)
	if err != nil {
		return err
	}
	search := queuegate.Search{
		Owners: crew.owners, Member: queuegate.MemberOf(w), Provisioned: provisioned || !queuegate.IsGroup(w),
		Clusters: view.list, Narrow: m.c.gate.narrow(w), Now: time.Now(),
	}
	switch {
	case search.Member != "":
		return m.review(ctx, key, w, crew, search)
	case !provisioned && !queuegate.IsGroup(w):
		m.note(key, w, nil)
		return nil
	}
	var later time.Time
	if search.Home, later = search.Homes(crew.withData); !later.IsZero() {
		m.after(key, time.Until(later))
	}
	decision := m.choose(key, w, crew, search)
	switch {
	case decision.Scheduled():
		_, err = m.assign(ctx, w, &decision.Clusters[0].Name)
	case !decision.Deferred:
		m.note(key, w, &decision)
	}
	return err
}

// choose finds a member, and holds a group's room there until settle tells what was stored.
func (m *members) choose(key object.Key, w *kueue.Workload, crew crew, search queuegate.Search) placement.Decision {
	switch {
	case crew.pending:
		// Its pass will call again.
		return placement.Decision{Deferred: true}
	case crew.unselected != "":
		return placement.Decision{Message: "no policy selects the pod " + crew.unselected}
	}
	pods, err := queuegate.Pods(w, m.c.gate.flavor, crew.succeeded, nil)
	if err != nil {
		return placement.Decision{Message: err.Error()}
	}
	s, needs, lead := m.c.scheduler, capacity.Workload{Key: key, Components: pods}, crew.owners[0].Binding
	s.deciding.Lock()
	defer s.deciding.Unlock()
	if search.Room = s.measure(needs); search.Member == "" {
		// The peers of a group that moves would be its own pods, on the member that it leaves.
		search.Peers = s.groups.Peers(binding.Key(lead), lead.Spec.WorkloadAffinityGroups)
	}
	decision := search.Choose()
	switch {
	case decision.Scheduled() && !search.Provisioned:
		m.c.Capacity.Reserve(needs, decision.Clusters)
	case decision.InsufficientCapacity || decision.Deferred:
		m.after(key, searchRetry)
	}
	return decision
}

// review takes a Workload from a member that it can no longer use.
func (m *members) review(ctx context.Context, key object.Key, w *kueue.Workload, crew crew, search queuegate.Search) error {
	pacer := m.c.evictions.pacer
	tenure, why, later := search.Tenure()
	if !later.IsZero() {
		m.after(key, time.Until(later))
	}
	evicted := tenure == queuegate.Unhealthy || tenure == queuegate.Tainted
	if tenure == queuegate.Kept || evicted && failover.Outage(search.Clusters) != nil {
		m.forget(key)
		return nil
	}
	var next *string
	if decision := m.choose(key, w, crew, search); decision.Scheduled() {
		next = &decision.Clusters[0].Name
	}
	if next == nil && (tenure == queuegate.Unhealthy || tenure == queuegate.Deselected || tenure == queuegate.Tainted && !search.Provisioned) {
		m.c.Recorder.Warning(w, "EvictWorkloadFromClusterFailed", fmt.Sprintf("Stays on %s although %s: no other cluster can take over.", search.Member, why))
		pacer.leave(key)
		m.after(key, futileRetry)
		return nil
	}
	if evicted && !pacer.ask(key) {
		return nil
	}

	message := fmt.Sprintf("The member %s can no longer be used: %s", search.Member, why)
	var err error
	if search.Provisioned {
		evicted := w.DeepCopy()
		workload.Evict(evicted, kueue.ReasonMemberLost, message, search.Now)
		_, err = m.write(ctx, evicted)
	} else if w, err = m.assign(ctx, w, nil); err == nil && next != nil {
		// The name cannot be changed in one write.
		_, err = m.assign(ctx, w, next)
	}
	if err != nil {
		return err
	}
	pacer.leave(key)
	klog.InfoS("A Workload leaves its member", "workload", klog.KObj(w), "cluster", search.Member, "why", why)
	m.c.Recorder.Warning(w, kueue.ReasonMemberLost, message)
	return nil
}

func (m *members) assign(ctx context.Context, w *kueue.Workload, member *string) (*kueue.Workload, error) {
	next := w.DeepCopy()
	next.Status.ClusterName = nil
	if member != nil {
		next.Status.ClusterName = new(*member)
	}
	return m.write(ctx, next)
}

func (m *members) write(ctx context.Context, next *kueue.Workload) (*kueue.Workload, error) {
	if err := m.c.Client.Status().Update(ctx, next); err != nil {
		return nil, fmt.Errorf("writing the Workload's status: %w", err)
	}
	m.c.gate.workloadChanged(next, false)
	return next, nil
}

// settle holds room on a group's member for those of its pods whose own bindings do not yet.
func (m *members) settle(key object.Key) {
	needs := capacity.Workload{Key: key}
	var targets []workv1alpha2.TargetCluster
	if w := m.c.gate.workloads.Get(key); w != nil && queuegate.IsGroup(w) && queuegate.MayNeedMember(w) && queuegate.MemberOf(w) != "" {
		crew := m.crewOf(w, m.c.fleet.Load())
		// Pod sets that cannot be read would not have got a member.
		needs.Components, _ = queuegate.Pods(w, m.c.gate.flavor, crew.succeeded, crew.placed)
		targets = []workv1alpha2.TargetCluster{{Name: queuegate.MemberOf(w)}}
	}
	m.c.Capacity.Commit(needs, targets)
}

// obstacle returns why no member fits, or nil, and whether that has been looked into.
func (m *members) obstacle(w *kueue.Workload) (decision *placement.Decision, searched bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	decision, searched = m.obstacles[workloadKey(w.Namespace, w.Name)]
	return decision, searched
}

// note has the bindings of a Workload's owners say why it has no member.
func (m *members) note(key object.Key, w *kueue.Workload, obstacle *placement.Decision) {
	m.c.evictions.pacer.leave(key)
	m.mu.Lock()
	before, searched := m.obstacles[key]
	m.obstacles[key] = obstacle
	m.mu.Unlock()
	if !searched || !reflect.DeepEqual(before, obstacle) {
		m.c.specQueue.AddWithOpts(m.c.urgency(), queuegate.Owners(w)...)
	}
}

func (m *members) forget(key object.Key) {
	m.c.evictions.pacer.leave(key)
	m.mu.Lock()
	defer m.mu.Unlock()
	delete(m.obstacles, key)
}
