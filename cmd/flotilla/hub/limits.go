package hub

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/authentication/serviceaccount"
	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/apiserver/pkg/endpoints/handlers/responsewriters"
	"k8s.io/apiserver/pkg/endpoints/request"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/flotilla-federation/flotilla/pkg/kube/limits"
)

// A quarter of what the API server has in flight for everybody, since a tenant has a share outside namespaces too.
const (
	readsInFlight  = 100
	writesInFlight = 50
)

// tenant names whose requests count together: a namespace, or else a user.
type tenant struct {
	namespace, user string
	writes          bool
}

// inFlight counts the requests of each tenant.
type inFlight struct {
	mu     sync.Mutex
	counts map[tenant]int
}

func (f *inFlight) enter(s tenant) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.counts[s] >= readsInFlight || s.writes && f.counts[s] >= writesInFlight {
		return false
	}
	f.counts[s]++
	return true
}

func (f *inFlight) leave(s tenant) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.counts[s]--; f.counts[s] == 0 {
		delete(f.counts, s)
	}
}

// limitRequests keeps one namespace from taking all of the requests in flight, and rejects a body that would be costly to
// decode. Admission comes too late for that.
func limitRequests(next http.Handler) http.Handler {
	running := &inFlight{counts: map[tenant]int{}}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		info, _ := request.RequestInfoFrom(r.Context())
		who, _ := request.UserFrom(r.Context())
		if info == nil || who == nil || !info.IsResourceRequest || info.Verb == "watch" || info.Subresource == "proxy" || who.GetName() == user.APIServerUser {
			next.ServeHTTP(w, r)
			return
		}
		reject := func(err error) {
			responsewriters.ErrorNegotiated(err, scheme.Codecs, schema.GroupVersion{Version: "v1"}, w, r)
		}
		own := tenant{namespace: info.Namespace, writes: r.Method != http.MethodGet}
		if own.namespace == "" {
			// A tenant can make any number of service accounts.
			var err error
			if own.namespace, _, err = serviceaccount.SplitUsername(who.GetName()); err != nil {
				own.user = who.GetName()
			}
		}
		if !slices.Contains(who.GetGroups(), user.SystemPrivilegedGroup) {
			if !running.enter(own) {
				reject(apierrors.NewTooManyRequests("this namespace or user has its share of the hub's requests in flight", 1))
				return
			}
			defer running.leave(own)
		}
		if own.writes {
			if err := checkBody(r); err != nil {
				reject(apierrors.NewBadRequest(fmt.Sprintf("the body of the request is refused: %.500v", err)))
				return
			}
		}
		next.ServeHTTP(w, r)
	})
}

// checkBody leaves the body to be read again. One that is too large is the API server's to reject.
func checkBody(r *http.Request) error {
	body, err := io.ReadAll(io.LimitReader(r.Body, limits.MaxBytes+1))
	r.Body = struct {
		io.Reader
		io.Closer
	}{io.MultiReader(bytes.NewReader(body), r.Body), r.Body}
	if err != nil || len(body) == 0 || len(body) > limits.MaxBytes {
		return err
	}
	// The API server does not read a patch's parameters either, so broken ones must not hide the type.
	mediaType, _, _ := strings.Cut(r.Header.Get("Content-Type"), ";")
	return limits.CheckBody(strings.ToLower(strings.TrimSpace(mediaType)), body)
}
