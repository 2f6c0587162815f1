package remote

import (
	"context"
	"net/http"
	"strconv"
	"sync"
	"time"
)

// longestPause leaves a request that waits for it the time to be sent.
const longestPause = RequestTimeout / 2

// pausing holds back every write to a member that has answered one with 429, for as long as it asked. client-go
// delays only the request that was rejected, while the other objects would go on being tried.
type pausing struct {
	next http.RoundTripper
	*pause
}

func (p *pausing) RoundTrip(request *http.Request) (*http.Response, error) {
	// A kind whose cache cannot start answers reads with 429 for ever, which says nothing of the member's load.
	if request.Method == http.MethodGet {
		return p.next.RoundTrip(request)
	}
	if err := p.wait(request.Context()); err != nil {
		return nil, err
	}
	response, err := p.next.RoundTrip(request)
	if err == nil && response.StatusCode == http.StatusTooManyRequests {
		seconds, _ := strconv.ParseInt(response.Header.Get("Retry-After"), 10, 32)
		p.extend(min(time.Duration(max(seconds, 1))*time.Second, longestPause))
	}
	return response, err
}

// pause is the time until which a member wants no writes.
type pause struct {
	mu    sync.Mutex
	until time.Time
}

// extend makes the pause last at least so long from now, and returns what is left of it.
func (p *pause) extend(least time.Duration) time.Duration {
	p.mu.Lock()
	defer p.mu.Unlock()
	left := max(time.Until(p.until), least)
	p.until = time.Now().Add(left)
	return left
}

func (p *pause) wait(ctx context.Context) error {
	for left := p.extend(0); left > 0; left = p.extend(0) {
		select {
		case <-time.After(left):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}

// AwaitTurn returns once the member takes writes, for a caller whose decision should be fresh when it is sent.
func (c *Client) AwaitTurn(ctx context.Context) error { return c.pause.wait(ctx) }

// WrappedRoundTripper lets client-go close idle connections.
func (p *pausing) WrappedRoundTripper() http.RoundTripper { return p.next }
