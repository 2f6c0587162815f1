package probe

import (
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"strings"

	corev1 "k8s.io/api/core/v1"
	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/client-go/rest"

	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
)

// Connection is all that decides how a member is reached. It holds a token, so it must not be logged.
type Connection struct {
	endpoint, token, ca, proxyURL string
	insecure                      bool
	proxyHeader                   map[string]string
}

// ConnectionOf reads a Cluster's spec and the Secret that its secretRef names.
func ConnectionOf(spec *clusterv1alpha1.ClusterSpec, secret *corev1.Secret) (Connection, error) {
	c := Connection{
		endpoint: spec.APIEndpoint,
		// A token that was put there from a file often ends in a newline, which no header may hold.
		token:       strings.TrimSpace(string(secret.Data[clusterv1alpha1.SecretTokenKey])),
		insecure:    spec.InsecureSkipTLSVerification,
		proxyURL:    spec.ProxyURL,
		proxyHeader: maps.Clone(spec.ProxyHeader),
	}
	if !c.insecure {
		c.ca = string(secret.Data[clusterv1alpha1.SecretCAKey])
	}
	if c.endpoint == "" {
		return Connection{}, errors.New("spec.apiEndpoint is empty")
	}
	if c.token == "" {
		return Connection{}, fmt.Errorf("the Secret %s/%s has no %q", secret.Namespace, secret.Name, clusterv1alpha1.SecretTokenKey)
	}
	return c, nil
}

// Equal reports whether a client made from one connection would do for the other.
func (c Connection) Equal(other Connection) bool {
	return c.endpoint == other.endpoint && c.token == other.token && c.ca == other.ca && c.insecure == other.insecure &&
		c.proxyURL == other.proxyURL && maps.Equal(c.proxyHeader, other.proxyHeader)
}

// Config returns a client configuration with no timeout, so that it can watch, and no rate limit, which is left to
// the member's own priority and fairness.
func (c Connection) Config() (*rest.Config, error) {
	config := &rest.Config{
		Host:            c.endpoint,
		BearerToken:     c.token,
		TLSClientConfig: rest.TLSClientConfig{Insecure: c.insecure, CAData: []byte(c.ca)},
		UserAgent:       "flotilla",
		QPS:             -1,
	}
	if c.proxyURL == "" {
		return config, nil
	}
	proxy, err := url.Parse(c.proxyURL)
	if err != nil {
		// The parser's error quotes the URL, which may hold a password.
		return nil, errors.New("spec.proxyURL is not a URL")
	}
	config.Proxy = http.ProxyURL(proxy)
	header := http.Header{}
	for name, values := range c.proxyHeader {
		for value := range strings.SplitSeq(values, ",") {
			header.Add(name, strings.TrimSpace(value))
		}
	}
	config.Wrap(func(rt http.RoundTripper) http.RoundTripper {
		setConnectHeader(rt, header)
		return rt
	})
	return config, nil
}

// setConnectHeader may change the transport because client-go never shares one that has a proxy.
func setConnectHeader(rt http.RoundTripper, header http.Header) {
	switch rt := rt.(type) {
	case *http.Transport:
		rt.ProxyConnectHeader = header
	case utilnet.RoundTripperWrapper:
		setConnectHeader(rt.WrappedRoundTripper(), header)
	}
}
