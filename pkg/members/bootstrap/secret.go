package bootstrap

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/client-go/util/retry"
)

const (
	// SecretName is the default name of the member's Secret with the agent's credentials.
	SecretName = "karmada-kubeconfig"
	// KubeconfigKey is the key of the agent's kubeconfig for the hub in that Secret.
	KubeconfigKey = "karmada-kubeconfig"
	// pendingKey holds the private key of an enrolment under way.
	pendingKey = "pending-key"
)

// The keys from which an agent with no kubeconfig enrols itself. Commas separate hashes and zones.
const (
	AddressKey  = "hub"
	TokenKey    = "token"
	CAHashKey   = "ca-cert-hash"
	ProviderKey = "provider"
	RegionKey   = "region"
	ZonesKey    = "zones"
)

// Credentials are what an agent needs to reach its hub.
type Credentials struct {
	Server                 string
	CAPEM, CertPEM, KeyPEM []byte
	// Pair is CertPEM and KeyPEM, parsed.
	Pair tls.Certificate
}

func newCredentials(server string, caPEM, certPEM, keyPEM []byte) (*Credentials, error) {
	pair, err := tls.X509KeyPair(certPEM, keyPEM)
	if err != nil {
		return nil, fmt.Errorf("reading the agent's certificate: %w", err)
	}
	return &Credentials{Server: server, CAPEM: caPEM, CertPEM: certPEM, KeyPEM: keyPEM, Pair: pair}, nil
}

// CredentialsIn reads the kubeconfig in a Secret's data, and returns nil if there is none. It takes only what is
// embedded: a Secret must not make the agent read files or run programs.
func CredentialsIn(data map[string][]byte) (*Credentials, error) {
	if len(data[KubeconfigKey]) == 0 {
		return nil, nil
	}
	kubeconfig, err := clientcmd.Load(data[KubeconfigKey])
	if err != nil {
		// The parser's message may quote the key.
		return nil, errors.New(KubeconfigKey + " is not a kubeconfig")
	}
	current := kubeconfig.Contexts[kubeconfig.CurrentContext]
	if current == nil || kubeconfig.Clusters[current.Cluster] == nil || kubeconfig.AuthInfos[current.AuthInfo] == nil {
		return nil, errors.New(KubeconfigKey + " has no current context with a cluster and a user")
	}
	hub, user := kubeconfig.Clusters[current.Cluster], kubeconfig.AuthInfos[current.AuthInfo]
	return newCredentials(hub.Server, hub.CertificateAuthorityData, user.ClientCertificateData, user.ClientKeyData)
}

// Registration returns the registration that the certificate belongs to.
func (c *Credentials) Registration() string { return RegistrationIn(c.Pair.Leaf.Subject) }

func (c *Credentials) kubeconfig() ([]byte, error) {
	const name = "karmada-apiserver"
	user := c.Pair.Leaf.Subject.CommonName
	return clientcmd.Write(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{name: {Server: c.Server, CertificateAuthorityData: c.CAPEM}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{user: {ClientCertificateData: c.CertPEM, ClientKeyData: c.KeyPEM}},
		Contexts:       map[string]*clientcmdapi.Context{name: {Cluster: name, AuthInfo: user}},
		CurrentContext: name,
	})
}

// store is the member's Secret, which the replicas of an agent share.
type store struct {
	member corev1client.CoreV1Interface
	key    types.NamespacedName
}

func newStore(member *rest.Config, key types.NamespacedName) (store, error) {
	config := rest.CopyConfig(member)
	config.Timeout = requestTimeout
	client, err := corev1client.NewForConfig(config)
	return store{member: client, key: key}, err
}

func (s store) read(ctx context.Context) (map[string][]byte, *Credentials, error) {
	secret, err := s.member.Secrets(s.key.Namespace).Get(ctx, s.key.Name, metav1.GetOptions{})
	if err != nil {
		return nil, nil, fmt.Errorf("reading Secret %s on the member: %w", s.key, err)
	}
	credentials, err := CredentialsIn(secret.Data)
	if err != nil {
		return nil, nil, fmt.Errorf("reading Secret %s on the member: %w", s.key, err)
	}
	return secret.Data, credentials, nil
}

// edit calls change again if somebody else wrote first.
func (s store) edit(ctx context.Context, change func(data map[string][]byte) error) error {
	secrets := s.member.Secrets(s.key.Namespace)
	err := retry.RetryOnConflict(retry.DefaultRetry, func() error {
		secret, err := secrets.Get(ctx, s.key.Name, metav1.GetOptions{})
		if err != nil {
			return err
		}
		if secret.Data == nil {
			secret.Data = map[string][]byte{}
		}
		if err := change(secret.Data); err != nil {
			return err
		}
		_, err = secrets.Update(ctx, secret, metav1.UpdateOptions{})
		return err
	})
	if err != nil {
		return fmt.Errorf("updating Secret %s on the member: %w", s.key, err)
	}
	return nil
}

func (s store) save(ctx context.Context, credentials *Credentials) error {
	kubeconfig, err := credentials.kubeconfig()
	if err != nil {
		return err
	}
	return s.edit(ctx, func(data map[string][]byte) error {
		if stored, _ := CredentialsIn(data); stored != nil && stored.Registration() != credentials.Registration() {
			return errors.New("it holds the credentials of another registration")
		}
		data[KubeconfigKey] = kubeconfig
		delete(data, pendingKey)
		return nil
	})
}

func text(value []byte) string { return strings.TrimSpace(string(value)) }

func list(value []byte) []string { return strings.Fields(strings.ReplaceAll(string(value), ",", " ")) }
