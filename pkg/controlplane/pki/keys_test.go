package pki

import (
	"bytes"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	certutil "k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"
)

func TestKeysThatOthersMade(t *testing.T) {
	keys := Keys(t.TempDir())
	_, err := keys.Ensure("hub", birth)
	must(t, err)
	// Helm's genCA makes an RSA key in PKCS #1.
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	must(t, err)
	keyPEM, err := keyutil.MarshalPrivateKeyToPEM(key)
	must(t, err)
	cert, err := certutil.NewSelfSignedCACert(certutil.Config{CommonName: "other", NotBefore: birth}, key)
	must(t, err)
	certPEM, err := certutil.EncodeCertificates(cert)
	must(t, err)
	good := map[string][]byte{keys.CACert(): certPEM, keys.CAKey(): keyPEM, keys.ServiceAccountKey(): keyPEM}
	for file, content := range good {
		must(t, os.WriteFile(file, content, 0o600))
	}
	authority, err := keys.Load(birth)
	must(t, err)
	pair, err := authority.Ensure(filepath.Join(t.TempDir(), "server.pem"), Identity{Name: "hub", Hosts: []string{"localhost"}}, birth)
	must(t, err)
	must(t, verify(t, authority, pair, x509.VerifyOptions{DNSName: "localhost", CurrentTime: birth}))

	for _, bad := range []struct {
		file    string
		content []byte
	}{
		{keys.CACert(), bytes.Repeat(certPEM, 2)},
		{keys.CAKey(), pair.KeyPEM},
		{keys.ServiceAccountKey(), []byte("text")},
	} {
		must(t, os.WriteFile(bad.file, bad.content, 0o600))
		if _, err := keys.Load(birth); err == nil || !strings.Contains(err.Error(), bad.file) {
			t.Errorf("got %v, want an error that names %s", err, bad.file)
		}
		must(t, os.WriteFile(bad.file, good[bad.file], 0o600))
	}
}

func TestRenewalFollowsTheCertificatesOwnLife(t *testing.T) {
	dir := t.TempDir()
	authority, err := authorityIn(dir, birth)
	must(t, err)
	for _, step := range []struct{ at, life, wantDue time.Duration }{
		{0, 100 * time.Minute, 50 * time.Minute},
		{49 * time.Minute, 100 * time.Minute, 50 * time.Minute},
		// A longer life waits for the renewal, and a shorter one does not.
		{49 * time.Minute, day, 50 * time.Minute},
		{50 * time.Minute, 100 * time.Minute, 100 * time.Minute},
		{51 * time.Minute, 2 * time.Minute, 52 * time.Minute},
	} {
		pair, err := authority.Ensure(filepath.Join(dir, "client.pem"), Identity{Name: "admin", Life: step.life}, birth.Add(step.at))
		must(t, err)
		if got := pair.Due.Sub(birth); got != step.wantDue {
			t.Errorf("%+v: due after %s", step, got)
		}
	}
}
