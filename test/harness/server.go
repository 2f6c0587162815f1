package harness

import (
	"context"
	"io"
	"net/http"
	"time"

	"github.com/onsi/ginkgo/v2"
	"github.com/onsi/gomega"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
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
