package propagation

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"sync"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/flotilla-federation/flotilla/internal/agent"
	"github.com/flotilla-federation/flotilla/internal/leftover"
	"github.com/flotilla-federation/flotilla/internal/object"
	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
	flotillav1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/flotilla/v1alpha1"
)

const (
	// leftOnLabel is on the ConfigMap that records what an unjoin has left on a member. It holds the Cluster's name.
	leftOnLabel = "flotilla.dev/left-on"
	recordKey   = "copies"
)

// departures reads and writes those records. Each is named after the member's id, so that it is found under any name.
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
		d.read[stored.Name] = leftover.Decode(stored.BinaryData[recordKey])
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
	before, err := d.of(ctx, c.Client, cluster)
	if err != nil {
		return false, err
	}
	record, works := maps.Clone(before), c.Works.Cluster(cluster.Name)
	for _, key := range works.Keys() {
		// A Cluster that was never Ready has no APIs, and has had no copies.
		if work := works.Get(key); work != nil && agent.ManifestOf(work) != nil && len(cluster.Status.APIEnablements) > 0 {
			record[digestOf(work)] = fateOf(key, work, cluster)
		}
	}
	if drained {
		preserved := cluster.Annotations[flotillav1alpha1.PreserveAnnotation] == "true"
		maps.DeleteFunc(record, func(_ leftover.Digest, fate leftover.Fate) bool { return !preserved || fate != leftover.LeftRunning })
	}

	d.mu.Lock()
	defer d.mu.Unlock()
	stored := recordOf(cluster)
	delete(d.read, stored.Name)
	switch {
	case maps.Equal(record, before):
	case len(record) == 0:
		err = client.IgnoreNotFound(c.Client.Delete(ctx, stored))
	default:
		_, err = controllerutil.CreateOrUpdate(ctx, c.Client, stored, func() error {
			stored.Labels, stored.BinaryData = map[string]string{leftOnLabel: cluster.Name}, map[string][]byte{recordKey: record.Encode()}
			return nil
		})
	}
	if err != nil {
		return false, fmt.Errorf("recording what is left on cluster %s: %w", cluster.Name, err)
	}
	return true, nil
}
