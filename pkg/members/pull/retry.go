package pull

import (
	"context"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/klog/v2"

	"github.com/flotilla-federation/flotilla/pkg/members/probe"
)

const (
	firstRetry = 500 * time.Millisecond
	lastRetry  = 5 * time.Second
)

// retries paces the attempts at one thing, and logs a lasting failure once.
type retries struct {
	// what completes "The agent cannot".
	what   string
	delay  time.Duration
	logged string
}

// failed returns how long to wait, which is at most longest unless the server has asked for more.
func (r *retries) failed(ctx context.Context, err error, longest time.Duration) time.Duration {
	if cause := probe.Cause(err); cause != r.logged && ctx.Err() == nil {
		r.logged = cause
		klog.FromContext(ctx).Info("The agent cannot "+r.what+", and will try again", "cause", cause)
	}
	r.delay = min(max(2*r.delay, firstRetry), longest)
	asked, _ := apierrors.SuggestsClientDelay(err)
	return max(wait.Jitter(r.delay/2, 1), time.Duration(asked)*time.Second)
}

func (r *retries) succeeded(ctx context.Context) {
	if r.logged != "" {
		klog.FromContext(ctx).Info("The agent can " + r.what + " again")
	}
	r.delay, r.logged = 0, ""
}

// persist calls attempt until it succeeds. It fails only when ctx ends.
func persist(ctx context.Context, what string, attempt func() error) error {
	r := retries{what: what}
	for ctx.Err() == nil {
		err := attempt()
		if err == nil {
			r.succeeded(ctx)
			return nil
		}
		sleep(ctx, r.failed(ctx, err, lastRetry), nil)
	}
	return ctx.Err()
}

// sleep ends early when ctx does, or when woken receives.
func sleep(ctx context.Context, duration time.Duration, woken <-chan struct{}) {
	select {
	case <-ctx.Done():
	case <-woken:
	case <-time.After(duration):
	}
}

// nudge never blocks. c must have room for one value.
func nudge(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}
