package pull

import (
	"context"
	"math"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/klog/v2"

	"github.com/flotilla-federation/flotilla/pkg/members/probe"
)

const (
	firstRetry   = 500 * time.Millisecond
	longestRetry = 5 * time.Second
)

// backoff returns delays that double from first to limit. Jitter makes each up to twice as long.
func backoff(first, limit time.Duration) *wait.Backoff {
	return &wait.Backoff{Duration: min(first, limit), Factor: 2, Jitter: 1, Steps: math.MaxInt32, Cap: limit}
}

// retrier backs off between the attempts at one operation, and logs a lasting failure once.
type retrier struct {
	// what completes "The agent cannot".
	what    string
	backoff *wait.Backoff
	logged  string
}

// failed returns how long to wait, which is at most longest unless the server has asked for more.
func (r *retrier) failed(ctx context.Context, err error, longest time.Duration) time.Duration {
	if cause := probe.Cause(err); cause != r.logged && ctx.Err() == nil {
		r.logged = cause
		klog.FromContext(ctx).Info("The agent cannot "+r.what+", and will try again", "cause", cause)
	}
	if r.backoff == nil || r.backoff.Cap != longest/2 {
		r.backoff = backoff(firstRetry/2, longest/2)
	}
	asked, _ := apierrors.SuggestsClientDelay(err)
	return max(r.backoff.Step(), time.Duration(asked)*time.Second)
}

func (r *retrier) succeeded(ctx context.Context) {
	if r.logged != "" {
		klog.FromContext(ctx).Info("The agent can " + r.what + " again")
	}
	r.backoff, r.logged = nil, ""
}

// retry calls attempt until it succeeds. It fails only when ctx ends.
func retry(ctx context.Context, what string, attempt func() error) error {
	r := retrier{what: what}
	for ctx.Err() == nil {
		err := attempt()
		if err == nil {
			r.succeeded(ctx)
			return nil
		}
		sleep(ctx, r.failed(ctx, err, longestRetry), nil)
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
