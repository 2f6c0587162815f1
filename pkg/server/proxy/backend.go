package proxy

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httputil"
	"net/url"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	auditinternal "k8s.io/apiserver/pkg/apis/audit"
	"k8s.io/apiserver/pkg/audit"
	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/members/probe"
)

// backendTTL is how long an unused backend is kept.
const backendTTL = 10 * time.Minute

// backend is the connection to one member, for as long as its address and credentials stay the same.
type backend struct {
	cluster string
	// owner is zero if the Cluster has no usable secretRef.
	impersonator, owner probe.Connection

	endpoint *url.URL
	// plain and upgrading present the impersonator's token. Only HTTP/1.1 can upgrade a connection.
	plain, upgrading http.RoundTripper
	// grants is nil without an owner.
	grants *grants
}

// open returns a backend over which the member lets the hub impersonate the caller.
func (h *Handler) open(ctx context.Context, cluster *clusterv1alpha1.Cluster, who caller) (*backend, error) {
	name, spec := cluster.Name, &cluster.Spec
	switch {
	case !isSet(spec.ImpersonatorSecretRef) && spec.SyncMode == clusterv1alpha1.Pull:
		return nil, unavailable(name, "is in Pull mode, and the hub has no credentials to reach it")
	case !isSet(spec.ImpersonatorSecretRef):
		return nil, unavailable(name, "has no spec.impersonatorSecretRef")
	case !cluster.IsReady():
		why := "it has not been probed yet"
		if ready := meta.FindStatusCondition(cluster.Status.Conditions, clusterv1alpha1.ConditionReady); ready != nil {
			why = ready.Message
		}
		return nil, unavailable(name, "is not ready: %s", why)
	}
	impersonator, owner, err := connections(ctx, h.hub, spec)
	if err != nil {
		return nil, unavailable(name, "cannot be reached: %v", err)
	}
	known, _ := h.backends.Get(name)
	b, ok := known.(*backend)
	if !ok || !b.impersonator.Equal(impersonator) || !b.owner.Equal(owner) {
		if b, err = newBackend(name, impersonator, owner); err != nil {
			return nil, unavailable(name, "cannot be reached: %v", err)
		}
	}
	h.backends.Set(name, b, backendTTL)
	if b.grants == nil {
		return b, nil
	}
	return b, b.grants.ensure(ctx, who)
}

func isSet(ref *clusterv1alpha1.SecretReference) bool {
	return ref != nil && ref.Namespace != "" && ref.Name != ""
}

// connections reads both of a Cluster's Secrets. The CA is in that of secretRef, if there is one.
func connections(ctx context.Context, hub client.Reader, spec *clusterv1alpha1.ClusterSpec) (impersonator, owner probe.Connection, err error) {
	read := func(ref *clusterv1alpha1.SecretReference) (*corev1.Secret, error) {
		secret := &corev1.Secret{}
		return secret, hub.Get(ctx, client.ObjectKey{Namespace: ref.Namespace, Name: ref.Name}, secret)
	}
	secret, err := read(spec.ImpersonatorSecretRef)
	if err != nil {
		return impersonator, owner, err
	}
	if isSet(spec.SecretRef) {
		main, err := read(spec.SecretRef)
		if err != nil {
			return impersonator, owner, err
		}
		secret.Data = map[string][]byte{
			clusterv1alpha1.SecretTokenKey: secret.Data[clusterv1alpha1.SecretTokenKey],
			clusterv1alpha1.SecretCAKey:    main.Data[clusterv1alpha1.SecretCAKey],
		}
		// A Secret that holds only the CA will do for a member that grants the right to impersonate by itself.
		owner, _ = probe.ConnectionOf(spec, main)
	}
	impersonator, err = probe.ConnectionOf(spec, secret)
	return impersonator, owner, err
}

