package pki

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

const day = 24 * time.Hour

var birth = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func authorityIn(dir string, now time.Time) (*Authority, error) {
	return EnsureAuthority(filepath.Join(dir, "ca.crt"), filepath.Join(dir, "ca.key"), "test", now)
}

func verify(t *testing.T, a *Authority, pair KeyPair, options x509.VerifyOptions) error {
	t.Helper()
	cert, err := tls.X509KeyPair(pair.CertPEM, pair.KeyPEM)
	must(t, err)
	options.Roots = x509.NewCertPool()
	options.Roots.AppendCertsFromPEM(a.CertPEM)
	_, err = cert.Leaf.Verify(options)
	return err
}

func TestAuthorityIsNeverReplaced(t *testing.T) {
	dir := t.TempDir()
	first, err := authorityIn(dir, birth)
	must(t, err)
	second, err := authorityIn(dir, birth.Add(1000*day))
	must(t, err)
	if !bytes.Equal(first.CertPEM, second.CertPEM) {
		t.Error("the authority changed")
	}
	if _, err := authorityIn(dir, birth.Add(4000*day)); err == nil || !strings.Contains(err.Error(), "expired") {
		t.Errorf("after its life: %v, want an error that it expired", err)
	}
	must(t, os.Remove(filepath.Join(dir, "ca.key")))
	if _, err := authorityIn(dir, birth); err == nil || !strings.Contains(err.Error(), "is missing") {
		t.Errorf("without its key: %v, want an error that it is missing", err)
	}
}

func TestWhenACertificateIsReissued(t *testing.T) {
	hosts := []string{"localhost", "127.0.0.1", "::1"}
	for name, tc := range map[string]struct {
		hosts        []string
		after        time.Duration
		newAuthority bool
		damaged      bool
		want         bool
	}{
		"young":                {hosts: hosts, after: 180 * day},
		"same hosts, shuffled": {hosts: []string{"::1", "localhost", "127.0.0.1", "localhost"}},
		"past half its life":   {hosts: hosts, after: 185 * day, want: true},
		"expired":              {hosts: hosts, after: 400 * day, want: true},
		"clock set back":       {hosts: hosts, after: -2 * day, want: true},
		"one more name":        {hosts: append([]string{"hub.example"}, hosts...), want: true},
		"one address fewer":    {hosts: hosts[:2], want: true},
		"another authority":    {hosts: hosts, newAuthority: true, want: true},
		"damaged file":         {hosts: hosts, damaged: true, want: true},
	} {
		t.Run(name, func(t *testing.T) {
			path := filepath.Join(t.TempDir(), "server.pem")
			authority, err := authorityIn(t.TempDir(), birth.Add(-10*day))
			must(t, err)
			before, err := authority.Ensure(path, Identity{Name: "hub", Hosts: hosts}, birth)
			must(t, err)
			if tc.newAuthority {
				authority, err = authorityIn(t.TempDir(), birth)
				must(t, err)
			}
			if tc.damaged {
				must(t, os.Truncate(path, 100))
			}

			now := birth.Add(tc.after)
			after, err := authority.Ensure(path, Identity{Name: "hub", Hosts: tc.hosts}, now)
			must(t, err)
			if got := !bytes.Equal(before.CertPEM, after.CertPEM); got != tc.want {
				t.Errorf("reissued: %t, want %t", got, tc.want)
			}
			for _, host := range tc.hosts {
				must(t, verify(t, authority, after, x509.VerifyOptions{DNSName: host, CurrentTime: now}))
			}
		})
	}
}

func TestOnlyAClientCertificateLogsIn(t *testing.T) {
	dir := t.TempDir()
	authority, err := authorityIn(dir, birth)
	must(t, err)
	login := x509.VerifyOptions{CurrentTime: birth, KeyUsages: []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth}}

	client, err := authority.Ensure(filepath.Join(dir, "client.pem"), Identity{Name: "admin", Groups: []string{"admins"}}, birth)
	must(t, err)
	must(t, verify(t, authority, client, login))
	server, err := authority.Ensure(filepath.Join(dir, "server.pem"), Identity{Name: "hub", Hosts: []string{"localhost"}}, birth)
	must(t, err)
	if verify(t, authority, server, login) == nil {
		t.Error("a serving certificate passed as a client's")
	}
}
