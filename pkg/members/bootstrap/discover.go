package bootstrap

import (
	"context"
	"crypto/sha256"
	"crypto/x509"
	"encoding/hex"
	"errors"
	"fmt"
	"net"
	"regexp"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	certutil "k8s.io/client-go/util/cert"
	bootstrapapi "k8s.io/cluster-bootstrap/token/api"
	"k8s.io/cluster-bootstrap/token/jws"
	tokenutil "k8s.io/cluster-bootstrap/token/util"
)

const (
	pollInterval   = 100 * time.Millisecond
	requestTimeout = 15 * time.Second
	// signatureTimeout is how long the hub gets to sign cluster-info with a token that was only just made.
	signatureTimeout = 10 * time.Second
)

var (
	hashPattern       = regexp.MustCompile(`^sha256:[0-9a-fA-F]{64}$`)
	errMalformedToken = errors.New("the token must have the form [a-z0-9]{6}.[a-z0-9]{16}")
)

// Invitation is what the hub's administrator gives to a member's.
type Invitation struct {
	// Address is the hub's HOST:PORT.
	Address string
	// Token is a bootstrap token.
	Token string
	// CAHashes pin the hub's certificate authority. One must match.
	CAHashes []string
	// Unpinned allows there to be no hash. Anybody who knows the token can then pose as the hub.
	Unpinned bool
}

// Validate never quotes the token, nor a value that may be the token in the wrong place.
func (i Invitation) Validate() error {
	host, port, err := net.SplitHostPort(strings.TrimPrefix(i.Address, "https://"))
	switch {
	case err != nil || host == "" || port == "" || strings.ContainsAny(host+port, "/@?#"):
		return errors.New("the hub's address must have the form HOST:PORT")
	case !tokenutil.IsValidBootstrapToken(i.Token):
		return errMalformedToken
	case len(i.CAHashes) == 0 && !i.Unpinned:
		return errors.New("the hash of the hub's CA is missing: `karmadactl token create --print-register-command` prints it")
	case slices.ContainsFunc(i.CAHashes, func(hash string) bool { return !hashPattern.MatchString(hash) }):
		return errors.New("a CA hash must be sha256: and 64 hexadecimal digits")
	}
	return nil
}

// Hash returns the pin of a certificate authority, in kubeadm's form.
func Hash(ca *x509.Certificate) string {
	sum := sha256.Sum256(ca.RawSubjectPublicKeyInfo)
	return "sha256:" + hex.EncodeToString(sum[:])
}

// ReadClusterInfo returns the address and the authorities in the kubeconfig of the ConfigMap cluster-info.
func ReadClusterInfo(data map[string]string) (server string, authorities []*x509.Certificate, err error) {
	kubeconfig, err := clientcmd.Load([]byte(data[bootstrapapi.KubeConfigKey]))
	if err != nil {
		return "", nil, fmt.Errorf("reading cluster-info: %w", err)
	}
	cluster := kubeconfig.Clusters[""]
	if cluster == nil {
		return "", nil, errors.New("cluster-info names no server")
	}
	if authorities, err = certutil.ParseCertsPEM(cluster.CertificateAuthorityData); err != nil {
		return "", nil, fmt.Errorf("reading the CA in cluster-info: %w", err)
	}
	return cluster.Server, authorities, nil
}

// Discover learns the hub's certificate authority without sending the token, and returns a configuration that
// sends it only to a server under that authority.
func (i Invitation) Discover(ctx context.Context) (*rest.Config, error) {
	if err := i.Validate(); err != nil {
		return nil, err
	}
	server := "https://" + strings.TrimPrefix(i.Address, "https://")
	// There is nothing to verify this connection with yet. The signature and the pin vouch for what it brings.
	anonymous, err := corev1client.NewForConfig(&rest.Config{
		Host: server, Timeout: requestTimeout, QPS: -1, TLSClientConfig: rest.TLSClientConfig{Insecure: true}, WarningHandler: rest.NoWarnings{},
	})
	if err != nil {
		return nil, err
	}
	id, _, _ := strings.Cut(i.Token, ".")
	var info map[string]string
	err = wait.PollUntilContextTimeout(ctx, pollInterval, signatureTimeout, true, func(context.Context) (bool, error) {
		found, err := anonymous.ConfigMaps(metav1.NamespacePublic).Get(ctx, bootstrapapi.ConfigMapClusterInfo, metav1.GetOptions{})
		if err != nil {
			return false, err
		}
		info = found.Data
		return info[bootstrapapi.JWSSignatureKeyPrefix+id] != "", nil
	})
	switch {
	case err != nil && info == nil:
		return nil, fmt.Errorf("reading the hub's cluster-info: %w", err)
	case err != nil:
		return nil, fmt.Errorf("the hub has no token with the id %q: it has expired, was deleted, or lacks the usage signing", id)
	}
	caPEM, err := i.trust(info)
	if err != nil {
		return nil, err
	}
	return &rest.Config{Host: server, BearerToken: i.Token, Timeout: requestTimeout, QPS: -1, TLSClientConfig: rest.TLSClientConfig{CAData: caPEM}}, nil
}

// trust returns the authorities in cluster-info that the invitation vouches for.
func (i Invitation) trust(info map[string]string) ([]byte, error) {
	id, secret, _ := strings.Cut(i.Token, ".")
	if !jws.DetachedTokenIsValid(info[bootstrapapi.JWSSignatureKeyPrefix+id], info[bootstrapapi.KubeConfigKey], id, secret) {
		return nil, fmt.Errorf("cluster-info is not signed with token %q: the token is mistyped, or this server is not the hub", id)
	}
	_, authorities, err := ReadClusterInfo(info)
	if err != nil {
		return nil, err
	}
	if len(i.CAHashes) > 0 {
		authorities = slices.DeleteFunc(authorities, func(ca *x509.Certificate) bool {
			return !slices.ContainsFunc(i.CAHashes, func(hash string) bool { return strings.EqualFold(hash, Hash(ca)) })
		})
	}
	if len(authorities) == 0 {
		return nil, errors.New("the server's CA does not match the given hash: the hash is wrong, or this server is not the hub")
	}
	return certutil.EncodeCertificates(authorities...)
}
