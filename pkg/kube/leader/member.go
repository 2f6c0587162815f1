package leader

import (
	"context"
	"time"

	"k8s.io/client-go/tools/leaderelection/resourcelock"
	"k8s.io/klog/v2"
)

// onMember is the pace of a Lease on a member. A candidate asks every 1 to 2.2 retry periods, so it succeeds a killed
// holder in about 15 seconds, well before the hub misses an agent.
var onMember = Options{Elect: true, LeaseDuration: 12 * time.Second, RenewDeadline: 8 * time.Second, RetryPeriod: 1500 * time.Millisecond}

// releaseTimeout is short because what runs on a member is also stopped when the member has died.
const releaseTimeout = 2 * time.Second

// RunOnMember competes for a Lease on a member until ctx ends or work fails, and calls work for each term that it wins.
// work must block until its context ends, send everything through the fence, and remember nothing of the member
// from one term to the next. who names the caller in the log.
func RunOnMember(ctx context.Context, who string, lease resourcelock.Interface, work func(context.Context, Fence) error) error {
	logger := klog.FromContext(ctx).WithValues("lease", lease.Describe())
	waiting := func(holder string) { logger.Info(who+" waits for the holder of its Lease", "holder", holder) }
	lock, begun := &lock{Interface: lease}, false
	var err error
	for ctx.Err() == nil && err == nil {
		e := &Election{options: onMember, term: newTerm(onMember.RenewDeadline, false)}
		lock.election = e
		err = e.campaign(ctx, lock, waiting, func(ctx context.Context) error { return work(ctx, Fence{e.term}) })
		begun = e.term.begun()
	}
	if begun {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), releaseTimeout)
		defer cancel()
		if err := lock.release(ctx); err != nil {
			logger.Info(who+" leaves its Lease to expire", "err", err)
		}
	}
	return err
}
