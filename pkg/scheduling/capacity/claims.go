package capacity

import (
	"strings"
	"time"

	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	"github.com/flotilla-federation/flotilla/pkg/kinds/interpreter"
)

// claim is one workload's share of a cluster. The part of it that has no pods yet is reserved.
type claim struct {
	pods []batch
	// observed is how many of those pods have been seen on nodes, or have timed out.
	observed int64
	// grewAt is when the claim last grew.
	grewAt time.Time
}

func (c *Cluster) claim(key object.Key, pods []batch, stored bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	current := c.claims[key]
	if current == nil {
		current = &claim{}
		c.claims[key] = current
	}
	switch before, after := countOf(current.pods), countOf(pods); {
	case after > before:
		current.grewAt, c.reserved[key] = c.now(), current
	case !stored:
		return
	case after < before:
		current.observed, c.freed = min(current.observed, after), true
	}
	current.pods = pods
}

func (c *Cluster) release(key object.Key) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.claims, key)
	delete(c.reserved, key)
	c.freed = true
}

// running returns how many pods of a workload are on nodes. An operator may create them through other objects, whose
// names usually start with the workload's.
func (c *Cluster) running(key object.Key) int64 {
	replicas := c.replicas[key.Namespace]
	if replicas[key] > 0 || interpreter.Lookup(key.GroupKind()).OwnsPods {
		return replicas[key]
	}
	var pods int64
	for owner, n := range replicas {
		if rest, named := strings.CutPrefix(owner.Name, key.Name); named && (rest == "" || rest[0] == '-') && c.claims[owner] == nil {
			pods += n
		}
	}
	return pods
}

// missing returns how many pods a claim still waits for.
func (c *Cluster) missing(key object.Key, claim *claim) int64 {
	return max(countOf(claim.pods)-max(claim.observed, c.running(key)), 0)
}

func (c *Cluster) fulfil(key object.Key, claim *claim) {
	// The pods may have been packed more tightly than their reservation was.
	claim.observed, c.freed = countOf(claim.pods), true
	delete(c.reserved, key)
}

// sweep ends the reservations that are fulfilled or have expired. They age only while the cluster is synced.
func (c *Cluster) sweep() {
	if c.syncedAt.IsZero() {
		return
	}
	cutoff := c.now().Add(-reservationTTL)
	for key, claim := range c.reserved {
		if claim.grewAt.Before(cutoff) && c.syncedAt.Before(cutoff) || c.missing(key, claim) == 0 {
			c.fulfil(key, claim)
		}
	}
}

// pendingPods returns the pods that a claim still waits for. With several components, it assumes those are the last ones.
func (c *Cluster) pendingPods(key object.Key, claim *claim) []batch {
	var pods []batch
	left := c.missing(key, claim)
	for i := len(claim.pods) - 1; i >= 0 && left > 0; i-- {
		part := claim.pods[i].compiled()
		part.count = min(part.count, left)
		pods, left = append(pods, part), left-part.count
	}
	return pods
}
