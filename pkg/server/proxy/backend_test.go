package proxy

import (
	"crypto/tls"
	"encoding/pem"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"

	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/members/probe"
)

// front returns the address of a server that forwards to backend, in the name of ann of the group dev.
func front(t *testing.T, spec clusterv1alpha1.ClusterSpec, trusted bool, backend http.HandlerFunc) string {
	server := httptest.NewUnstartedServer(backend)
	server.EnableHTTP2, server.TLS = true, &tls.Config{NextProtos: []string{"h2", "http/1.1"}}
	server.StartTLS()
	t.Cleanup(server.Close)
	spec.APIEndpoint = server.URL + "/k8s/east"
	secret := &corev1.Secret{Data: map[string][]byte{clusterv1alpha1.SecretTokenKey: []byte("impersonator")}}
	if trusted {
		secret.Data[clusterv1alpha1.SecretCAKey] = pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	}
	connection, err := probe.ConnectionOf(&spec, secret)
	if err != nil {
		t.Fatal(err)
	}
	b, err := newBackend("east", connection, probe.Connection{})
	if err != nil {
		t.Fatal(err)
	}
	hub := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		b.forward(w, r, caller{"ann", []string{"dev"}}, r.URL.Path)
	}))
	t.Cleanup(hub.Close)
	return hub.URL
}

func send(t *testing.T, url string, header http.Header) *http.Response {
	r, err := http.NewRequestWithContext(t.Context(), http.MethodGet, url, nil)
	if err != nil {
		t.Fatal(err)
	}
	r.Header = header
	response, err := http.DefaultTransport.RoundTrip(r)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = response.Body.Close() })
	return response
}

func TestTheMemberLearnsOnlyWhoTheCallerIs(t *testing.T) {
	seen := make(chan *http.Request, 1)
	hub := front(t, clusterv1alpha1.ClusterSpec{}, true, func(_ http.ResponseWriter, r *http.Request) { seen <- r })
	response := send(t, hub+"/api/a%3Fb?command=x;y", http.Header{
		"Authorization": {"Bearer hub"}, "Cookie": {"hub"}, "X-Remote-User": {"root"}, "Connection": {"Impersonate-User"},
		"Impersonate-User": {"root"}, "Impersonate-Group": {"system:masters"}, "Impersonate-Uid": {"0"}, "Impersonate-Extra-Scopes": {"all"},
		protocolHeader: {tokenProtocol + "aHVi, v5.channel.k8s.io"}, "Accept": {"text/plain"},
	})
	if response.StatusCode != http.StatusOK {
		t.Fatal(response.Status)
	}
	r := <-seen
	for _, name := range []string{"User-Agent", "Accept-Encoding", "X-Forwarded-For", "X-Forwarded-Host", "X-Forwarded-Proto"} {
		r.Header.Del(name)
	}
	want := http.Header{
		"Authorization": {"Bearer impersonator"}, "Impersonate-User": {"ann"}, "Impersonate-Group": {"dev"},
		protocolHeader: {"v5.channel.k8s.io"}, "Accept": {"text/plain"},
	}
	if diff := cmp.Diff(want, r.Header) + cmp.Diff("/k8s/east/api/a%3Fb?command=x;y", r.RequestURI); diff != "" {
		t.Error(diff)
	}
}

func TestAnswersThatAreNotPassedOn(t *testing.T) {
	backend := func(w http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.URL.Path, "/moved") {
			http.Redirect(w, r, "/elsewhere", http.StatusFound)
			return
		}
		http.Error(w, "who are you", http.StatusUnauthorized)
	}
	hub := front(t, clusterv1alpha1.ClusterSpec{}, true, backend)
	for url, want := range map[string]string{
		hub + "/moved": "a redirect",
		hub + "/api":   "rejects the token",
		hub + "/api/v1/namespaces/a/services/b/proxy":                                                     "who are you",
		front(t, clusterv1alpha1.ClusterSpec{}, false, backend) + "/api":                                  "unknown authority",
		front(t, clusterv1alpha1.ClusterSpec{InsecureSkipTLSVerification: true}, false, backend) + "/api": "rejects the token",
	} {
		response := send(t, url, http.Header{})
		if body, _ := io.ReadAll(response.Body); !strings.Contains(string(body), want) || response.Header.Get("Location") != "" {
			t.Errorf("%s: got %s %s, want %q", url, response.Status, body, want)
		}
	}
}

func TestAnUpgradeGoesThroughTheClustersProxy(t *testing.T) {
	hijack := func(w http.ResponseWriter, answer string) net.Conn {
		conn, _, _ := http.NewResponseController(w).Hijack()
		_, _ = io.WriteString(conn, answer+"\r\n\r\n")
		return conn
	}
	var tunnelled atomic.Bool
	tunnel := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		tunnelled.Store(r.Header.Get("Pass") == "word")
		far, err := net.Dial("tcp", r.Host)
		if err != nil {
			return
		}
		near := hijack(w, "HTTP/1.1 200 OK")
		go func() { _, _ = io.Copy(near, far) }()
		_, _ = io.Copy(far, near)
		_, _ = far.Close(), near.Close()
	}))
	t.Cleanup(tunnel.Close)
	spec := clusterv1alpha1.ClusterSpec{ProxyURL: tunnel.URL, ProxyHeader: map[string]string{"Pass": "word"}}
	hub := front(t, spec, true, func(w http.ResponseWriter, _ *http.Request) {
		conn := hijack(w, "HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: SPDY/3.1")
		_, _ = io.CopyN(conn, conn, 4)
		_ = conn.Close()
	})
	response := send(t, hub+"/exec", http.Header{"Connection": {"Upgrade"}, "Upgrade": {"SPDY/3.1"}})
	stream, ok := response.Body.(io.ReadWriter)
	if !ok {
		t.Fatal(response.Status)
	}
	_, _ = io.WriteString(stream, "ping")
	if echo, _ := io.ReadAll(io.LimitReader(stream, 4)); string(echo) != "ping" || !tunnelled.Load() {
		t.Errorf("got %q; through the proxy: %t", echo, tunnelled.Load())
	}
}
