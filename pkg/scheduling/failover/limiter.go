package failover

import (
	"container/list"
	"errors"
	"math"
	"sync"
	"time"

	"github.com/spf13/pflag"

	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/apis/object"
)

// Outage returns the unreachable clusters if they are more than half of three or more. The fault is then probably the
// hub's, and no eviction should begin. A cluster that was never reached runs nothing, and does not count.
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

// EvictionLimiter lets objects start their evictions at a fixed rate, in FIFO order. It is safe for concurrent use.
type EvictionLimiter struct {
	// Rate is how many permits it grants each second.
	Rate float64
	// Queued receives after an object has been queued, so that GrantNext can be called.
	Queued chan struct{}

	mu sync.Mutex
	// nextGrant is the earliest time at which another permit may be granted.
	nextGrant time.Time
	queue     list.List
	waiting   map[object.Key]*list.Element
	// granted holds the objects that have a permit, and whether Acquire has returned it to them.
	granted map[object.Key]bool
}

// NewEvictionLimiter returns a limiter that grants this many permits a second.
func NewEvictionLimiter(rate float64) *EvictionLimiter {
	return &EvictionLimiter{Rate: rate, Queued: make(chan struct{}, 1), waiting: map[object.Key]*list.Element{}, granted: map[object.Key]bool{}}
}

// Acquire reports whether the object has a permit. If it has none, it is queued for one.
func (l *EvictionLimiter) Acquire(key object.Key) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if _, ok := l.granted[key]; ok {
		l.granted[key] = true
		return true
	}
	if l.waiting[key] == nil {
		l.waiting[key] = l.queue.PushBack(key)
		select {
		case l.Queued <- struct{}{}:
		default:
		}
	}
	return false
}

// Done uses up a permit that Acquire has returned. Until then the object can acquire it again, as after a failed write.
func (l *EvictionLimiter) Done(key object.Key) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.granted[key] {
		delete(l.granted, key)
	}
}

// Forget gives up the object's permit or its place in the queue.
func (l *EvictionLimiter) Forget(key object.Key) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if place := l.waiting[key]; place != nil {
		l.queue.Remove(place)
		delete(l.waiting, key)
	}
	delete(l.granted, key)
}

// GrantNext grants the next permit, if the rate allows that now. It also returns when to call again, or the zero time
// if that is only after the next Acquire.
func (l *EvictionLimiter) GrantNext(now time.Time) (key object.Key, ok bool, again time.Time) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.queue.Len() == 0 || l.Rate == 0 {
		return key, false, time.Time{}
	}
	if now.Before(l.nextGrant) {
		return key, false, l.nextGrant
	}
	key = l.queue.Remove(l.queue.Front()).(object.Key)
	delete(l.waiting, key)
	l.granted[key], l.nextGrant = false, now.Add(time.Duration(float64(time.Second)/l.Rate))
	return key, true, l.nextGrant
}

// Len returns the number of objects that wait for a permit.
func (l *EvictionLimiter) Len() int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.queue.Len()
}

// slowestRate is one eviction in about three hours. Anyone who asks for less means 0.
const slowestRate = 0.0001

// Options are the flags of failover.
type Options struct {
	// Rate is how many objects may begin an eviction each second, across the fleet. At 0 none does.
	Rate float64
}

// AddFlags sets the defaults and binds the flags.
func (o *Options) AddFlags(flags *pflag.FlagSet) {
	flags.Float64Var(&o.Rate, "resource-eviction-rate", 0.5, "How many objects may begin an eviction each second, across the fleet. 0 stops all evictions.")
}

// Validate rejects invalid flag values.
func (o Options) Validate() error {
	if o.Rate == 0 || o.Rate >= slowestRate && !math.IsInf(o.Rate, 1) {
		return nil
	}
	return errors.New("--resource-eviction-rate must be 0, or a number of at least 0.0001")
}
