package leader

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httputil"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	auditapi "k8s.io/apiserver/pkg/apis/audit"
	"k8s.io/apiserver/pkg/audit"
	"k8s.io/apiserver/pkg/endpoints/handlers/responsewriters"
	"k8s.io/apiserver/pkg/endpoints/request"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/transport"
)

// forwardedHeader marks a request that has made its one hop.
const forwardedHeader = "Flotilla-Forwarded"

// OnLeader gives authorized requests to next on the leader: here, or on the replica to which it forwards them.
func (e *Election) OnLeader(next http.Handler) http.Handler {
	if !e.options.Elect {
		return next
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch leader := e.other.Load(); {
		case e.term.held():
			e.serveFenced(next, w, r)
		case r.Header.Get(forwardedHeader) != "":
			unavailable(w, r, "the replica at the leader's address does not lead")
		case leader == nil:
			unavailable(w, r, "the hub has no leader at the moment")
		default:
			e.forward(leader, w, r)
		}
	})
}

// forward impersonates the user, so that the leader's admission and audit log know who asked.
func (e *Election) forward(leader *otherLeader, w http.ResponseWriter, r *http.Request) {
	user, known := request.UserFrom(r.Context())
	if !known {
		responsewriters.InternalError(w, r, fmt.Errorf("no user for %s", r.URL.Path))
		return
	}
	info, _ := request.RequestInfoFrom(r.Context())
	watch := info != nil && info.Verb == "watch"

	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	// A leader that hangs closes nothing.
	defer context.AfterFunc(leader.deposed, cancel)()
	if shutdown := request.ServerShutdownSignalFrom(ctx); watch && shutdown != nil {
		go func() {
			select {
			case <-shutdown.ShuttingDown():
				cancel()
			case <-ctx.Done():
			}
		}()
	}

	proxy := httputil.ReverseProxy{
		Transport: transport.NewImpersonatingRoundTripper(transport.ImpersonationConfig{
			UserName: user.GetName(), UID: user.GetUID(), Groups: user.GetGroups(), Extra: user.GetExtra(),
		}, e.peers),
		Rewrite: func(p *httputil.ProxyRequest) {
			p.Out.URL.Scheme, p.Out.URL.Host, p.Out.Host = "https", leader.address, ""
			p.Out.Header["X-Forwarded-For"] = p.In.Header["X-Forwarded-For"]
			p.SetXForwarded()
			dropCredentials(p.Out.Header)
			p.Out.Header.Set(forwardedHeader, "true")
			p.Out.Header.Set(auditapi.HeaderAuditID, audit.GetAuditIDTruncated(ctx))
		},
		ModifyResponse: func(response *http.Response) error {
			// Both servers' filters set the same headers.
			for name := range w.Header() {
				response.Header.Del(name)
			}
			if watch && response.StatusCode == http.StatusOK {
				response.Body = endOnError{response.Body}
			}
			return nil
		},
		ErrorHandler: func(w http.ResponseWriter, r *http.Request, err error) {
			unavailable(w, r, fmt.Sprintf("cannot reach the hub's leader at %s: %v", leader.address, err))
		},
	}
	proxy.ServeHTTP(w, r.WithContext(ctx))
}

// dropCredentials removes what a client may have said about itself. The leader would take it on this replica's word.
func dropCredentials(header http.Header) {
	for name := range header {
		if name == "Authorization" || strings.HasPrefix(name, "Impersonate-") {
			delete(header, name)
		}
	}
}

// endOnError makes a broken watch end as one that timed out, after which clients resume.
type endOnError struct{ io.ReadCloser }

func (b endOnError) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	if err != nil {
		err = io.EOF
	}
	return n, err
}

func unavailable(w http.ResponseWriter, r *http.Request, why string) {
	err := apierrors.NewServiceUnavailable(why)
	err.ErrStatus.Details = &metav1.StatusDetails{RetryAfterSeconds: 1}
	responsewriters.ErrorNegotiated(err, scheme.Codecs, metav1.Unversioned, w, r)
}
