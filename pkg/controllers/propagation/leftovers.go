package propagation

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
	flotillav1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/flotilla/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/controllers/propagation/index"
	"github.com/flotilla-federation/flotilla/pkg/members/agent"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/binding"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/deletion"
	"github.com/flotilla-federation/flotilla/pkg/works/leftover"
	"github.com/flotilla-federation/flotilla/pkg/works/manifest"
	"github.com/flotilla-federation/flotilla/pkg/works/workstore"
)

const (
	// leftoverInterval is the time between two checks of whether found copies can be decided on.
	leftoverInterval = 300 * time.Millisecond
	// leftOnLabel is on the ConfigMap that records what unjoins have left on a member. It holds the Cluster's last name.
	leftOnLabel = "flotilla.dev/left-on"
)

// rememberWithdrawal remembers a confirmed withdrawal, which a delayed create or a member's restore can undo.
func (c *Controller) rememberWithdrawal(key object.Key, before, after *workv1alpha1.Work) {
	cluster := c.store.Clusters().ByName[workstore.ClusterOf(after)]
	switch {
	case cluster == nil || agent.ManifestOf(after) == nil:
	case deletion.Confirmed(after) && after.Status.Retained == "":
		c.withdrawn.Add(digestOf(after), outcomeOf(key, after, cluster))
	case before.Status.Withdrawn != after.Status.Withdrawn || len(before.Status.Conditions) == 0:
		c.withdrawn.Remove(digestOf(after))
	}
}

func digestOf(work *workv1alpha1.Work) leftover.Digest {
	obj := agent.ManifestOf(work)
	return leftover.Copy{
		APIVersion: obj.GetAPIVersion(), Kind: obj.GetKind(), Namespace: obj.GetNamespace(), Name: obj.GetName(),
		TemplateUID: types.UID(manifest.TemplateUID(obj)), WorkUID: work.UID,
	}.Digest()
}

func outcomeOf(key object.Key, work *workv1alpha1.Work, cluster *clusterv1alpha1.Cluster) leftover.Outcome {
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
	cluster := c.store.Clusters().ByName[name]
	if cluster == nil || c.Works.Cluster(name).Get(found.Key()) != nil {
		// The agent is behind, and will ask again.
		return true, nil
	}
	outcome, known := c.withdrawn.Get(found.Digest())
	if !known && found.WorkUID != binding.DerivedID(found.TemplateUID, cluster.UID) {
		record, err := c.departures.of(ctx, c.Client, cluster)
		if err != nil {
			return false, err
		}
		outcome, known = record[found.Digest()]
	}
	if !known || found.Released && outcome != leftover.LeftRunning {
		return false, nil
	}
	c.store.Leftovers.Add(name, index.Leftover{Copy: found, Outcome: outcome, ClusterUID: cluster.UID})
	return true, nil
}

func (c *Controller) checkLeftovers() {
	c.store.Enqueue.Batch(c.store.Leftovers.Check(c.store.Clusters(), c.specQueue.Len() == 0))
}

// departures reads and writes the ConfigMaps that have leftOnLabel. Each is named after the member's id, so that it is found under any name.
type departures struct {
	mu sync.Mutex
	// read holds the records that have been asked for, by name.
	read map[string]leftover.Record
}

func recordOf(cluster *clusterv1alpha1.Cluster) *corev1.ConfigMap {
	sum := sha256.Sum256([]byte(cmp.Or(cluster.Spec.ID, cluster.Name)))
	return &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: object.SystemNamespace, Name: fmt.Sprintf("flotilla-left-%x", sum[:8])}}
}

func (d *departures) of(ctx context.Context, hub client.Reader, cluster *clusterv1alpha1.Cluster) (leftover.Record, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	stored := recordOf(cluster)
	if d.read[stored.Name] == nil {
		if err := hub.Get(ctx, client.ObjectKeyFromObject(stored), stored); client.IgnoreNotFound(err) != nil {
			return nil, fmt.Errorf("reading what was left on cluster %s: %w", cluster.Name, err)
		}
		if d.read == nil {
			d.read = map[string]leftover.Record{}
		}
		d.read[stored.Name] = leftover.Memberships(stored.BinaryData).All()
	}
	return d.read[stored.Name], nil
}

// Leaving records the copies that a terminating Cluster may take with it, since nothing else will name them. drained
// says that the member has confirmed every removal. It returns false, having done nothing, while the hub starts.
func (c *Controller) Leaving(ctx context.Context, cluster *clusterv1alpha1.Cluster, drained bool) (bool, error) {
	if !c.Works.IsOpen() {
		return false, nil
	}
	d := &c.departures
	d.mu.Lock()
	defer d.mu.Unlock()
	stored := recordOf(cluster)
	delete(d.read, stored.Name)
	if err := c.Client.Get(ctx, client.ObjectKeyFromObject(stored), stored); client.IgnoreNotFound(err) != nil {
		return false, fmt.Errorf("reading what was left on cluster %s: %w", cluster.Name, err)
	}
	before := leftover.Memberships(stored.BinaryData)
	record, works := leftover.Decode(before[string(cluster.UID)]), c.Works.Cluster(cluster.Name)
	for _, key := range works.Keys() {
		// A Cluster that was never Ready has no APIs, and has had no copies.
		if work := works.Get(key); work != nil && agent.ManifestOf(work) != nil && len(cluster.Status.APIEnablements) > 0 {
			record[digestOf(work)] = outcomeOf(key, work, cluster)
		}
	}
	if drained {
		maps.DeleteFunc(record, func(_ leftover.Digest, outcome leftover.Outcome) bool { return outcome != leftover.LeftRunning })
	}

	// What earlier memberships left stays on record: the agent may not have found it yet.
	stored.Labels, stored.BinaryData = map[string]string{leftOnLabel: cluster.Name}, before.With(cluster.UID, record)
	var err error
	switch {
	case maps.EqualFunc(stored.BinaryData, before, bytes.Equal):
	case len(stored.BinaryData) == 0:
		err = client.IgnoreNotFound(c.Client.Delete(ctx, stored))
	case stored.UID == "":
		err = c.Client.Create(ctx, stored)
	default:
		err = c.Client.Update(ctx, stored)
	}
	if err != nil {
		return false, fmt.Errorf("recording what is left on cluster %s: %w", cluster.Name, err)
	}
	return true, nil
}
