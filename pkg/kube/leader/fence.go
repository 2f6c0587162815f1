package leader

import (
	"context"
	"errors"
	"net/http"

	"k8s.io/apiserver/pkg/endpoints/responsewriter"
	"k8s.io/client-go/rest"
)

var errNotLeader = errors.New("this replica does not lead")

// Fence returns a copy of config whose clients send nothing unless this process leads.
func (e *Election) Fence(config *rest.Config) *rest.Config {
	if e.options.Elect {
		return Fence{e.term}.Config(config)
	}
	return rest.CopyConfig(config)
}

// Fence stops requests that are sent outside one term.
type Fence struct{ term *term }

// Open reports whether the term lasts at this moment.
func (f Fence) Open() bool { return f.term.held() }

// Wrap returns a transport behind the fence.
func (f Fence) Wrap(next http.RoundTripper) http.RoundTripper {
	return fencedTransport{next: next, term: f.term}
}

// Config returns a copy of config whose clients are behind the fence.
func (f Fence) Config(config *rest.Config) *rest.Config {
	config = rest.CopyConfig(config)
	config.Wrap(f.Wrap)
	return config
}

type fencedTransport struct {
	next http.RoundTripper
	term *term
}

// RoundTrip implements http.RoundTripper.
func (t fencedTransport) RoundTrip(r *http.Request) (*http.Response, error) {
	if t.term.held() {
		return t.next.RoundTrip(r)
	}
	if r.Body != nil {
		_ = r.Body.Close()
	}
	return nil, errNotLeader
}

// WrappedRoundTripper lets client-go reach the connections.
func (t fencedTransport) WrappedRoundTripper() http.RoundTripper { return t.next }

// serveFenced answers a request, a watch above all, for no longer than the term lasts.
func (e *Election) serveFenced(next http.Handler, w http.ResponseWriter, r *http.Request) {
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	defer context.AfterFunc(e.term.over, cancel)()
	next.ServeHTTP(responsewriter.WrapForHTTP1Or2(fencedWriter{ResponseWriter: w, term: e.term}), r.WithContext(ctx))
}

type fencedWriter struct {
	http.ResponseWriter
	term *term
}

func (w fencedWriter) Write(data []byte) (int, error) {
	if !w.term.held() {
		return 0, errNotLeader
	}
	return w.ResponseWriter.Write(data)
}

func (w fencedWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }
