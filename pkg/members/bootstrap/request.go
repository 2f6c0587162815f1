package bootstrap

import (
	"context"
	"crypto"
	"crypto/x509/pkix"
	"errors"
	"fmt"

	certificatesv1 "k8s.io/api/certificates/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	certificatesclient "k8s.io/client-go/kubernetes/typed/certificates/v1"
	certutil "k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"
)

// ErrRejected is in the error of a request that the hub has rejected, as opposed to one whose outcome is unknown.
var ErrRejected = errors.New("the hub refuses")

func parseKey(keyPEM []byte) (crypto.Signer, error) {
	key, err := keyutil.ParsePrivateKeyPEM(keyPEM)
	if err != nil {
		return nil, fmt.Errorf("reading the agent's key: %w", err)
	}
	signer, ok := key.(crypto.Signer)
	if !ok {
		return nil, fmt.Errorf("a key of type %T cannot sign", key)
	}
	return signer, nil
}

func newRequest(meta metav1.ObjectMeta, key crypto.Signer, subject pkix.Name) (*certificatesv1.CertificateSigningRequest, error) {
	request, err := certutil.MakeCSR(key, &subject, nil, nil)
	return &certificatesv1.CertificateSigningRequest{ObjectMeta: meta, Spec: certificatesv1.CertificateSigningRequestSpec{
		Request:    request,
		SignerName: certificatesv1.KubeAPIServerClientSignerName,
		Usages:     []certificatesv1.KeyUsage{certificatesv1.UsageDigitalSignature, certificatesv1.UsageClientAuth},
	}}, err
}

type requests struct {
	certificatesclient.CertificateSigningRequestInterface
}

func (r requests) create(ctx context.Context, request *certificatesv1.CertificateSigningRequest, opts metav1.CreateOptions) (*certificatesv1.CertificateSigningRequest, error) {
	created, err := r.Create(ctx, request, opts)
	switch {
	case apierrors.IsUnauthorized(err):
		return nil, fmt.Errorf("%w the credentials: they have expired or were withdrawn", ErrRejected)
	case apierrors.IsForbidden(err) || apierrors.IsInvalid(err):
		return nil, fmt.Errorf("%w: %w", ErrRejected, err)
	case err != nil:
		return nil, fmt.Errorf("asking the hub for a certificate: %w", err)
	}
	return created, nil
}

// obtain creates a request and returns its certificate. It polls, since a watch would need the right to list.
func (r requests) obtain(ctx context.Context, request *certificatesv1.CertificateSigningRequest) ([]byte, error) {
	created, err := r.create(ctx, request, metav1.CreateOptions{})
	if err != nil {
		return nil, err
	}
	var certificate []byte
	var lastErr error
	err = wait.PollUntilContextCancel(ctx, pollInterval, true, func(ctx context.Context) (bool, error) {
		seen, err := r.Get(ctx, created.Name, metav1.GetOptions{})
		if apierrors.IsNotFound(err) || err == nil && seen.UID != created.UID {
			return false, errors.New("it was deleted")
		} else if lastErr = err; err != nil {
			// The hub may be restarting, and will then go on with the request.
			return false, nil
		}
		for _, condition := range seen.Status.Conditions {
			if condition.Status == corev1.ConditionTrue && (condition.Type == certificatesv1.CertificateDenied || condition.Type == certificatesv1.CertificateFailed) {
				return false, fmt.Errorf("%w: %s", ErrRejected, condition.Message)
			}
		}
		certificate = seen.Status.Certificate
		return len(certificate) > 0, nil
	})
	if wait.Interrupted(err) && lastErr != nil {
		err = lastErr
	}
	if err != nil {
		return nil, fmt.Errorf("waiting for CertificateSigningRequest %s: %w", created.Name, err)
	}
	return certificate, nil
}
