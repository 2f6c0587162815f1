package core

import (
	"context"
	"maps"
	"slices"
	"time"

	"golang.org/x/time/rate"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	kueue "github.com/flotilla-federation/flotilla/pkg/apis/external/kueue/v1beta2"
	"github.com/flotilla-federation/flotilla/pkg/queueing/workload"
)

const (
	// explanationDelay spares the write for a Workload that waits only briefly.
	explanationDelay = 500 * time.Millisecond
	// Each completion changes the shortfall of all who wait. So many a second are rewritten, and so many compared.
	refreshRate, refreshBurst = 20, 50
	compareRate, compareBatch = 2000, 100
)

// explainIfStale writes why a Workload waits, when it does not say so yet or gives a reason of another kind.
func (c *controller) explainIfStale(ctx context.Context, k key) error {
	if w, _ := c.pendingExplanation(k); w == nil {
		return nil
	}
	return c.explain(ctx, k)
}

// explain brings up to date why a Workload waits, when there is time for it.
func (c *controller) explain(ctx context.Context, k key) error {
	if err := c.load.throttle(ctx, c.explanationLimiter); err != nil {
		return err
	}
	defer c.lockWorkload(k)()
	w, next := c.pendingExplanation(k)
	if w == nil {
		return nil
	}
	if err := c.write(ctx, w, next); err != nil {
		return err
	}
	before, after := meta.FindStatusCondition(w.Status.Conditions, kueue.QuotaReserved), meta.FindStatusCondition(next.Status.Conditions, kueue.QuotaReserved)
	if before == nil || before.Reason != after.Reason {
		c.recordEvent(w, kueue.ReasonPending, after.Message)
	}
	return nil
}

// tryExplain reports whether explain succeeded, and logs a failure other than a lost race.
func (c *controller) tryExplain(ctx context.Context, k key) bool {
	limited, cancel := context.WithTimeout(ctx, writeTimeout)
	defer cancel()
	err := client.IgnoreNotFound(c.explain(limited, k))
	if err != nil && !apierrors.IsConflict(err) && ctx.Err() == nil {
		klog.ErrorS(err, "Cannot write for the queue; will retry", "object", k)
	}
	return err == nil
}

// pendingExplanation returns a waiting Workload as it is and as it should be, or nil if it needs no new explanation.
func (c *controller) pendingExplanation(k key) (w, next *kueue.Workload) {
	if w = c.workloads.get(k); w == nil || workload.Reserved(w) {
		return nil, nil
	}
	why, waits := c.state.Explain(k)
	if !waits {
		return nil, nil
	}
	stored := meta.FindStatusCondition(w.Status.Conditions, kueue.QuotaReserved)
	if stored != nil && stored.Reason == why.Reason && stored.Message == why.Message && stored.ObservedGeneration == w.Generation {
		return nil, nil
	}
	next = withOwnStatus(w)
	next.Status.ResourceRequests = c.state.Requests(w)
	workload.Set(next, kueue.QuotaReserved, false, why.Reason, why.Message, time.Now())
	return w, next
}

// sweep is one scan of the Workloads of a LocalQueue.
type sweep struct {
	// cycle is the scheduler's when the scan began.
	cycle uint64
	left  []key
}

// refreshExplanations keeps the shortfalls current at a bounded rate. LocalQueues take turns, so that a long one does
// not delay the others.
func (c *controller) refreshExplanations(ctx context.Context) {
	writes, comparisons := rate.NewLimiter(refreshRate, refreshBurst), rate.NewLimiter(compareRate, compareBatch)
	sweeps := map[key]*sweep{}
	// advance goes on with a sweep until it has written once, or compared a batch.
	advance := func(s *sweep) {
		for range min(len(s.left), compareBatch) {
			k := s.left[0]
			s.left = s.left[1:]
			if comparisons.Wait(ctx) != nil {
				return
			}
			if w, _ := c.pendingExplanation(k); w != nil && meta.FindStatusCondition(w.Status.Conditions, kueue.QuotaReserved) != nil {
				if writes.Wait(ctx) != nil || !c.tryExplain(ctx, k) {
					s.cycle = 0
				}
				return
			}
		}
	}
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		c.beginSweeps(sweeps)
		for more, end := true, time.Now().Add(explanationDelay); more && time.Now().Before(end) && ctx.Err() == nil; {
			more = false
			for _, s := range sweeps {
				advance(s)
				more = more || len(s.left) > 0
			}
		}
	}, explanationDelay/2)
}

// beginSweeps starts a scan of each LocalQueue that has none under way, if anything has changed since its last.
func (c *controller) beginSweeps(sweeps map[key]*sweep) {
	c.mu.Lock()
	queues := slices.Collect(maps.Keys(c.workloadsByQueue))
	maps.DeleteFunc(sweeps, func(queue key, _ *sweep) bool { return c.workloadsByQueue[queue] == nil })
	c.mu.Unlock()
	cycle := c.cycles.Load()
	for _, queue := range queues {
		if last := sweeps[queue]; queue.Namespace != "" && (last == nil || len(last.left) == 0 && last.cycle != cycle) {
			sweeps[queue] = &sweep{cycle: cycle, left: c.workloadsIn(queue)}
		}
	}
}
