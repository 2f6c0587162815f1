package pki

import (
	"cmp"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"errors"
	"io/fs"
	"net"
	"os"
	"slices"
	"time"

	certutil "k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"

	"github.com/flotilla-federation/flotilla/pkg/controlplane/datadir"
)

// DefaultLife is how long a certificate lasts unless its Identity says otherwise.
const DefaultLife = 365 * 24 * time.Hour

// Identity is what a certificate says of its holder.
type Identity struct {
	Name   string
	Groups []string
	// Hosts are a server's DNS names and IP addresses. A client has none.
	Hosts []string
	// Life is how long the certificate lasts from its issue.
	Life time.Duration
}

// KeyPair is a certificate and its private key.
type KeyPair struct {
	CertPEM, KeyPEM []byte
	// Due is when Ensure will replace it.
	Due, Expires time.Time
}

// Ensure keeps a certificate for id in a file, and issues another when the one
// there is past half of its life, would outlast a new one or says something else.
// The key shares the file, so that the two change together.
func (a *Authority) Ensure(path string, id Identity, now time.Time) (KeyPair, error) {
	content, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return KeyPair{}, err
	}
	want := id.template(now)
	if old, err := tls.X509KeyPair(content, content); err == nil && a.stillValid(old.Leaf, want, now) {
		return encode(old.Leaf, old.PrivateKey)
	}

	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return KeyPair{}, err
	}
	der, err := x509.CreateCertificate(rand.Reader, want, a.cert, key.Public(), a.key)
	if err != nil {
		return KeyPair{}, err
	}
	cert, err := x509.ParseCertificate(der)
	if err != nil {
		return KeyPair{}, err
	}
	pair, err := encode(cert, key)
	if err != nil {
		return KeyPair{}, err
	}
	return pair, datadir.WriteFile(path, slices.Concat(pair.CertPEM, pair.KeyPEM))
}

func (a *Authority) stillValid(have, want *x509.Certificate, now time.Time) bool {
	return have.CheckSignatureFrom(a.cert) == nil &&
		!now.Before(have.NotBefore) && now.Before(halfLife(have)) && life(have) <= life(want)+time.Second &&
		have.Subject.String() == want.Subject.String() &&
		slices.Equal(have.DNSNames, want.DNSNames) &&
		slices.EqualFunc(have.IPAddresses, want.IPAddresses, net.IP.Equal)
}

// life leaves out the time by which a certificate is backdated.
func life(cert *x509.Certificate) time.Duration { return cert.NotAfter.Sub(cert.NotBefore) - clockSkew }

func halfLife(cert *x509.Certificate) time.Time { return cert.NotAfter.Add(-life(cert) / 2) }

func (id Identity) template(now time.Time) *x509.Certificate {
	cert := &x509.Certificate{
		Subject:     pkix.Name{CommonName: id.Name, Organization: id.Groups},
		NotBefore:   now.Add(-clockSkew),
		NotAfter:    now.Add(cmp.Or(id.Life, DefaultLife)),
		KeyUsage:    x509.KeyUsageDigitalSignature,
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth},
	}
	if len(id.Hosts) > 0 {
		cert.ExtKeyUsage = []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth}
	}
	for _, host := range slices.Compact(slices.Sorted(slices.Values(id.Hosts))) {
		if ip := net.ParseIP(host); ip != nil {
			cert.IPAddresses = append(cert.IPAddresses, ip)
		} else {
			cert.DNSNames = append(cert.DNSNames, host)
		}
	}
	return cert
}

func encode(cert *x509.Certificate, key any) (KeyPair, error) {
	certPEM, err := certutil.EncodeCertificates(cert)
	if err != nil {
		return KeyPair{}, err
	}
	keyPEM, err := keyutil.MarshalPrivateKeyToPEM(key)
	return KeyPair{CertPEM: certPEM, KeyPEM: keyPEM, Due: halfLife(cert), Expires: cert.NotAfter}, err
}
