package apiserver

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"net/url"
	"strconv"
)

const (
	// An answer is handed over in chunks. As in a socket, only so many wait for a reader that is behind.
	chunkBytes    = 32 << 10
	chunksWaiting = 64
)

var (
	errAborted = errors.New("the API server aborted its answer")
	// errClosed has the words by which client-go knows a watch that it has stopped itself.
	errClosed = net.ErrClosed
)

// inProcess hands a request to the API server's handler, with all of its filters. Most of a hub's requests are its own,
// and this spares them TLS, HTTP/2 and the kernel.
type inProcess struct{ handler http.Handler }

func (t inProcess) RoundTrip(r *http.Request) (*http.Response, error) {
	if err := r.Context().Err(); err != nil {
		return nil, err
	}
	// The caller's context may be that of another request, with its user and its audit record.
	ctx, cancel := context.WithCancel(context.Background())
	unlink := context.AfterFunc(r.Context(), cancel)
	served := r.Clone(ctx)
	served.URL = &url.URL{Path: r.URL.Path, RawPath: r.URL.RawPath, RawQuery: r.URL.RawQuery}
	served.RequestURI, served.RemoteAddr = served.URL.RequestURI(), "127.0.0.1:0"
	if served.Body == nil {
		served.Body = http.NoBody
	}

	w := &pipeWriter{header: http.Header{}, started: make(chan struct{}), chunks: make(chan []byte, chunksWaiting), served: ctx}
	go w.serve(t.handler, served)
	body := &pipeBody{pipeWriter: w, caller: r.Context(), end: func() { unlink(); cancel() }}
	select {
	case <-w.started:
		return &http.Response{
			Status: strconv.Itoa(w.code) + " " + http.StatusText(w.code), StatusCode: w.code, Proto: r.Proto, ProtoMajor: r.ProtoMajor,
			ProtoMinor: r.ProtoMinor, Header: w.sent, ContentLength: -1, Body: body, Request: r,
		}, nil
	case <-r.Context().Done():
		return nil, r.Context().Err()
	}
}

// CancelRequest keeps client-go from warning when a client times out. The context has ended the request by then.
func (inProcess) CancelRequest(*http.Request) {}

// pipeWriter is the handler's side.
type pipeWriter struct {
	header http.Header
	served context.Context
	unsent []byte

	// code and sent are set once started is closed, and ending once chunks is.
	code    int
	sent    http.Header
	started chan struct{}
	chunks  chan []byte
	ending  error
}

func (w *pipeWriter) serve(handler http.Handler, r *http.Request) {
	defer close(w.chunks)
	defer func(body io.Closer) {
		// The filters log a panic and pass it on, as they do the abort of an answer that has timed out.
		if recover() != nil {
			w.ending = errAborted
			w.WriteHeader(http.StatusInternalServerError)
		}
		_ = body.Close()
	}(r.Body)
	handler.ServeHTTP(w, r)
	w.Flush()
	w.ending = io.EOF
}

func (w *pipeWriter) Header() http.Header { return w.header }

func (w *pipeWriter) WriteHeader(code int) {
	if w.code == 0 {
		w.code, w.sent = code, w.header.Clone()
		close(w.started)
	}
}

func (w *pipeWriter) Write(data []byte) (int, error) {
	w.WriteHeader(http.StatusOK)
	if w.unsent = append(w.unsent, data...); len(w.unsent) >= chunkBytes {
		w.Flush()
	}
	return len(data), w.served.Err()
}

func (w *pipeWriter) Flush() {
	if w.WriteHeader(http.StatusOK); len(w.unsent) > 0 {
		select {
		case w.chunks <- w.unsent:
		case <-w.served.Done():
		}
		w.unsent = nil
	}
}

// CloseNotify has to exist, or the filters would hide Flush. They go by the context.
func (*pipeWriter) CloseNotify() <-chan bool { return nil }

// pipeBody is the caller's side.
type pipeBody struct {
	pipeWriter *pipeWriter
	caller     context.Context
	end        func()
	chunk      bytes.Reader
}

func (b *pipeBody) Read(into []byte) (int, error) {
	if b.chunk.Len() == 0 {
		var chunk []byte
		select {
		case chunk = <-b.pipeWriter.chunks:
		case <-b.pipeWriter.served.Done():
		}
		// From then on chunks are dropped, so what follows must not be taken for the rest.
		if b.pipeWriter.served.Err() != nil {
			return 0, cmp.Or(b.caller.Err(), errClosed)
		}
		if chunk == nil {
			return 0, b.pipeWriter.ending
		}
		b.chunk.Reset(chunk)
	}
	return b.chunk.Read(into)
}

func (b *pipeBody) Close() error {
	b.end()
	return nil
}
