package apiserver

import (
	"context"
	"crypto/sha256"
	"crypto/x509"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"strings"

	"go.etcd.io/etcd/client/pkg/v3/transport"
	clientv3 "go.etcd.io/etcd/client/v3"
	"go.uber.org/zap"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apiserver/pkg/server/options/encryptionconfig"
	"k8s.io/apiserver/pkg/storage/storagebackend"
	"k8s.io/apiserver/pkg/storage/value"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/tools/clientcmd"
	certutil "k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"
	bootstrapapi "k8s.io/cluster-bootstrap/token/api"
)

// keyRecord is what an etcd remembers of the keys that it is written with. It holds no secret.
type keyRecord struct {
	// CA and ServiceAccount are digests of public keys, so a CA's certificate may be extended.
	CA             string `json:"ca"`
	ServiceAccount string `json:"serviceAccount"`
	// Sample is some text, encrypted as Secrets are. Unlike a digest, it lets their key be rotated.
	Sample []byte `json:"sample"`
}

// keyCheck compares a server's keys with an etcd's.
type keyCheck struct {
	etcd    *clientv3.Client
	prefix  string
	files   Files
	secrets value.Transformer
	own     keyRecord
}

// checkKeys rejects an etcd that was written with other keys. One with no record of them gets this server's.
func checkKeys(ctx context.Context, storage storagebackend.Config, files Files) error {
	ctx, cancel := context.WithTimeout(ctx, etcdTimeout)
	defer cancel()
	c := &keyCheck{prefix: path.Join("/", storage.Prefix), files: files}
	if err := c.readOwn(ctx); err != nil {
		return err
	}
	config := clientv3.Config{Endpoints: storage.Transport.ServerList, Context: ctx, Logger: zap.NewNop()}
	var err error
	if t := storage.Transport; t.CertFile+t.TrustedCAFile != "" {
		if config.TLS, err = (transport.TLSInfo{CertFile: t.CertFile, KeyFile: t.KeyFile, TrustedCAFile: t.TrustedCAFile}).ClientConfig(); err != nil {
			return err
		}
	}
	if c.etcd, err = clientv3.New(config); err != nil {
		return err
	}
	defer func() { _ = c.etcd.Close() }()
	for {
		if settled, err := c.verifyOrRecord(ctx); settled || err != nil {
			return err
		}
	}
}

func (c *keyCheck) key() string { return path.Join(c.prefix, "flotilla", "keys") }

func (c *keyCheck) readOwn(ctx context.Context) error {
	certs, err := certutil.CertsFromFile(c.files.CA)
	if err != nil {
		return err
	}
	c.own.CA = digest(certs[0].RawSubjectPublicKeyInfo)
	public, err := keyutil.PublicKeysFromFile(c.files.ServiceAccountKey)
	if err != nil {
		return err
	}
	der, err := x509.MarshalPKIXPublicKey(public[0])
	if err != nil {
		return err
	}
	c.own.ServiceAccount = digest(der)

	encryption, err := encryptionconfig.LoadEncryptionConfig(ctx, c.files.Encryption, false, "")
	if err != nil {
		return fmt.Errorf("%s: %w", c.files.Encryption, err)
	}
	c.secrets = encryptionconfig.StaticTransformers(encryption.Transformers).TransformerForResource(corev1.Resource("secrets"))
	c.own.Sample, err = c.secrets.TransformToStorage(ctx, []byte("flotilla"), value.DefaultContext(c.key()))
	return err
}

