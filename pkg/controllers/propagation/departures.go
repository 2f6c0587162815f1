package propagation

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"sync"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	"github.com/flotilla-federation/flotilla/pkg/members/agent"
	"github.com/flotilla-federation/flotilla/pkg/works/leftover"
)

// leftOnLabel is on the ConfigMap that records what unjoins have left on a member. It holds the Cluster's last name.
const leftOnLabel = "flotilla.dev/left-on"

// departures reads and writes those ConfigMaps. Each is named after the member's id, so that it is found under any name.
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
	d := &c.leftovers.departures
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
			record[digestOf(work)] = fateOf(key, work, cluster)
		}
	}
	if drained {
		maps.DeleteFunc(record, func(_ leftover.Digest, fate leftover.Outcome) bool { return fate != leftover.LeftRunning })
	}

	// What earlier joinings left stays on record: the agent may not have found it yet.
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
