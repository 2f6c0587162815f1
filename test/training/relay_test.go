package training

import (
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"

	. "github.com/onsi/ginkgo/v2"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apiserver/pkg/endpoints/request"
	"k8s.io/client-go/rest"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/flotilla-federation/flotilla/test/harness"
)

// relay stands between an agent and the API server. It counts the agent's requests, and can hold the answers back.
type relay struct {
	kubeconfig string

	mu     sync.Mutex
	counts map[string]int
	held   map[string]chan struct{}
}

func startRelay(config *rest.Config) *relay {
	GinkgoHelper()
	r := &relay{counts: map[string]int{}, held: map[string]chan struct{}{}}
	proxy := harness.ReverseProxy(config)
	parser := request.RequestInfoFactory{APIPrefixes: sets.NewString("api", "apis"), GrouplessAPIPrefixes: sets.NewString("api")}
	proxy.ModifyResponse = func(response *http.Response) error {
		info, err := parser.NewRequestInfo(response.Request)
		if err != nil {
			return err
		}
		r.mu.Lock()
		defer r.mu.Unlock()
		kind := strings.TrimSuffix(info.Verb+" "+info.Resource+"/"+info.Subresource, "/")
		r.counts[kind]++
		response.Body = heldBody{response.Body, r, kind}
		return nil
	}
	server := httptest.NewServer(proxy)
	DeferCleanup(server.Close)
	r.kubeconfig = harness.WriteKubeconfig("relay", clientcmdapi.Cluster{Server: server.URL}, clientcmdapi.AuthInfo{})
	return r
}

// requests returns how many have been answered, by verb and resource, such as "create pods".
func (r *relay) requests() map[string]int {
	r.mu.Lock()
	defer r.mu.Unlock()
	return maps.Clone(r.counts)
}

// hold keeps the answers to a kind of request, such as "watch pods", from the agent until release is called.
func (r *relay) hold(kind string) (release func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	released := make(chan struct{})
	r.held[kind] = released
	release = sync.OnceFunc(func() { close(released) })
	DeferCleanup(release)
	return release
}

type heldBody struct {
	io.ReadCloser
	relay *relay
	kind  string
}

func (b heldBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	b.relay.mu.Lock()
	released := b.relay.held[b.kind]
	b.relay.mu.Unlock()
	if released != nil {
		<-released
	}
	return n, err
}
