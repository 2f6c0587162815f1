package propagation

import (
	"context"
	"maps"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/utils/ptr"

	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
	flotillav1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/flotilla/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/members/agent"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/binding"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/placement"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/withdrawal"
	"github.com/flotilla-federation/flotilla/pkg/works/leftover"
	"github.com/flotilla-federation/flotilla/pkg/works/manifest"
	"github.com/flotilla-federation/flotilla/pkg/works/workstore"
)

// leftoverInterval is the time between two looks at whether found copies can be decided on.
const leftoverInterval = 300 * time.Millisecond

// leftovers gives a Withdrawal's entry to copies that agents find with no Work, and that the hub remembers.
type leftovers struct {
	c          *Controller
	withdrawn  leftover.Recent
	departures departures

	mu sync.Mutex
	// found waits for its cluster to get what it is due. A pass then takes it from due.
	found map[foundAt]*foundCopy
	due   map[object.Key]map[string]*foundCopy
}

type foundAt struct {
	key     object.Key
	cluster string
}

type foundCopy struct {
	leftover.Copy
	fate       leftover.Outcome
	clusterUID types.UID
	// schedulable is set once a look has found the cluster so.
	schedulable bool
}

func newLeftovers(c *Controller) *leftovers {
	return &leftovers{c: c, found: map[foundAt]*foundCopy{}, due: map[object.Key]map[string]*foundCopy{}}
}

func (l *leftovers) hooks() hooks {
	return hooks{reported: l.reported, run: func(ctx context.Context) {
		wait.UntilWithContext(ctx, func(context.Context) { l.look() }, leftoverInterval)
	}}
}

// reported remembers a confirmed withdrawal, which a delayed create or a member's restore can undo.
func (l *leftovers) reported(key object.Key, before, after *workv1alpha1.Work) {
	cluster := l.c.fleet.Load().byName[workstore.ClusterOf(after)]
	switch {
	case cluster == nil || agent.ManifestOf(after) == nil:
	case confirmed(after) && after.Status.Retained == "":
		l.withdrawn.Add(digestOf(after), fateOf(key, after, cluster))
	case before.Status.Withdrawn != after.Status.Withdrawn || len(before.Status.Conditions) == 0:
		l.withdrawn.Remove(digestOf(after))
	}
}

func digestOf(work *workv1alpha1.Work) leftover.Digest {
	obj := agent.ManifestOf(work)
	return leftover.Copy{
		APIVersion: obj.GetAPIVersion(), Kind: obj.GetKind(), Namespace: obj.GetNamespace(), Name: obj.GetName(),
		TemplateUID: types.UID(manifest.TemplateUID(obj)), WorkUID: work.UID,
	}.Digest()
}

func fateOf(key object.Key, work *workv1alpha1.Work, cluster *clusterv1alpha1.Cluster) leftover.Outcome {
	switch leaving := cluster.DeletionTimestamp != nil; {
	case leaving && key.IsNamespace():
		return leftover.Preserved
	case leaving && cluster.Annotations[flotillav1alpha1.PreserveAnnotation] == "true":
		return leftover.LeftRunning
	case ptr.Deref(work.Spec.PreserveResourcesOnDeletion, false):
		return leftover.Preserved
	}
	return leftover.Removed
}

