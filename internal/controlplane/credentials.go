package controlplane

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	apiserverv1 "k8s.io/apiserver/pkg/apis/apiserver/v1"
	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/klog/v2"
	"sigs.k8s.io/yaml"

	"github.com/flotilla-federation/flotilla/internal/controlplane/apiserver"
	"github.com/flotilla-federation/flotilla/internal/controlplane/datadir"
	"github.com/flotilla-federation/flotilla/internal/controlplane/pki"
)

// AdminKubeconfig is the file in a data folder that gives every permission.
const AdminKubeconfig = "admin.kubeconfig"

const (
	etcdFolder = "etcd"
	runFolder  = "run"
	pkiFolder  = "pki"

	renewalCheckPeriod = 24 * time.Hour
)

// credentials are the keys, certificates and security settings in a data folder.
type credentials struct {
	dir       *datadir.Dir
	name      string
	addresses addresses
	authority *pki.Authority
	files     apiserver.Files
	caKeyFile string
}

// ensureCredentials creates what is missing. Each file stands alone, so a
// start that was cut short is completed by the next.
func ensureCredentials(dir *datadir.Dir, name string, addresses addresses) (*credentials, error) {
	c := &credentials{
		dir: dir, name: name, addresses: addresses,
		caKeyFile: dir.Path(pkiFolder, "ca.key"),
		files: apiserver.Files{
			CA:                dir.Path(pkiFolder, "ca.crt"),
			Serving:           dir.Path(pkiFolder, "apiserver.pem"),
			ServiceAccountKey: dir.Path(pkiFolder, "service-account.key"),
			Authentication:    dir.Path(pkiFolder, "authentication.yaml"),
			Encryption:        dir.Path(pkiFolder, "encryption.yaml"),
		},
	}
	if datadir.Missing(c.files.Encryption) && !datadir.Missing(dir.Path(etcdFolder)) {
		return nil, fmt.Errorf("%s, which holds the key to the stored Secrets, is missing: restore it from a backup", c.files.Encryption)
	}
	if _, err := datadir.ReadOrCreate(c.files.Encryption, encryptionConfig); err != nil {
		return nil, err
	}
	if _, err := pki.EnsureKey(c.files.ServiceAccountKey); err != nil {
		return nil, err
	}
	authentication, err := authenticationConfig()
	if err != nil {
		return nil, err
	}
	if err := datadir.WriteFile(c.files.Authentication, authentication); err != nil {
		return nil, err
	}
	now := time.Now()
	if c.authority, err = pki.EnsureAuthority(c.files.CA, c.caKeyFile, name+"-ca", now); err != nil {
		return nil, err
	}
	return c, c.issue(now)
}

// issue brings the serving certificate and the administrator's kubeconfig up to date.
func (c *credentials) issue(now time.Time) error {
	if _, err := c.authority.Ensure(c.files.Serving, pki.Identity{Name: c.name, Hosts: c.addresses.hosts}, now); err != nil {
		return err
	}
	identity := pki.Identity{Name: "system:admin", Groups: []string{user.SystemPrivilegedGroup}}
	admin, err := c.authority.Ensure(c.dir.Path(pkiFolder, "admin.pem"), identity, now)
	if err != nil {
		return err
	}
	// One name for all three entries lets the kubeconfigs of several servers be merged.
	kubeconfig, err := clientcmd.Write(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{c.name: {Server: c.addresses.localURL(), CertificateAuthorityData: c.authority.CertPEM}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{c.name: {ClientCertificateData: admin.CertPEM, ClientKeyData: admin.KeyPEM}},
		Contexts:       map[string]*clientcmdapi.Context{c.name: {Cluster: c.name, AuthInfo: c.name}},
		CurrentContext: c.name,
	})
	if err != nil {
		return err
	}
	return datadir.WriteFile(c.dir.Path(AdminKubeconfig), kubeconfig)
}

// keepFresh renews the certificates of a server that outlives them.
func (c *credentials) keepFresh(ctx context.Context) {
	ticks := time.Tick(renewalCheckPeriod)
	for {
		select {
		case <-ctx.Done():
			return
		case now := <-ticks:
			if err := c.issue(now); err != nil {
				klog.FromContext(ctx).Error(err, "Cannot renew the certificates")
			}
		}
	}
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

// authenticationConfig refuses anonymous requests to all but a few paths, whatever RBAC grants.
func authenticationConfig() ([]byte, error) {
	return yaml.Marshal(apiserverv1.AuthenticationConfiguration{
		TypeMeta: metav1.TypeMeta{APIVersion: apiserverv1.SchemeGroupVersion.String(), Kind: "AuthenticationConfiguration"},
		Anonymous: &apiserverv1.AnonymousAuthConfig{
			Enabled: true,
			Conditions: []apiserverv1.AnonymousAuthCondition{
				{Path: "/healthz"}, {Path: "/livez"}, {Path: "/readyz"}, {Path: clusterInfoPath},
			},
		},
	})
}
