package capacity

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/flotilla-federation/flotilla/pkg/apis/object"
)

const (
	// MaxInventoryBytes is enough for 5,000 nodes with forty labels each, and 50,000 workloads.
	MaxInventoryBytes = 32 << 20
	// maxObjects bounds what decoding allocates, which is many times the two bytes of an empty object.
	maxObjects = 500_000
	// largestSum can be subtracted from any amount without an overflow.
	largestSum = 1 << 62
)

// encodedInventory is the capacity that a pull agent sends to the hub. Amounts are in the scheduler's units.
type encodedInventory struct {
	Nodes     map[string]encodedNode `json:"nodes"`
	Workloads []encodedWorkload      `json:"workloads"`
	// Quotas are by namespace and name.
	Quotas map[string]map[string]quota `json:"quotas"`
}

type encodedNode struct {
	Labels      map[string]string `json:"labels,omitempty"`
	Taints      []corev1.Taint    `json:"taints,omitempty"`
	Allocatable amounts           `json:"allocatable,omitempty"`
	Used        amounts           `json:"used,omitempty"`
}

type encodedWorkload struct {
	Group     string `json:"group,omitempty"`
	Kind      string `json:"kind"`
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	Pods      int64  `json:"pods,omitempty"`
	// Peak is set if it had more pods than now since the previous inventory.
	Peak int64 `json:"peak,omitempty"`
}

// NewRelay returns a Cluster that only collects an Inventory for the hub. changed receives when that may have changed.
func NewRelay() (c *Cluster, changed <-chan struct{}) {
	c = newCluster(time.Now)
	c.changed, c.peaks = make(chan struct{}, 1), map[object.Key]int64{}
	return c, c.changed
}

func (c *Cluster) signal() {
	select {
	case c.changed <- struct{}{}:
	default:
	}
}

// Inventory encodes the cluster's state, or returns nil until it is synced. Equal states give equal bytes.
func (c *Cluster) Inventory() ([]byte, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.syncedAt.IsZero() {
		return nil, nil
	}
	all := encodedInventory{Nodes: make(map[string]encodedNode, len(c.nodes)), Quotas: c.quotas}
	for name, n := range c.nodes {
		used := maps.Clone(c.used[name])
		maps.DeleteFunc(used, func(_ corev1.ResourceName, amount int64) bool { return amount == 0 })
		all.Nodes[name] = encodedNode{Labels: n.Labels, Taints: n.Spec.Taints, Allocatable: n.allocatable, Used: used}
	}
	peaks := map[object.Key]int64{}
	for _, replicas := range c.replicas {
		maps.Copy(peaks, replicas)
	}
	for key, peak := range c.peaks {
		peaks[key] = max(peaks[key], peak)
	}
	clear(c.peaks)
	for key, peak := range peaks {
		w := encodedWorkload{Group: key.Group, Kind: key.Kind, Namespace: key.Namespace, Name: key.Name, Pods: c.replicas[key.Namespace][key]}
		if peak > w.Pods {
			w.Peak = peak
		}
		all.Workloads = append(all.Workloads, w)
	}
	slices.SortFunc(all.Workloads, func(a, b encodedWorkload) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Group, b.Group))
	})
	return json.Marshal(all)
}

// SetInventory replaces the cluster's state with a pull agent's Inventory. An invalid one changes nothing.
func (c *Cluster) SetInventory(encoded []byte) error {
	all, err := decodeInventory(encoded)
	if err != nil {
		return err
	}
	next := inventory{
		nodes: map[string]*node{}, used: map[string]amounts{}, replicas: map[string]map[object.Key]int64{},
		quotas: all.Quotas, digest: DigestOf(encoded),
	}
	for name, n := range all.Nodes {
		known := &node{Node: &corev1.Node{}, allocatable: amounts{}}
		known.Name, known.Labels, known.Spec.Taints = name, n.Labels, n.Taints
		maps.Copy(known.allocatable, n.Allocatable)
		next.nodes[name], next.used[name] = known, n.Used
	}

	c.mu.Lock()
	defer c.mu.Unlock()
	// Reservations age from the first sync, however often the inventory changes.
	next.syncedAt = cmp.Or(c.syncedAt, c.now())
	for _, w := range all.Workloads {
		key := object.Key{Group: w.Group, Kind: w.Kind, Namespace: w.Namespace, Name: w.Name}
		if w.Pods > 0 {
			put(next.replicas, key.Namespace, key, w.Pods)
		}
		// A Job's pods may come and go between two inventories, or two decisions.
		if claim := c.reserved[key]; claim != nil && max(w.Pods, w.Peak) >= countOf(claim.pods) {
			c.fulfil(key, claim)
		}
	}
	c.inventory, c.freed = next, true
	return nil
}

// Digest names the Inventory that was last set, or is empty if none is held.
func (c *Cluster) Digest() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.digest
}

// DigestOf returns the Digest of a Cluster that has been given this Inventory.
func DigestOf(encoded []byte) string { return fmt.Sprintf("%x", sha256.Sum256(encoded)) }

func decodeInventory(encoded []byte) (all encodedInventory, err error) {
	if len(encoded) > MaxInventoryBytes || bytes.Count(encoded, []byte("{")) > maxObjects || bytes.Count(encoded, []byte(",")) > 4*maxObjects {
		return all, fmt.Errorf("an inventory may have at most %d MiB, %d objects and %d values", MaxInventoryBytes>>20, maxObjects, 4*maxObjects)
	}
	if err := json.Unmarshal(encoded, &all); err != nil {
		return all, fmt.Errorf("the inventory cannot be read: %w", err)
	}
	if all.Nodes == nil || all.Quotas == nil {
		return all, errors.New("an inventory must have nodes and quotas, even if they are empty")
	}
	for name, n := range all.Nodes {
		if !n.Allocatable.inRange() || !n.Used.inRange() {
			return all, fmt.Errorf("node %.253q has an amount that is negative or too large", name)
		}
	}
	for namespace, quotas := range all.Quotas {
		for name, q := range quotas {
			if !q.Left.inRange() {
				return all, fmt.Errorf("quota %.320q has an amount that is negative or too large", namespace+"/"+name)
			}
		}
	}
	for _, w := range all.Workloads {
		if min(w.Pods, w.Peak) < 0 || max(w.Pods, w.Peak) > math.MaxInt32 {
			return all, fmt.Errorf("workload %.320q has a number of pods that is negative or too large", w.Namespace+"/"+w.Name)
		}
	}
	return all, nil
}

func (a amounts) inRange() bool {
	for _, amount := range a {
		if amount < 0 || amount > largestSum {
			return false
		}
	}
	return true
}