// Unnamed takes an agent's word that its member has a copy with no Work, and reports whether the hub will see to it.
func (c *Controller) Unnamed(ctx context.Context, name string, found leftover.Copy) (known bool, err error) {
	cluster, l := c.fleet.Load().byName[name], c.leftovers
	if cluster == nil || c.Works.Cluster(name).Get(found.Key()) != nil {
		// The agent is behind, and will ask again.
		return true, nil
	}
	fate, known := l.withdrawn.Get(found.Digest())
	if !known && found.WorkUID != binding.DerivedID(found.TemplateUID, cluster.UID) {
		record, err := l.departures.of(ctx, c.Client, cluster)
		if err != nil {
			return false, err
		}
		fate, known = record[found.Digest()]
	}
	if !known || found.Released && fate != leftover.LeftRunning {
		return false, nil
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.found[foundAt{found.Key(), name}] = &foundCopy{Copy: found, fate: fate, clusterUID: cluster.UID}
	return true, nil
}

// look hands found copies to their passes. A member that has just joined first has to be given all that it is due,
// dependencies included, so that what is wanted there is taken back in place.
func (l *leftovers) look() {
	view, idle := l.c.fleet.Load(), l.c.specQueue.Len() == 0
	var keys []object.Key
	l.mu.Lock()
	for at, found := range l.found {
		switch cluster := view.byName[at.cluster]; {
		case cluster == nil || cluster.UID != found.clusterUID:
			delete(l.found, at)
		case !schedulable(cluster) || !found.schedulable || !idle:
			found.schedulable = schedulable(cluster)
		default:
			if l.due[at.key] == nil {
				l.due[at.key] = map[string]*foundCopy{}
			}
			l.due[at.key][at.cluster] = found
			delete(l.found, at)
			keys = append(keys, at.key)
		}
	}
	l.mu.Unlock()
	l.c.enqueueAll(keys)
}

// schedulable reports whether a cluster's health keeps nothing from it.
func schedulable(cluster *clusterv1alpha1.Cluster) bool {
	for _, taint := range cluster.Spec.Taints {
		if taint.Key == clusterv1alpha1.TaintNotReady || taint.Key == clusterv1alpha1.TaintUnreachable {
			return false
		}
	}
	return cluster.IsReady()
}

// nameLeftovers adds an entry for each found copy of the object that is not to stay.
func (p *pass) nameLeftovers(ctx context.Context) error {
	l := p.leftovers
	l.mu.Lock()
	due := maps.Clone(l.due[p.key])
	l.mu.Unlock()
	if p.decision != nil && p.decision.Deferred {
		// The binding may yet want the cluster, once its room is known.
		return nil
	}
	for name, found := range due {
		step := leftover.Nothing
		if cluster := p.view.byName[name]; cluster != nil && cluster.UID == found.clusterUID {
			step = leftover.Decide(found.Copy, found.fate, p.placementOf(found.Copy, cluster))
		}
		switch step {
		case leftover.Wait:
			continue
		case leftover.Withdraw, leftover.Release:
			if err := p.withdrawLeftover(ctx, name, found.Copy, step == leftover.Release); err != nil {
				return err
			}
		}
		l.mu.Lock()
		if delete(l.due[p.key], name); len(l.due[p.key]) == 0 {
			delete(l.due, p.key)
		}
		l.mu.Unlock()
	}
	return nil
}

func (p *pass) placementOf(found leftover.Copy, cluster *clusterv1alpha1.Cluster) leftover.Placement {
	b := p.binding
	now := leftover.Placement{
		Named: binding.WantedClusters(b).Has(cluster.Name) || p.input().Desired().SourceClusters.Has(cluster.Name) ||
			withdrawal.ClustersOf(p.entries(), found.TemplateUID).Has(cluster.Name),
		Bound: b != nil && b.Spec.Resource.UID == found.TemplateUID,
	}
	if now.Bound {
		now.Selects = b.Spec.Placement != nil && cluster.DeletionTimestamp == nil && !placement.IgnoresClusterChange(b.Spec.Placement, cluster, cluster)
		now.Preserves = ptr.Deref(b.Spec.PreserveResourcesOnDeletion, false)
	}
	return now
}

// withdrawLeftover never gives the cause TemplateDeleted: whoever deleted the template did not know of this copy, so
// its data is retained.
func (p *pass) withdrawLeftover(ctx context.Context, cluster string, found leftover.Copy, release bool) error {
	spec := p.withdrawalSpec(found.APIVersion)
	complete := func(entry *withdrawal.Entry) {
		entry.Cause, entry.Preserve = workv1alpha1.CausePlacement, entry.Preserve || release
	}
	if b := p.binding; b != nil && b.Spec.Resource.UID == found.TemplateUID {
		spec.Resource.APIVersion = b.Spec.Resource.APIVersion
		spec.Entries = p.addEntries(spec.Entries, b, sets.New(cluster), complete)
	} else {
		entry := withdrawal.Entry{TemplateUID: found.TemplateUID}
		complete(&entry)
		spec.Entries = withdrawal.Add(spec.Entries, entry, sets.New(cluster), p.view.byName)
	}
	if p.withdrawal != nil {
		spec.LastPlacement = p.withdrawal.Spec.LastPlacement
	}
	return p.saveWithdrawal(ctx, spec)
}
