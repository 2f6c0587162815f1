package bootstrap

import (
	"context"
	"encoding/json"
	"fmt"

	certificatesv1 "k8s.io/api/certificates/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/uuid"
	certificatesclient "k8s.io/client-go/kubernetes/typed/certificates/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/keyutil"
)

// Application asks a hub to take a member. The hub makes the Cluster as it grants the agent's first certificate,
// so a token needs no right but to ask.
type Application struct {
	// Hub comes from Invitation.Discover.
	Hub    *rest.Config
	Name   string
	Member Member
}

// Check returns the reason why the hub would reject the member, and writes nothing. data is that of the agent's Secret, if
// there is one.
func (a Application) Check(ctx context.Context, data map[string][]byte) error {
	keyPEM, err := pendingOrNewKey(data)
	if err != nil {
		return err
	}
	hub, request, err := a.request(keyPEM)
	if err != nil {
		return err
	}
	_, err = hub.create(ctx, request, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
	return err
}

// Submit enrols the member, and puts the agent's kubeconfig into a Secret that exists on it. The key is stored
// before it is sent to the hub, so that another replica or a later attempt completes the same registration.
func (a Application) Submit(ctx context.Context, member *rest.Config, secret types.NamespacedName) (*Credentials, error) {
	s, err := newStore(member, secret)
	if err != nil {
		return nil, err
	}
	var credentials *Credentials
	var keyPEM []byte
	err = s.edit(ctx, func(data map[string][]byte) (err error) {
		if credentials, err = CredentialsIn(data); credentials != nil || err != nil {
			return err
		}
		keyPEM, err = pendingOrNewKey(data)
		data[pendingKey] = keyPEM
		return err
	})
	if credentials != nil || err != nil {
		return credentials, err
	}
	hub, request, err := a.request(keyPEM)
	if err != nil {
		return nil, err
	}
	certPEM, err := hub.obtain(ctx, request)
	if err != nil {
		return nil, err
	}
	if credentials, err = newCredentials(a.Hub.Host, a.Hub.CAData, certPEM, keyPEM); err != nil {
		return nil, err
	}
	return credentials, s.save(context.WithoutCancel(ctx), credentials)
}

func pendingOrNewKey(data map[string][]byte) ([]byte, error) {
	if len(data[pendingKey]) > 0 {
		return data[pendingKey], nil
	}
	return keyutil.MakeEllipticPrivateKeyPEM()
}

func (a Application) request(keyPEM []byte) (requests, *certificatesv1.CertificateSigningRequest, error) {
	client, err := certificatesclient.NewForConfig(a.Hub)
	if err != nil {
		return requests{}, nil, err
	}
	key, err := parseKey(keyPEM)
	if err != nil {
		return requests{}, nil, err
	}
	registration, err := RegistrationOf(key.Public())
	if err != nil {
		return requests{}, nil, err
	}
	member, err := json.Marshal(a.Member)
	if err != nil {
		return requests{}, nil, err
	}
	// Any token may get a request by name, so the name is not one to be guessed.
	meta := metav1.ObjectMeta{Name: "enrol-" + string(uuid.NewUUID()), Annotations: map[string]string{MemberAnnotation: string(member)}}
	request, err := newRequest(meta, key, Subject(a.Name, registration))
	return requests{client.CertificateSigningRequests()}, request, err
}

// enrolFrom enrols with the invitation in the Secret's data.
func (s store) enrolFrom(ctx context.Context, member *rest.Config, data map[string][]byte, name, id string) (*Credentials, error) {
	if len(data[TokenKey]) == 0 {
		return nil, fmt.Errorf("the member's Secret %s has neither the key %s nor the keys %s, %s and %s", s.key, KubeconfigKey, AddressKey, TokenKey, CAHashKey)
	}
	hub, err := Invitation{Address: text(data[AddressKey]), Token: text(data[TokenKey]), CAHashes: list(data[CAHashKey])}.Discover(ctx)
	if err != nil {
		return nil, fmt.Errorf("enrolling with Secret %s: %w", s.key, err)
	}
	self := Member{ID: id, Provider: text(data[ProviderKey]), Region: text(data[RegionKey]), Zones: list(data[ZonesKey])}
	return Application{Hub: hub, Name: name, Member: self}.Submit(ctx, member, s.key)
}
