package failover

import (
	"container/list"
	"time"

	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/apis/object"
)

// Outage returns the unreachable clusters if they are more than half of a fleet of three or more. The fault is then
// probably the hub's, and no eviction should begin. A cluster that was never reached runs nothing, and does not count.
func Outage(clusters []*clusterv1alpha1.Cluster) []*clusterv1alpha1.Cluster {
	var size int
	var unreachable []*clusterv1alpha1.Cluster
	for _, cluster := range clusters {
		if cluster.IsReady() {
			size++
		} else if len(cluster.Status.APIEnablements) > 0 {
			size++
			unreachable = append(unreachable, cluster)
		}
	}
	if size < 3 || 2*len(unreachable) <= size {
		return nil
	}
	return unreachable
}

// EvictionLimiter lets objects begin their evictions one at a time, first come first served. It is not safe for concurrent use.
type EvictionLimiter struct {
	rate float64
	// opens is the earliest time of the next turn.
	opens   time.Time
	line    list.List
	waiting map[object.Key]*list.Element
	// turns holds the objects whose turn has come, and whether they have been told.
	turns map[object.Key]bool
}

// NewEvictionLimiter returns a Gate that gives so many turns a second.
func NewEvictionLimiter(rate float64) *EvictionLimiter {
	return &EvictionLimiter{rate: rate, waiting: map[object.Key]*list.Element{}, turns: map[object.Key]bool{}}
}

// Acquire reports whether it is the object's turn. If not, the object is in the line.
func (g *EvictionLimiter) Acquire(key object.Key) bool {
	if _, called := g.turns[key]; called {
		g.turns[key] = true
		return true
	}
	if g.waiting[key] == nil {
		g.waiting[key] = g.line.PushBack(key)
	}
	return false
}

// Done ends a turn that Ask has granted. Until then the object can ask again, as after a lost write.
func (g *EvictionLimiter) Done(key object.Key) {
	if g.turns[key] {
		delete(g.turns, key)
	}
}

// Forget gives up the object's place or turn.
func (g *EvictionLimiter) Forget(key object.Key) {
	if place := g.waiting[key]; place != nil {
		g.line.Remove(place)
		delete(g.waiting, key)
	}
	delete(g.turns, key)
}

// GrantNext gives the next turn, if one can be given now. It also returns when to call again, or the zero time if that
// is only after the next Ask.
func (g *EvictionLimiter) GrantNext(now time.Time) (key object.Key, called bool, again time.Time) {
	if g.line.Len() == 0 || g.rate == 0 {
		return key, false, time.Time{}
	}
	if now.Before(g.opens) {
		return key, false, g.opens
	}
	key = g.line.Front().Value.(object.Key)
	g.Forget(key)
	g.turns[key], g.opens = false, now.Add(time.Duration(float64(time.Second)/g.rate))
	return key, true, g.opens
}

// Len returns the length of the line.
func (g *EvictionLimiter) Len() int { return g.line.Len() }
