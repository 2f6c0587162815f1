package pki

import (
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"os"
	"path/filepath"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	apiserverv1 "k8s.io/apiserver/pkg/apis/apiserver/v1"
	"k8s.io/client-go/util/keyutil"
	"sigs.k8s.io/yaml"

	"github.com/flotilla-federation/flotilla/pkg/controlplane/datadir"
)

// Keys is a folder with all that the replicas of a control plane must share, and that cannot be made again: a data
// folder's pki, or the one that --pki-dir names.
type Keys string

// CACert is the path of the authority's certificate.
func (k Keys) CACert() string { return filepath.Join(string(k), "ca.crt") }

// CAKey is the path of the authority's key.
func (k Keys) CAKey() string { return filepath.Join(string(k), "ca.key") }

// ServiceAccountKey is the path of the key that signs tokens.
func (k Keys) ServiceAccountKey() string { return filepath.Join(string(k), "service-account.key") }

// Encryption is the path of the EncryptionConfiguration for Secrets.
func (k Keys) Encryption() string { return filepath.Join(string(k), "encryption.yaml") }

// Files returns the paths of all four.
func (k Keys) Files() []string {
	return []string{k.CACert(), k.CAKey(), k.ServiceAccountKey(), k.Encryption()}
}

// Ensure creates the files that are missing, for the control plane of this name, and replaces none. Each file stands
// alone, so a run that was cut short is completed by the next.
func (k Keys) Ensure(name string, now time.Time) (*Authority, error) {
	if _, err := datadir.ReadOrCreate(k.Encryption(), encryptionConfig); err != nil {
		return nil, err
	}
	if _, err := EnsureKey(k.ServiceAccountKey()); err != nil {
		return nil, err
	}
	return EnsureAuthority(k.CACert(), k.CAKey(), name+"-ca", now)
}

// Load checks a folder that someone else has filled, and writes nothing.
func (k Keys) Load(now time.Time) (*Authority, error) {
	content := map[string][]byte{}
	for _, file := range k.Files() {
		var err error
		if content[file], err = os.ReadFile(file); err != nil {
			return nil, err
		}
	}
	if _, err := keyutil.ParsePrivateKeyPEM(content[k.ServiceAccountKey()]); err != nil {
		return nil, fmt.Errorf("%s: %w", k.ServiceAccountKey(), err)
	}
	return parseAuthority(k.CACert(), k.CAKey(), content[k.CACert()], content[k.CAKey()], now)
}

// encryptionConfig uses secretbox because, unlike AES-GCM, its key does not wear out.
func encryptionConfig() ([]byte, error) {
	key := make([]byte, 32)
	if _, err := rand.Read(key); err != nil {
		return nil, err
	}
	return yaml.Marshal(apiserverv1.EncryptionConfiguration{
		TypeMeta: metav1.TypeMeta{APIVersion: apiserverv1.SchemeGroupVersion.String(), Kind: "EncryptionConfiguration"},
		Resources: []apiserverv1.ResourceConfiguration{{
			Resources: []string{"secrets"},
			Providers: []apiserverv1.ProviderConfiguration{{Secretbox: &apiserverv1.SecretboxConfiguration{
				Keys: []apiserverv1.Key{{Name: "key1", Secret: base64.StdEncoding.EncodeToString(key)}},
			}}},
		}},
	})
}
