package bootstrap

import (
	"context"
	"crypto/x509"
	"fmt"
	"math/rand/v2"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/keyutil"
	"k8s.io/klog/v2"

	"github.com/flotilla-federation/flotilla/pkg/kube/metric"
)

// backdating is how long before its issue the hub's signer lets a certificate begin.
const backdating = 5 * time.Minute

var (
	certificateExpiry = metric.GaugeVec("flotilla_agent_certificate_expiration_timestamp_seconds",
		"When the agent's certificate for the hub expires, in seconds since 1970.", "cluster")
	renewalErrors = metric.CounterVec("flotilla_agent_certificate_renewal_errors_total",
		"Failed attempts to renew the agent's certificate.", "cluster")
)

// renewalTime lies between 40% and 50% of a certificate's life, as spread goes from 0 to 1. An agent can
// therefore be down for half of that life at any time.
func renewalTime(certificate *x509.Certificate, spread float64) time.Time {
	issued := certificate.NotBefore.Add(backdating)
	if !issued.Before(certificate.NotAfter) {
		issued = certificate.NotBefore
	}
	return issued.Add(time.Duration(float64(certificate.NotAfter.Sub(issued)) * (0.4 + spread/10)))
}

// keepRenewing is not client-go's certificate manager, which needs the right to list and watch everybody's requests.
func (c *connection) keepRenewing(ctx context.Context) {
	logger, failures := klog.FromContext(ctx), renewalErrors.WithLabelValues(c.cluster)
	spread, pause := rand.Float64(), time.Second
	for {
		// A timer stands still while a machine is suspended, so a long wait is cut into short ones.
		due := renewalTime(c.current.Load().Pair.Leaf, spread)
		select {
		case <-ctx.Done():
			return
		case <-time.After(max(wait.Jitter(pause, 0.5), min(time.Until(due), time.Hour))):
		}
		if time.Now().Before(due) {
			continue
		}
		switch err := c.renew(ctx); {
		case ctx.Err() != nil:
			return
		case err != nil:
			failures.Inc()
			pause = min(2*pause, time.Minute)
			logger.Error(err, "Cannot renew the agent's certificate", "expires", c.current.Load().Pair.Leaf.NotAfter)
		default:
			pause = time.Second
			logger.Info("Renewed the agent's certificate", "expires", c.current.Load().Pair.Leaf.NotAfter)
		}
	}
}

func (c *connection) renew(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, issueTimeout)
	defer cancel()
	current := c.current.Load()
	_, stored, err := c.store.read(ctx)
	if err != nil {
		return err
	}
	if stored != nil && stored.Registration() == current.Registration() && stored.Pair.Leaf.NotAfter.After(current.Pair.Leaf.NotAfter) {
		// Another replica was first.
		c.use(stored)
		return nil
	}

	keyPEM, err := keyutil.MakeEllipticPrivateKeyPEM()
	if err != nil {
		return err
	}
	key, err := parseKey(keyPEM)
	if err != nil {
		return err
	}
	request, err := newRequest(metav1.ObjectMeta{Name: UserName(c.cluster)}, key, Subject(c.cluster, current.Registration()))
	if err != nil {
		return err
	}
	if err := c.hub.Delete(ctx, request.Name, metav1.DeleteOptions{}); err != nil && !apierrors.IsNotFound(err) {
		return fmt.Errorf("deleting the last CertificateSigningRequest: %w", err)
	}
	certPEM, err := c.hub.obtain(ctx, request)
	if err != nil {
		return err
	}
	renewed, err := newCredentials(current.Server, current.CAPEM, certPEM, keyPEM)
	if err != nil {
		return err
	}
	if err := c.store.save(ctx, renewed); err != nil {
		return err
	}
	c.use(renewed)
	return nil
}
