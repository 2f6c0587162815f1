package probe

import (
	"context"
	"errors"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
)

func TestHealthNamesTheCause(t *testing.T) {
	reset := &url.Error{Op: "Get", URL: "https://127.0.0.1:6443/readyz", Err: &net.OpError{
		Op: "read", Net: "tcp", Err: errors.New("connection reset by peer"),
		Source: &net.TCPAddr{IP: net.IPv6loopback, Port: 50123}, Addr: &net.TCPAddr{IP: net.IPv6loopback, Port: 6443},
	}}
	for name, tc := range map[string]struct {
		body           string
		err            error
		reason, ending string
	}{
		"healthy":       {"ok", nil, ReasonReady, "passes its health check."},
		"revoked token": {"", apierrors.NewUnauthorized(""), ReasonCollectionFailed, "revoked or has expired."},
		"failed checks": {
			"[+]ping ok\n[-]etcd failed: reason withheld\n[-]shutdown failed: reason withheld\n",
			apierrors.NewInternalError(errors.New("readyz")), ReasonNotReady, "status 500; failed: etcd, shutdown",
		},
		"hanging":                {"", &url.Error{Op: "Get", Err: context.DeadlineExceeded}, ReasonNotReachable, "it does not answer in time"},
		"without the local port": {"", reset, ReasonNotReachable, ": read tcp [::1]:6443: connection reset by peer"},
	} {
		if got := healthOf([]byte(tc.body), tc.err); got.Reason != tc.reason || !strings.HasSuffix(got.Message, tc.ending) {
			t.Errorf("%s: got %+v, want %s ending in %q", name, got, tc.reason, tc.ending)
		}
	}
}

func TestProbeGoesThroughTheProxy(t *testing.T) {
	requests := make(chan *http.Request, 1)
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests <- r
		w.WriteHeader(http.StatusProxyAuthRequired)
	}))
	defer proxy.Close()
	connection, err := ConnectionOf(
		&clusterv1alpha1.ClusterSpec{
			APIEndpoint: "https://" + proxy.Listener.Addr().String(), ProxyURL: proxy.URL, ProxyHeader: map[string]string{"x-route": "a, b"},
		},
		&corev1.Secret{Data: map[string][]byte{clusterv1alpha1.SecretTokenKey: []byte("token\n")}})
	if err != nil {
		t.Fatal(err)
	}
	client, err := NewClient(connection)
	if err != nil {
		t.Fatal(err)
	}
	if got := client.Probe(t.Context()); got.Reason != ReasonNotReachable || !strings.Contains(got.Message, "Proxy Authentication Required") {
		t.Fatalf("got %+v, want the proxy's refusal", got)
	}
	request := <-requests
	if got := request.Header.Values("X-Route"); request.Method != http.MethodConnect || !slices.Equal(got, []string{"a", "b"}) {
		t.Errorf("the proxy got %s with X-Route %q", request.Method, got)
	}
	if request.Header.Get("Authorization") != "" {
		t.Error("the proxy saw the member's token")
	}
}
