package controlplane

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	certutil "k8s.io/client-go/util/cert"
	"k8s.io/klog/v2"

	"github.com/flotilla-federation/flotilla/pkg/controlplane/apiserver"
	"github.com/flotilla-federation/flotilla/pkg/controlplane/datadir"
	"github.com/flotilla-federation/flotilla/pkg/controlplane/pki"
	"github.com/flotilla-federation/flotilla/pkg/kube/metric"
)

// AdminKubeconfig is the file in a data folder that gives every permission.
const AdminKubeconfig = datadir.Kubeconfig

const (
	// replicaUser is who a follower is to the leader.
	replicaUser = "system:flotilla:replica"

	// The clock is read this often, since it can jump while a timer runs.
	longestRenewalWait = time.Minute
)

var certificateExpiry = metric.GaugeVec("flotilla_certificate_expiration_timestamp_seconds",
	"When each of this server's certificates expires, in seconds since 1970.", "certificate")

func reportExpiry(certificate string, at time.Time) {
	certificateExpiry.WithLabelValues(certificate).Set(float64(at.Unix()))
}

// credentials are a server's keys, certificates and security settings.
type credentials struct {
	dir            *datadir.Dir
	name           string
	addresses      addresses
	life           time.Duration
	keys           pki.Keys
	authority      *pki.Authority
	authentication authentication
	files          apiserver.Files

	// replicated is whether other replicas may share the etcd. Only then is there a replica's certificate.
	replicated bool
	replica    atomic.Pointer[tls.Certificate]
	// due is when the first of the certificates is to be renewed.
	due time.Time
}

// ensureCredentials creates what is missing in the data folder.
func ensureCredentials(o Options, dir *datadir.Dir, name string, addresses addresses) (*credentials, error) {
	c := &credentials{
		dir: dir, name: name, addresses: addresses, life: o.CertificateLifetime, keys: o.Keys(), replicated: !o.EmbedsEtcd(),
		authentication: authentication{source: o.AuthenticationConfig, target: dir.Path(datadir.PKIFolder, "authentication.yaml")},
	}
	c.files = apiserver.Files{
		CA:                c.keys.CACert(),
		Serving:           dir.Path(datadir.PKIFolder, "apiserver.pem"),
		ServiceAccountKey: c.keys.ServiceAccountKey(),
		Authentication:    c.authentication.target,
		Encryption:        c.keys.Encryption(),
	}
	now := time.Now()
	var err error
	switch {
	case o.PKIDir != "":
		if c.authority, err = c.keys.Load(now); err != nil {
			err = fmt.Errorf("--pki-dir: %w", err)
		}
	case datadir.Missing(c.files.Encryption) && !datadir.Missing(dir.Path(datadir.EtcdFolder)):
		err = fmt.Errorf("%s, which holds the key to the stored Secrets, is missing: restore it from a backup", c.files.Encryption)
	default:
		c.authority, err = c.keys.Ensure(name, now)
	}
	if err != nil {
		return nil, err
	}
	reportExpiry("ca", c.authority.Expires())
	if err := c.authentication.write(); err != nil {
		return nil, err
	}
	return c, c.issue(now)
}

// issue brings the certificates and the administrator's kubeconfig up to date.
func (c *credentials) issue(now time.Time) error {
	due := now.Add(c.life)
	ensure := func(label, path string, id pki.Identity) (pki.KeyPair, error) {
		id.Life = c.life
		pair, err := c.authority.Ensure(path, id, now)
		if err == nil {
			reportExpiry(label, pair.Expires)
			if pair.Due.Before(due) {
				due = pair.Due
			}
		}
		return pair, err
	}
	if _, err := ensure("serving", c.files.Serving, pki.Identity{Name: c.name, Hosts: c.addresses.hosts}); err != nil {
		return err
	}
	privileged := []string{user.SystemPrivilegedGroup}
	if c.replicated {
		pair, err := ensure("replica", c.dir.Path(datadir.PKIFolder, "replica.pem"), pki.Identity{Name: replicaUser, Groups: privileged})
		if err != nil {
			return err
		}
		certificate, err := tls.X509KeyPair(pair.CertPEM, pair.KeyPEM)
		if err != nil {
			return err
		}
		c.replica.Store(&certificate)
	}
	admin, err := ensure("admin", c.dir.Path(datadir.PKIFolder, "admin.pem"), pki.Identity{Name: "system:admin", Groups: privileged})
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
	if err := datadir.WriteFile(c.dir.Path(AdminKubeconfig), kubeconfig); err != nil {
		return err
	}
	c.due = due
	return nil
}

// renewCertificates renews the certificates until ctx ends. It cannot renew the one by which the API server reaches itself,
// which Kubernetes makes at each start to last three years, so it fails when that expires.
func (c *credentials) renewCertificates(ctx context.Context, loopback *rest.Config) error {
	own, err := certutil.ParseCertsPEM(loopback.CAData)
	if err != nil {
		return fmt.Errorf("cannot read the loopback certificate: %w", err)
	}
	reportExpiry("loopback", own[0].NotAfter)
	for {
		// The lower bound spaces out the attempts after a failure.
		wait := min(max(time.Until(c.due), c.life/20), longestRenewalWait)
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(wait):
		}
		now := time.Now()
		if now.After(own[0].NotAfter) {
			return errors.New("the API server's loopback certificate has expired: a restart makes a new one")
		}
		if now.Before(c.due) {
			continue
		}
		if err := c.issue(now); err != nil {
			klog.FromContext(ctx).Error(err, "Cannot renew the certificates")
		} else {
			klog.FromContext(ctx).Info("Renewed the certificates", "next", c.due)
		}
	}
}