// verifyOrRecord returns false if another replica wrote the record at the same moment.
func (c *keyCheck) verifyOrRecord(ctx context.Context) (bool, error) {
	found, err := c.get(ctx, c.key())
	if err != nil {
		return false, err
	}
	var revision int64
	if len(found.Kvs) == 0 {
		err = c.compareWithObjects(ctx)
	} else {
		var stale bool
		if stale, err = c.compareWithRecord(ctx, found.Kvs[0].Value); err == nil && !stale {
			return true, nil
		}
		revision = found.Kvs[0].ModRevision
	}
	if err != nil {
		return false, err
	}
	record, err := json.Marshal(c.own)
	if err != nil {
		return false, err
	}
	written, err := c.etcd.Txn(ctx).If(clientv3.Compare(clientv3.ModRevision(c.key()), "=", revision)).Then(clientv3.OpPut(c.key(), string(record))).Commit()
	if err != nil {
		return false, fmt.Errorf("cannot write %s in etcd: %w", c.key(), err)
	}
	return written.Succeeded, nil
}

// compareWithRecord reports as stale a sample that was encrypted with a key which is no longer the first.
func (c *keyCheck) compareWithRecord(ctx context.Context, stored []byte) (stale bool, err error) {
	var record keyRecord
	if err := json.Unmarshal(stored, &record); err != nil {
		return false, fmt.Errorf("cannot read %s in etcd: %w", c.key(), err)
	}
	var differing []string
	if record.CA != c.own.CA {
		differing = append(differing, c.files.CA)
	}
	if record.ServiceAccount != c.own.ServiceAccount {
		differing = append(differing, c.files.ServiceAccountKey)
	}
	if _, stale, err = c.secrets.TransformFromStorage(ctx, record.Sample, value.DefaultContext(c.key())); err != nil {
		differing = append(differing, c.files.Encryption)
	}
	return stale, otherKeys(differing)
}

// compareWithObjects is for an etcd with no record. It may hold a hub all the same: an older one, or a restored one.
func (c *keyCheck) compareWithObjects(ctx context.Context) error {
	var differing []string
	info, err := c.get(ctx, path.Join(c.prefix, "configmaps", metav1.NamespacePublic, bootstrapapi.ConfigMapClusterInfo))
	if err != nil {
		return err
	}
	for _, stored := range info.Kvs {
		if published := publishedCA(stored.Value); published != "" && published != c.own.CA {
			differing = append(differing, c.files.CA)
		}
	}
	secrets, err := c.get(ctx, c.prefix+"/secrets/", clientv3.WithPrefix(), clientv3.WithLimit(1))
	if err != nil {
		return err
	}
	for _, stored := range secrets.Kvs {
		if _, _, err := c.secrets.TransformFromStorage(ctx, stored.Value, value.DefaultContext(stored.Key)); err != nil {
			differing = append(differing, c.files.Encryption)
		}
	}
	return otherKeys(differing)
}

func (c *keyCheck) get(ctx context.Context, key string, options ...clientv3.OpOption) (*clientv3.GetResponse, error) {
	found, err := c.etcd.Get(ctx, key, options...)
	if err != nil {
		return nil, fmt.Errorf("cannot read %s in etcd: %w", key, err)
	}
	return found, nil
}

// publishedCA returns the digest of the authority in a stored cluster-info, or nothing if it names none.
func publishedCA(stored []byte) string {
	var info corev1.ConfigMap
	if _, _, err := scheme.Codecs.UniversalDeserializer().Decode(stored, nil, &info); err != nil {
		return ""
	}
	kubeconfig, err := clientcmd.Load([]byte(info.Data[bootstrapapi.KubeConfigKey]))
	if err != nil || kubeconfig.Clusters[""] == nil {
		return ""
	}
	certs, err := certutil.ParseCertsPEM(kubeconfig.Clusters[""].CertificateAuthorityData)
	if err != nil {
		return ""
	}
	return digest(certs[0].RawSubjectPublicKeyInfo)
}

func otherKeys(files []string) error {
	if len(files) == 0 {
		return nil
	}
	return errors.New("this etcd was written with other keys than those in " + strings.Join(files, ", ") +
		": give --pki-dir the keys of the hub that wrote it")
}

func digest(publicKey []byte) string {
	sum := sha256.Sum256(publicKey)
	return hex.EncodeToString(sum[:])
}
