package member

import (
	"net/http"
	"strconv"
	"sync/atomic"
	"time"
)

// longestPause leaves a request that waits for it the time to be sent.
const longestPause = RequestTimeout / 2

// pausing holds back every write to a member that has answered one with 429, for as long as it asked. client-go
// delays only the request that was refused, while the other objects would go on being tried.
type pausing struct {
	next  http.RoundTripper
	until atomic.Pointer[time.Time]
}

func (p *pausing) RoundTrip(request *http.Request) (*http.Response, error) {
	// A kind whose cache cannot start answers reads with 429 for ever, which says nothing of the member's load.
	if request.Method == http.MethodGet {
		return p.next.RoundTrip(request)
	}
	for until := p.until.Load(); until != nil && time.Now().Before(*until); until = p.until.Load() {
		select {
		case <-time.After(time.Until(*until)):
		case <-request.Context().Done():
			return nil, request.Context().Err()
		}
	}
	response, err := p.next.RoundTrip(request)
	if err == nil && response.StatusCode == http.StatusTooManyRequests {
		seconds, _ := strconv.ParseInt(response.Header.Get("Retry-After"), 10, 32)
		p.until.Store(new(time.Now().Add(min(time.Duration(max(seconds, 1))*time.Second, longestPause))))
	}
	return response, err
}

// WrappedRoundTripper lets client-go close idle connections.
func (p *pausing) WrappedRoundTripper() http.RoundTripper { return p.next }
