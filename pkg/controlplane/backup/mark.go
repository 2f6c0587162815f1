package backup

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"

	etcdversion "go.etcd.io/etcd/api/v3/version"
	"go.etcd.io/etcd/etcdutl/v3/snapshot"
	"go.etcd.io/etcd/server/v3/lease"
	"go.etcd.io/etcd/server/v3/storage/backend"
	"go.etcd.io/etcd/server/v3/storage/mvcc"
	"go.uber.org/zap"
	corev1 "k8s.io/api/core/v1"
	utilversion "k8s.io/apimachinery/pkg/util/version"
	"k8s.io/apiserver/pkg/server/options/encryptionconfig"
	"k8s.io/apiserver/pkg/storage/value"

	"github.com/flotilla-federation/flotilla/pkg/apis/object"
)

// markOverhead is what the snapshot's file may grow by at one write.
const markOverhead = 32 << 20

// checkSnapshot rejects a file that etcd could not run on.
func checkSnapshot(file string, external bool) error {
	status, err := snapshot.NewV3(zap.NewNop()).Status(file)
	if err != nil {
		// etcd's error may quote a stored value.
		return damaged(errors.New("its snapshot is not a sound etcd database"))
	}
	// An etcd before 3.6 states no version.
	stored, err := utilversion.ParseMajorMinor(status.Version)
	if err == nil && !external && stored.GreaterThan(utilversion.MustParseMajorMinor(etcdversion.Version)) {
		return fmt.Errorf("its snapshot is of etcd %s, which is newer than this flotilla's %s: upgrade flotilla, or give --external-etcd", stored, etcdversion.Version)
	}
	return nil
}

// writeMark stores the mark in the snapshot itself, so that no hub can run on these objects without it, whichever etcd
// they go to. It returns the snapshot's new revision.
func writeMark(ctx context.Context, file, encryption string, mark *corev1.ConfigMap) (int64, error) {
	info, err := os.Stat(file)
	if err != nil {
		return 0, err
	}
	if err := os.Truncate(file, info.Size()-sha256.Size); err != nil {
		return 0, err
	}
	revision, err := put(ctx, file, encryption, mark)
	if err != nil {
		return 0, err
	}
	return revision, appendSum(file)
}

func put(ctx context.Context, file, encryption string, mark *corev1.ConfigMap) (revision int64, err error) {
	db := backend.NewDefaultBackend(zap.NewNop(), file)
	store := mvcc.NewStore(zap.NewNop(), db, &lease.FakeLessor{}, mvcc.StoreConfig{})
	defer func() { err = errors.Join(err, store.Close(), db.Close()) }()

	prefix, err := keyPrefix(ctx, store)
	if err != nil {
		return 0, err
	}
	key := fmt.Appendf(nil, "%s/configmaps/%s/%s", prefix, mark.Namespace, mark.Name)
	stored, err := encode(ctx, encryption, key, mark)
	if err != nil {
		return 0, err
	}
	return store.Put(key, stored, lease.NoLease), nil
}

// keyPrefix finds the API server's --etcd-prefix by a key that every hub has.
func keyPrefix(ctx context.Context, store mvcc.KV) ([]byte, error) {
	all, err := store.Range(ctx, []byte("/"), []byte("0"), mvcc.RangeOptions{FastKeysOnly: true})
	if err != nil {
		return nil, err
	}
	var prefixes [][]byte
	for _, stored := range all.KVs {
		if prefix, found := bytes.CutSuffix(stored.Key, []byte("/namespaces/"+object.SystemNamespace)); found {
			prefixes = append(prefixes, prefix)
		}
	}
	if len(prefixes) != 1 {
		return nil, fmt.Errorf("its snapshot holds the objects of %d hubs, not of one", len(prefixes))
	}
	return prefixes[0], nil
}

// encode returns the mark as the API server reads it, which depends on whether ConfigMaps are encrypted.
func encode(ctx context.Context, encryption string, key []byte, mark *corev1.ConfigMap) ([]byte, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	config, err := encryptionconfig.LoadEncryptionConfig(ctx, encryption, false, "flotilla-restore")
	if err != nil {
		// The error may quote a key.
		return nil, fmt.Errorf("its %s is not a valid EncryptionConfiguration", encryptionFile)
	}
	plain, err := json.Marshal(mark)
	if err != nil {
		return nil, err
	}
	transformer := encryptionconfig.StaticTransformers(config.Transformers).TransformerForResource(corev1.Resource("configmaps"))
	return transformer.TransformToStorage(ctx, plain, value.DefaultContext(key))
}

func appendSum(path string) error {
	file, err := os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		return err
	}
	sum := sha256.New()
	if _, err = io.Copy(sum, file); err == nil {
		_, err = file.Write(sum.Sum(nil))
	}
	return errors.Join(err, file.Close())
}