func newBackend(cluster string, impersonator, owner probe.Connection) (*backend, error) {
	b := &backend{cluster: cluster, impersonator: impersonator, owner: owner}
	config, err := impersonator.Config()
	if err != nil {
		return nil, err
	}
	if b.endpoint, _, err = rest.DefaultServerUrlFor(config); err != nil {
		return nil, err
	}
	if b.plain, err = rest.TransportFor(config); err != nil {
		return nil, err
	}
	config.NextProtos = []string{"http/1.1"}
	if b.upgrading, err = rest.TransportFor(config); err != nil {
		return nil, err
	}
	if !owner.Equal(probe.Connection{}) {
		b.grants, err = newGrants(b)
	}
	return b, err
}

func (b *backend) url(path, query string) *url.URL {
	return &url.URL{Scheme: b.endpoint.Scheme, Host: b.endpoint.Host, Path: strings.TrimSuffix(b.endpoint.Path, "/") + path, RawQuery: query}
}

// forward uses the standard library's proxy, because apimachinery's dials past the Cluster's proxyURL for an upgrade.
func (b *backend) forward(w http.ResponseWriter, r *http.Request, who caller, path string) {
	proxy := httputil.ReverseProxy{
		Rewrite: func(p *httputil.ProxyRequest) {
			p.Out.URL, p.Out.Host = b.url(path, r.URL.RawQuery), ""
			p.SetXForwarded()
		},
		Transport:     asCaller{b, who},
		FlushInterval: -1,
		ErrorLog:      klog.NewStandardLogger("INFO"),
		ErrorHandler:  func(w http.ResponseWriter, _ *http.Request, err error) { fail(w, err) },
	}
	proxy.ServeHTTP(w, r)
}

// asCaller is the transport of every request to a member in a caller's name. It changes the request that it is given.
// Its errors are API statuses.
type asCaller struct {
	*backend
	who caller
}

func (t asCaller) RoundTrip(r *http.Request) (*http.Response, error) {
	impersonate(r.Header, t.who)
	// One id ties the hub's audit record to the member's.
	if id, ok := audit.AuditIDFrom(r.Context()); ok {
		r.Header.Set(auditinternal.HeaderAuditID, string(id))
	}
	transport := t.plain
	if r.Header.Get("Upgrade") != "" {
		transport = t.upgrading
	}
	response, err := transport.RoundTrip(r)
	if err != nil {
		return nil, noAnswer(t.cluster, err)
	}
	// A client would follow a redirect with its credentials for the hub, and take a 401 to be about them.
	// That of a Service or Pod behind the member's own proxy is about neither.
	var rejection string
	switch code := response.StatusCode; {
	case code/100 == 3 && response.Header.Get("Location") != "":
		rejection = "answered with a redirect, which the hub does not pass on"
	case code == http.StatusUnauthorized && !strings.Contains(r.URL.Path[len(strings.TrimSuffix(t.endpoint.Path, "/")):]+"/", "/proxy/"):
		rejection = "rejects the token of its spec.impersonatorSecretRef"
	default:
		response.Header.Del(auditinternal.HeaderAuditID)
		response.Header.Del("Set-Cookie")
		return response, nil
	}
	_ = response.Body.Close()
	return nil, statusError(http.StatusBadGateway, metav1.StatusReasonServiceUnavailable, "cluster %q %s", t.cluster, rejection)
}

func noAnswer(cluster string, err error) error {
	if request := (*url.Error)(nil); errors.As(err, &request) {
		err = request.Err
	}
	return unavailable(cluster, "does not answer: %v", err)
}

// get reads a path in the caller's name.
func (t asCaller) get(ctx context.Context, path, query, accept string) (*http.Response, error) {
	r, err := http.NewRequestWithContext(ctx, http.MethodGet, t.url(path, query).String(), nil)
	if err != nil {
		return nil, fmt.Errorf("asking cluster %q: %w", t.cluster, err)
	}
	r.Header.Set("Accept", accept)
	return t.RoundTrip(r)
}
