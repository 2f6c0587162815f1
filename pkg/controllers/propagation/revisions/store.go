package revisions

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/binding"
	"github.com/flotilla-federation/flotilla/pkg/works/rollout"
)

const (
	secretType corev1.SecretType = "flotilla.dev/revision"
	// ownerAnnotation names the object. An owner reference cannot reach into another namespace.
	ownerAnnotation = "flotilla.dev/revision-of"
	dataKey         = "revision.json.gz"

	maxUnpacked = 64 << 20
	readTimeout = 10 * time.Second
)

var (
	// ErrLost means that a revision's Secret is gone or spoilt.
	ErrLost = errors.New("the hub does not have its content")
	// ErrTooLarge means that a revision does not fit in a Secret.
	ErrTooLarge = errors.New("the object and its overrides take more than 1 MiB when compressed, which is too much for a rollout to keep")
)

// ID identifies a revision's content.
type ID struct {
	Template types.UID
	Hash     string
}

func (id ID) name() string { return string(binding.DerivedID(id.Template, types.UID(id.Hash))) }

// owner is an object.Key as it is stored.
type owner struct {
	Group     string `json:"group,omitempty"`
	Kind      string `json:"kind"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
}

type entry struct {
	// stored is false if it was found missing, or after a write that may or may not have gone through.
	stored bool
	// snapshot is set from a write or a read until Prune finds it out of use.
	snapshot *rollout.Snapshot
}

// Store holds the revisions. It is the only writer of their Secrets, so it lists them once and does not watch.
type Store struct {
	client client.Client

	mu      sync.RWMutex
	entries map[object.Key]map[string]entry
}

// NewStore returns a Store. Its client must read from the API server.
func NewStore(hub client.Client) *Store {
	return &Store{client: hub, entries: map[object.Key]map[string]entry{}}
}

// Load finds the revisions that exist, so that Prune knows of them all.
func (s *Store) Load(ctx context.Context) error {
	var list metav1.PartialObjectMetadataList
	list.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind("SecretList"))
	if err := s.client.List(ctx, &list, client.InNamespace(object.RevisionNamespace)); err != nil {
		return fmt.Errorf("listing the revisions: %w", err)
	}
	for _, secret := range list.Items {
		var of owner
		if json.Unmarshal([]byte(secret.Annotations[ownerAnnotation]), &of) == nil {
			s.set(object.Key(of), secret.Name, entry{stored: true})
		}
	}
	return nil
}

// Keys returns the objects that have revisions.
func (s *Store) Keys() []object.Key {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return slices.Collect(maps.Keys(s.entries))
}

// Has reports whether an object has any revision.
func (s *Store) Has(key object.Key) bool {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return len(s.entries[key]) > 0
}

// Put stores a revision, unless it is stored.
func (s *Store) Put(ctx context.Context, key object.Key, id ID, snapshot *rollout.Snapshot) error {
	name := id.name()
	if known, _ := s.get(key, name); known.stored {
		return nil
	}
	packed, err := Pack(snapshot)
	if err != nil {
		return err
	}
	// It has only strings.
	of, _ := json.Marshal(owner(key))
	secret := &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Namespace: object.RevisionNamespace, Name: name, Annotations: map[string]string{ownerAnnotation: string(of)}},
		Type:       secretType, Immutable: new(true), Data: map[string][]byte{dataKey: packed},
	}
	s.set(key, name, entry{})
	if err = s.client.Create(ctx, secret); apierrors.IsNotFound(err) {
		if err = client.IgnoreAlreadyExists(s.client.Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: secret.Namespace}})); err == nil {
			err = s.client.Create(ctx, secret)
		}
	}
	if client.IgnoreAlreadyExists(err) != nil {
		return fmt.Errorf("storing the revision: %w", err)
	}
	s.set(key, name, entry{stored: true, snapshot: snapshot})
	return nil
}

// Get returns a revision, which is shared and must not be changed. Only the first call for it makes a request. It takes
// no context, so that the decisions which need a revision need none either.
func (s *Store) Get(key object.Key, id ID) (*rollout.Snapshot, error) {
	name := id.name()
	switch known, listed := s.get(key, name); {
	case known.snapshot != nil:
		return known.snapshot, nil
	case listed && !known.stored:
		return nil, ErrLost
	}
	ctx, cancel := context.WithTimeout(context.Background(), readTimeout)
	defer cancel()
	var secret corev1.Secret
	if err := s.client.Get(ctx, client.ObjectKey{Namespace: object.RevisionNamespace, Name: name}, &secret); client.IgnoreNotFound(err) != nil {
		return nil, fmt.Errorf("reading a revision: %w", err)
	}
	snapshot := unpack(secret.Data[dataKey])
	if snapshot == nil || object.KeyOf(snapshot.Manifest) != key {
		s.set(key, name, entry{})
		return nil, ErrLost
	}
	s.set(key, name, entry{stored: true, snapshot: snapshot})
	return snapshot, nil
}

// Reader returns a Get for a dry run, which leaves the Store as it is.
func (s *Store) Reader() func(object.Key, ID) (*rollout.Snapshot, error) {
	return NewStore(s.client).Get
}

// Pack returns a revision as it is stored.
func Pack(snapshot *rollout.Snapshot) ([]byte, error) {
	var packed bytes.Buffer
	packer := gzip.NewWriter(&packed)
	if err := errors.Join(json.NewEncoder(packer).Encode(snapshot), packer.Close()); err != nil {
		return nil, fmt.Errorf("encoding the revision: %w", err)
	}
	if packed.Len() > corev1.MaxSecretSize {
		return nil, ErrTooLarge
	}
	return packed.Bytes(), nil
}

// unpack returns nil and no cause, which might quote the content.
func unpack(packed []byte) *rollout.Snapshot {
	var snapshot rollout.Snapshot
	unpacker, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil || json.NewDecoder(io.LimitReader(unpacker, maxUnpacked)).Decode(&snapshot) != nil ||
		snapshot.Manifest == nil || slices.Contains(snapshot.Overrides, nil) {
		return nil
	}
	return &snapshot
}

// Prune deletes an object's revisions but for those to keep. Of these, it holds in memory the ones that are set to true.
func (s *Store) Prune(ctx context.Context, key object.Key, keep map[ID]bool) error {
	kept := make(map[string]bool, len(keep))
	for id, inUse := range keep {
		kept[id.name()] = inUse
	}
	s.mu.RLock()
	entries := maps.Clone(s.entries[key])
	s.mu.RUnlock()
	for name, known := range entries {
		if inUse, named := kept[name]; named {
			if !inUse && known.snapshot != nil {
				s.set(key, name, entry{stored: true})
			}
			continue
		}
		s.set(key, name, entry{})
		err := s.client.Delete(ctx, &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: object.RevisionNamespace, Name: name}})
		if client.IgnoreNotFound(err) != nil {
			return fmt.Errorf("deleting a revision: %w", err)
		}
		s.mu.Lock()
		if delete(s.entries[key], name); len(s.entries[key]) == 0 {
			delete(s.entries, key)
		}
		s.mu.Unlock()
	}
	return nil
}

func (s *Store) get(key object.Key, name string) (entry, bool) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	known, listed := s.entries[key][name]
	return known, listed
}

func (s *Store) set(key object.Key, name string, known entry) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.entries[key] == nil {
		s.entries[key] = map[string]entry{}
	}
	s.entries[key][name] = known
}
