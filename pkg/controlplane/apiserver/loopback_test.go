package apiserver

import (
	"context"
	"errors"
	"io"
	"net/http"
	"strings"
	"testing"
)

func ask(ctx context.Context, t *testing.T, body io.Reader, handle http.HandlerFunc) *http.Response {
	t.Helper()
	request, err := http.NewRequestWithContext(ctx, http.MethodPut, "https://localhost/a%2Fb?c=d", body)
	if err != nil {
		t.Fatal(err)
	}
	response, err := inProcess{handle}.RoundTrip(request)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = response.Body.Close() })
	return response
}

func TestARequestInProcessIsLikeOneFromOutside(t *testing.T) {
	type userKey struct{}
	sent := strings.Repeat("x", 2*chunkBytes*chunksWaiting)
	response := ask(context.WithValue(t.Context(), userKey{}, "caller"), t, strings.NewReader(sent), func(w http.ResponseWriter, r *http.Request) {
		if r.Context().Value(userKey{}) != nil {
			t.Error("the handler has the values of the caller's context")
		}
		w.Header().Set("Asked", r.RequestURI)
		w.WriteHeader(http.StatusCreated)
		_, _ = io.Copy(w, struct{ io.Reader }{r.Body})
	})
	got, err := io.ReadAll(response.Body)
	if asked := response.Header.Get("Asked"); err != nil || string(got) != sent || response.StatusCode != http.StatusCreated || asked != "/a%2Fb?c=d" {
		t.Errorf("got %s with %d of %d bytes for %s, and the error %v", response.Status, len(got), len(sent), asked, err)
	}
}

func TestAStreamInProcessEndsWithEitherSide(t *testing.T) {
	for name, c := range map[string]struct {
		end  func(cancel func(), body io.Closer, abort chan<- struct{})
		want error
	}{
		"the caller gives up":  {func(cancel func(), _ io.Closer, _ chan<- struct{}) { cancel() }, context.Canceled},
		"the body is closed":   {func(_ func(), body io.Closer, _ chan<- struct{}) { _ = body.Close() }, errClosed},
		"the handler gives up": {func(_ func(), _ io.Closer, abort chan<- struct{}) { close(abort) }, errAborted},
	} {
		ctx, cancel := context.WithCancel(t.Context())
		abort, returned := make(chan struct{}), make(chan struct{})
		response := ask(ctx, t, nil, func(w http.ResponseWriter, r *http.Request) {
			defer close(returned)
			_, _ = io.WriteString(w, "event")
			w.(http.Flusher).Flush()
			select {
			case <-r.Context().Done():
			case <-abort:
				panic(http.ErrAbortHandler)
			}
		})
		if _, err := io.ReadFull(response.Body, make([]byte, len("event"))); err != nil {
			t.Errorf("%s: reading what was flushed: %v", name, err)
		}
		c.end(cancel, response.Body, abort)
		<-returned
		if _, err := io.ReadAll(response.Body); !errors.Is(err, c.want) {
			t.Errorf("%s: the read ends with %v, want %v", name, err, c.want)
		}
		cancel()
	}
}
