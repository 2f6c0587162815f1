package bootstrap

import (
	"context"
	"crypto/tls"
	"fmt"
	"net"
	"net/http"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/types"
	utilnet "k8s.io/apimachinery/pkg/util/net"
	certificatesclient "k8s.io/client-go/kubernetes/typed/certificates/v1"
	"k8s.io/client-go/rest"
	certutil "k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/connrotation"
	"k8s.io/klog/v2"
)

// issueTimeout bounds one attempt to get a certificate.
const issueTimeout = 2 * time.Minute

// Connect returns a configuration for the hub, with the credentials in the member's Secret. If that holds only an
// invitation, it enrols the member first; otherwise it does not need the hub to answer. Until ctx ends, the
// certificate is renewed and stored back, and connections are then reopened with it.
//
// The TLS settings are in the configuration's Transport.
func Connect(ctx context.Context, member *rest.Config, secret types.NamespacedName, clusterName, memberID string) (*rest.Config, error) {
	s, err := newStore(member, secret)
	if err != nil {
		return nil, err
	}
	data, credentials, err := s.read(ctx)
	if err != nil {
		return nil, err
	}
	if credentials == nil {
		enrolling, cancel := context.WithTimeout(ctx, issueTimeout)
		defer cancel()
		if credentials, err = s.enrolFrom(enrolling, member, data, clusterName, memberID); err != nil {
			return nil, err
		}
		klog.FromContext(ctx).Info("Enrolled with the hub", "cluster", clusterName, "hub", credentials.Server)
	}
	switch leaf := credentials.Pair.Leaf; {
	case leaf.Subject.CommonName != UserName(clusterName):
		return nil, fmt.Errorf("the certificate in Secret %s is that of %q, not of the agent of cluster %q", secret, leaf.Subject.CommonName, clusterName)
	case time.Now().After(leaf.NotAfter):
		return nil, fmt.Errorf("the certificate in Secret %s expired at %s: unregister the cluster and register it again", secret, leaf.NotAfter.Format(time.RFC3339))
	}

	roots, err := certutil.NewPoolFromBytes(credentials.CAPEM)
	if err != nil {
		return nil, fmt.Errorf("reading the hub's CA in Secret %s: %w", secret, err)
	}
	c := &connection{store: s, cluster: clusterName, dialer: connrotation.NewDialer((&net.Dialer{Timeout: 30 * time.Second}).DialContext)}
	c.use(credentials)
	config := &rest.Config{Host: credentials.Server, Transport: utilnet.SetTransportDefaults(&http.Transport{
		DialContext: c.dialer.DialContext,
		TLSClientConfig: &tls.Config{
			MinVersion: tls.VersionTLS12, RootCAs: roots,
			GetClientCertificate: func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return &c.current.Load().Pair, nil },
		},
	})}
	renewing := rest.CopyConfig(config)
	renewing.QPS = -1
	client, err := certificatesclient.NewForConfig(renewing)
	if err != nil {
		return nil, err
	}
	c.hub = requests{client.CertificateSigningRequests()}
	go c.keepRenewing(ctx)
	return config, nil
}

// connection holds an agent's current credentials, and renews them.
type connection struct {
	store   store
	cluster string
	hub     requests
	dialer  *connrotation.Dialer
	current atomic.Pointer[Credentials]
}

// use closes the open connections, because the hub checks the certificate of a connection at every request.
func (c *connection) use(credentials *Credentials) {
	c.current.Store(credentials)
	c.dialer.CloseAll()
	certificateExpiry.WithLabelValues(c.cluster).Set(float64(credentials.Pair.Leaf.NotAfter.Unix()))
}
