package leader

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net"
	"net/http"
	"strings"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/klog/v2"
)

const (
	// peerTimeout bounds each step of reaching another replica, and the silence of a connection to it.
	peerTimeout   = 5 * time.Second
	probeInterval = 250 * time.Millisecond
	// A leader that cannot be reached for this long is logged, and again as often.
	logInterval = 30 * time.Second
)

// otherLeader is another replica that holds the lease.
type otherLeader struct {
	identity, address string
	// deposed ends when it no longer does.
	deposed context.Context
	depose  context.CancelFunc
}

// follow notes which other replica holds the lease: none for "".
func (e *Election) follow(identity string) {
	last := e.other.Load()
	if last != nil && last.identity == identity {
		return
	}
	var next *otherLeader
	if identity != "" {
		address, _, _ := strings.Cut(identity, "_")
		next = &otherLeader{identity: identity, address: address}
		next.deposed, next.depose = context.WithCancel(context.Background())
	}
	if e.other.Store(next); last != nil {
		last.depose()
	}
}

// reachLeader returns once this process leads, or has shown that it can forward to one that does.
func (e *Election) reachLeader(ctx context.Context) {
	logged := time.Now()
	// It fails only when ctx ends.
	_ = wait.PollUntilContextCancel(ctx, probeInterval, true, func(ctx context.Context) (bool, error) {
		leader := e.other.Load()
		if leader == nil {
			return e.term.held(), nil
		}
		err := e.peers.probe(ctx, leader.address)
		if err != nil && time.Since(logged) > logInterval {
			logged = time.Now()
			klog.FromContext(ctx).Error(err, "Waiting for the leader. Is its --advertise-address right?", "leader", leader.address)
		}
		e.followed.Store(err == nil)
		return err == nil, nil
	})
}

// peers is the transport to other replicas.
type peers struct {
	roots       *x509.CertPool
	certificate func() *tls.Certificate

	mu        sync.Mutex
	presented *tls.Certificate
	transport *http.Transport
}

// RoundTrip implements http.RoundTripper.
func (p *peers) RoundTrip(r *http.Request) (*http.Response, error) {
	return p.current().RoundTrip(r)
}

// current makes new connections for a new certificate: the API server checks a connection's at every request.
func (p *peers) current() *http.Transport {
	p.mu.Lock()
	defer p.mu.Unlock()
	if certificate := p.certificate(); certificate != p.presented {
		p.presented, p.transport = certificate, &http.Transport{
			DialContext:         (&net.Dialer{Timeout: peerTimeout}).DialContext,
			TLSClientConfig:     &tls.Config{RootCAs: p.roots, Certificates: []tls.Certificate{*certificate}, MinVersion: tls.VersionTLS12},
			TLSHandshakeTimeout: peerTimeout,
			IdleConnTimeout:     time.Minute,
			DisableCompression:  true,
			ForceAttemptHTTP2:   true,
			HTTP2:               &http.HTTP2Config{SendPingTimeout: peerTimeout, PingTimeout: peerTimeout},
		}
	}
	return p.transport
}

func (p *peers) probe(ctx context.Context, address string) error {
	ctx, cancel := context.WithTimeout(ctx, peerTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "https://"+address+"/readyz", nil)
	if err != nil {
		return err
	}
	response, err := p.RoundTrip(request)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("its /readyz answers %s", response.Status)
	}
	return nil
}
