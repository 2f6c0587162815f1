package bootstrap

import (
	"bytes"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	certutil "k8s.io/client-go/util/cert"
	"k8s.io/cluster-bootstrap/token/jws"
)

const token = "abcdef.0123456789abcdef"

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newAuthority() *x509.Certificate {
	return must(certutil.NewSelfSignedCACert(certutil.Config{CommonName: "hub"}, must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))))
}

// An impostor who knows the token can sign any cluster-info, and list the hub's CA beside its own.
func TestAnImpostorNeverSeesTheToken(t *testing.T) {
	genuine := newAuthority()
	var info map[string]string
	impostor := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "" {
			t.Errorf("%s %s came with credentials", r.Method, r.URL)
		}
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(corev1.ConfigMap{Data: info})
	}))
	defer impostor.Close()
	publish := func(secret string, authorities ...*x509.Certificate) {
		kubeconfig := string(must(clientcmd.Write(clientcmdapi.Config{Clusters: map[string]*clientcmdapi.Cluster{
			"": {CertificateAuthorityData: must(certutil.EncodeCertificates(authorities...))},
		}})))
		info = map[string]string{"kubeconfig": kubeconfig, "jws-kubeconfig-abcdef": must(jws.ComputeDetachedSignature(kubeconfig, "abcdef", secret))}
	}
	invitation := Invitation{Address: impostor.URL, Token: token, CAHashes: []string{Hash(genuine)}}
	expectError := func(err error, want string) {
		t.Helper()
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}

	publish("somebodyelses000", genuine)
	_, err := invitation.Discover(t.Context())
	expectError(err, "is not signed")

	publish(token[7:], impostor.Certificate())
	_, err = invitation.Discover(t.Context())
	expectError(err, "does not match")

	publish(token[7:], impostor.Certificate(), genuine)
	hub := must(invitation.Discover(t.Context()))
	if !bytes.Equal(hub.CAData, must(certutil.EncodeCertificates(genuine))) {
		t.Errorf("trusts more than the pinned CA: %s", hub.CAData)
	}
	expectError(Application{Hub: hub, Name: "east"}.Check(t.Context(), nil), "unknown authority")
}

func TestValidateQuotesNothing(t *testing.T) {
	hashes := []string{"sha256:" + strings.Repeat("aB", 32)}
	for want, invitation := range map[string]Invitation{
		"HOST:PORT":      {Address: token, Token: token, CAHashes: hashes},
		"form HOST":      {Address: "hub:443/path", Token: token, CAHashes: hashes},
		"the token":      {Address: "hub:443", Token: token + "x", CAHashes: hashes},
		"is missing":     {Address: "[::1]:443", Token: token},
		"64 hexadecimal": {Address: "https://hub:443", Token: token, CAHashes: []string{token}},
	} {
		if err := invitation.Validate(); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), token) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestRenewalLeavesHalfOfTheLife(t *testing.T) {
	issued := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	for _, life := range []time.Duration{10 * time.Second, 10 * time.Minute, 365 * 24 * time.Hour} {
		certificate := &x509.Certificate{NotBefore: issued.Add(-backdating), NotAfter: issued.Add(life)}
		for _, spread := range []float64{0, 0.5, 1} {
			if after := renewalTime(certificate, spread).Sub(issued); after < life/3 || after > life/2 {
				t.Errorf("a certificate that lasts %s is renewed after %s", life, after)
			}
		}
	}
}
