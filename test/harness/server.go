package harness

import (
	"context"
	"io"
	"log"
	"net/http"
	"net/http/httputil"
	"net/url"
	"path/filepath"
	"time"

	"github.com/onsi/ginkgo/v2"
	"github.com/onsi/gomega"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-federation/flotilla/pkg/apis/external"
)

// HubContext is the hub's context in the kubeconfigs that the programs write.
const HubContext = "karmada-apiserver"

// Scheme has every kind that a hub serves.
var Scheme = external.NewScheme()

// Server is the API of a hub or a member, as its administrator sees it.
type Server struct {
	client.WithWatch
	Name       string
	Kubeconfig string
	Config     *rest.Config
}

// Connect returns the server of one context in a kubeconfig.
func Connect(kubeconfig, name string) *Server {
	ginkgo.GinkgoHelper()
	rules := &clientcmd.ClientConfigLoadingRules{ExplicitPath: kubeconfig}
	config, err := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, &clientcmd.ConfigOverrides{CurrentContext: name}).ClientConfig()
	gomega.Expect(err).NotTo(gomega.HaveOccurred())
	config.QPS, config.Timeout, config.WarningHandler = -1, time.Minute, rest.NoWarnings{}
	api, err := client.NewWithWatch(config, client.Options{Scheme: Scheme})
	gomega.Expect(err).NotTo(gomega.HaveOccurred())
	return &Server{WithWatch: api, Name: name, Kubeconfig: kubeconfig, Config: config}
}

// ClientFor returns a client of this server with other settings, such as another user's credentials.
func (s *Server) ClientFor(config *rest.Config) client.WithWatch {
	ginkgo.GinkgoHelper()
	api, err := client.NewWithWatch(config, client.Options{Scheme: Scheme, Mapper: s.RESTMapper()})
	gomega.Expect(err).NotTo(gomega.HaveOccurred())
	return api
}

// WriteKubeconfig writes a kubeconfig with one context, and returns its path.
func WriteKubeconfig(name string, cluster clientcmdapi.Cluster, user clientcmdapi.AuthInfo) string {
	ginkgo.GinkgoHelper()
	path := filepath.Join(TempDir(), "kubeconfig")
	gomega.Expect(clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{name: &cluster},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{name: &user},
		Contexts:       map[string]*clientcmdapi.Context{name: {Cluster: name, AuthInfo: name}},
		CurrentContext: name,
	}, path)).To(gomega.Succeed())
	return path
}

// ReverseProxy passes requests to the server that config names, with its credentials.
func ReverseProxy(config *rest.Config) *httputil.ReverseProxy {
	ginkgo.GinkgoHelper()
	target, err := url.Parse(config.Host)
	gomega.Expect(err).NotTo(gomega.HaveOccurred())
	proxy := httputil.NewSingleHostReverseProxy(target)
	proxy.FlushInterval, proxy.ErrorLog = -1, log.New(io.Discard, "", 0)
	proxy.Transport, err = rest.TransportFor(config)
	gomega.Expect(err).NotTo(gomega.HaveOccurred())
	return proxy
}

// Response is the answer to a plain HTTP request.
type Response struct {
	Code int
	Body string
}

// Fetch gets a path of the server that config names.
func Fetch(ctx context.Context, config *rest.Config, path string) (Response, error) {
	httpClient, err := rest.HTTPClientFor(config)
	if err != nil {
		return Response{}, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, config.Host+path, nil)
	if err != nil {
		return Response{}, err
	}
	response, err := httpClient.Do(request)
	if err != nil {
		return Response{}, err
	}
	defer func() { _ = response.Body.Close() }()
	body, err := io.ReadAll(response.Body)
	return Response{Code: response.StatusCode, Body: string(body)}, err
}

// AwaitReady waits until /readyz answers ok.
func (s *Server) AwaitReady(ctx context.Context) {
	ginkgo.GinkgoHelper()
	gomega.Eventually(Fetch, Patience).WithArguments(ctx, s.Config, "/readyz").Should(gomega.Equal(Response{Code: http.StatusOK, Body: "ok"}))
}
