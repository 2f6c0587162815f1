package pki

import (
	"crypto"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"time"

	certutil "k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"

	"github.com/flotilla-federation/flotilla/pkg/controlplane/datadir"
)

// clockSkew backdates certificates for clients whose clock is behind.
const clockSkew = time.Hour

// Authority signs a control plane's certificates.
type Authority struct {
	// CertPEM is what clients trust.
	CertPEM []byte

	cert *x509.Certificate
	key  crypto.PrivateKey
}

// EnsureKey returns the PEM private key in a file, creating it if it is missing.
func EnsureKey(path string) ([]byte, error) {
	return datadir.ReadOrCreate(path, keyutil.MakeEllipticPrivateKeyPEM)
}

// EnsureAuthority loads an authority, or creates one that lasts ten years. It
// never replaces one, since that would lock out every client.
func EnsureAuthority(certFile, keyFile, name string, now time.Time) (*Authority, error) {
	if datadir.Missing(keyFile) && !datadir.Missing(certFile) {
		return nil, fmt.Errorf("%s, the key of %s, is missing: restore it from a backup", keyFile, certFile)
	}
	keyPEM, err := EnsureKey(keyFile)
	if err != nil {
		return nil, err
	}
	certPEM, err := datadir.ReadOrCreate(certFile, func() ([]byte, error) {
		key, err := parseKey(keyPEM)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", keyFile, err)
		}
		cert, err := certutil.NewSelfSignedCACert(certutil.Config{CommonName: name, NotBefore: now.Add(-clockSkew)}, key)
		if err != nil {
			return nil, err
		}
		return certutil.EncodeCertificates(cert)
	})
	if err != nil {
		return nil, err
	}
	return parseAuthority(certFile, keyFile, certPEM, keyPEM, now)
}

func parseAuthority(certFile, keyFile string, certPEM, keyPEM []byte, now time.Time) (*Authority, error) {
	pair, err := tls.X509KeyPair(certPEM, keyPEM)
	if err != nil {
		return nil, fmt.Errorf("cannot load %s and %s: %w", certFile, keyFile, err)
	}
	// Clients are trusted for every certificate in the file, and Kubernetes' signer takes no more than one.
	if len(pair.Certificate) != 1 || !pair.Leaf.IsCA {
		return nil, fmt.Errorf("%s must hold one certificate, that of an authority", certFile)
	}
	if now.After(pair.Leaf.NotAfter) {
		return nil, fmt.Errorf("the certificate authority %s expired on %s", certFile, pair.Leaf.NotAfter.Format(time.DateOnly))
	}
	return &Authority{CertPEM: certPEM, cert: pair.Leaf, key: pair.PrivateKey}, nil
}

// Expires is the end of the authority's life.
func (a *Authority) Expires() time.Time { return a.cert.NotAfter }

// Pool returns a pool that trusts the authority.
func (a *Authority) Pool() *x509.CertPool {
	pool := x509.NewCertPool()
	pool.AddCert(a.cert)
	return pool
}

func parseKey(keyPEM []byte) (crypto.Signer, error) {
	key, err := keyutil.ParsePrivateKeyPEM(keyPEM)
	if err != nil {
		return nil, err
	}
	signer, ok := key.(crypto.Signer)
	if !ok {
		return nil, fmt.Errorf("a key of type %T cannot sign", key)
	}
	return signer, nil
}
