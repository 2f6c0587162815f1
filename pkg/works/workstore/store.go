package workstore

import (
	"cmp"
	"iter"
	"slices"
	"strconv"
	"strings"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/kube/intern"
)

// Store holds every Work. It is safe for concurrent use.
type Store struct {
	opened   chan struct{}
	open     func()
	onReport func(key object.Key, before, after *workv1alpha1.Work)

	// publishing is taken before mu. It lets Publish compare manifests without holding up readers and reports.
	publishing sync.Mutex
	// rules holds, under publishing, the rules version of each kind whose rules have changed.
	rules map[schema.GroupKind]string

	// conditions interns the conditions that many reports share.
	conditions intern.Lists[metav1.Condition]

	mu          sync.RWMutex
	version     uint64
	namespaces  map[string]*clusterWorks
	placed      map[object.Key][]string // sorted execution namespaces
	history     history
	watchers    registry[*Watcher]
	subscribers registry[*subscriber]
}

// clusterWorks holds the Works of one execution namespace.
type clusterWorks struct {
	works   map[object.Key]*workv1alpha1.Work
	names   map[string]nameEntry
	metrics *clusterMetrics
}

// nameEntry is what a Work's name stands for.
type nameEntry struct {
	key object.Key
	// published is the version of the last change that was not a report.
	published uint64
}

// NewStore returns an empty Store that is not open yet.
func NewStore() *Store {
	opened := make(chan struct{})
	return &Store{
		opened:      opened,
		open:        sync.OnceFunc(func() { close(opened) }),
		onReport:    func(object.Key, *workv1alpha1.Work, *workv1alpha1.Work) {},
		rules:       map[schema.GroupKind]string{},
		namespaces:  map[string]*clusterWorks{},
		placed:      map[object.Key][]string{},
		history:     history{limit: historyLimit},
		watchers:    registry[*Watcher]{},
		subscribers: registry[*subscriber]{},
	}
}

// Begin starts the resource versions of an epoch from EpochAfter. Call it before the first Publish.
func (s *Store) Begin(epoch uint64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.version = epoch << counterBits
}

// Open declares that every input has been rendered, so that a Work which is absent is really not wanted.
func (s *Store) Open() { s.open() }

// Opened is closed by Open.
func (s *Store) Opened() <-chan struct{} { return s.opened }

// IsOpen reports whether Open has been called.
func (s *Store) IsOpen() bool {
	select {
	case <-s.opened:
		return true
	default:
		return false
	}
}

// OnReport sets the function that is called, outside the store's locks, when the status of a Work has changed.
// Set it once, before the store is used.
func (s *Store) OnReport(reported func(key object.Key, before, after *workv1alpha1.Work)) {
	s.onReport = reported
}

// Version returns the resource version of the latest change.
func (s *Store) Version() uint64 {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.version
}

// ClusterOf returns the name of the cluster that a Work is for.
func ClusterOf(work *workv1alpha1.Work) string {
	return strings.TrimPrefix(work.Namespace, clusterv1alpha1.ExecutionNamespacePrefix)
}

// Of returns the Works of one object, sorted by cluster.
func (s *Store) Of(key object.Key) []*workv1alpha1.Work {
	s.mu.RLock()
	defer s.mu.RUnlock()
	works := slices.Grow([]*workv1alpha1.Work(nil), len(s.placed[key]))
	for _, namespace := range s.placed[key] {
		works = append(works, s.find(namespace, key))
	}
	return works
}

// Each yields the Works of one object by cluster. The caller must not use the store meanwhile.
func (s *Store) Each(key object.Key) iter.Seq2[string, *workv1alpha1.Work] {
	return func(yield func(string, *workv1alpha1.Work) bool) {
		s.mu.RLock()
		defer s.mu.RUnlock()
		for _, namespace := range s.placed[key] {
			if work := s.find(namespace, key); !yield(ClusterOf(work), work) {
				return
			}
		}
	}
}

// Get returns the Work that is served under a name and the object that it is for. The Work is nil if there is none.
func (s *Store) Get(namespace, name string) (object.Key, *workv1alpha1.Work) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	key, found := s.keyOf(namespace, name)
	if !found {
		return object.Key{}, nil
	}
	return key, s.find(namespace, key)
}

// GetAt is Get for a reader that has seen the Work at some version. The Work is nil unless only its status has changed since.
func (s *Store) GetAt(namespace, name, version string) (object.Key, *workv1alpha1.Work) {
	seen, err := strconv.ParseUint(version, 10, 64)
	s.mu.RLock()
	defer s.mu.RUnlock()
	key, found := s.keyOf(namespace, name)
	if !found || err != nil || seen < s.namespaces[namespace].names[name].published || seen > s.version {
		return object.Key{}, nil
	}
	return key, s.find(namespace, key)
}

// List returns the Works of an execution namespace, or of all for "", and the version that they are current at.
// They are sorted by namespace and name.
func (s *Store) List(namespace string) ([]*workv1alpha1.Work, uint64) {
	var works []*workv1alpha1.Work
	s.mu.RLock()
	version := s.version
	for name, cluster := range s.namespaces {
		if namespace == "" || namespace == name {
			for _, work := range cluster.works {
				works = append(works, work)
			}
		}
	}
	s.mu.RUnlock()

	slices.SortFunc(works, func(a, b *workv1alpha1.Work) int {
		return cmp.Or(strings.Compare(a.Namespace, b.Namespace), strings.Compare(a.Name, b.Name))
	})
	return works, version
}

func (s *Store) find(namespace string, key object.Key) *workv1alpha1.Work {
	if cluster := s.namespaces[namespace]; cluster != nil {
		return cluster.works[key]
	}
	return nil
}

func (s *Store) keyOf(namespace, name string) (object.Key, bool) {
	if cluster := s.namespaces[namespace]; cluster != nil {
		holder, found := cluster.names[name]
		return holder.key, found
	}
	return object.Key{}, false
}

// put gives a Work that nobody else has seen the next version, and stores it in place of before, which may be nil.
func (s *Store) put(key object.Key, before, work *workv1alpha1.Work, by Reporter) {
	s.version++
	work.ResourceVersion = strconv.FormatUint(s.version, 10)
	if s.namespaces[work.Namespace] == nil {
		s.namespaces[work.Namespace] = &clusterWorks{works: map[object.Key]*workv1alpha1.Work{}, names: map[string]nameEntry{}, metrics: newClusterMetrics(ClusterOf(work))}
	}
	cluster := s.namespaces[work.Namespace]
	cluster.works[key] = work
	change := Change{Version: s.version, Before: before, After: work, Reporter: by}
	if !change.isReport() {
		cluster.names[work.Name] = nameEntry{key, s.version}
	}
	cluster.metrics.replace(key, before, work, s.IsOpen())
	s.broadcast(change)
}

func (s *Store) remove(key object.Key, work *workv1alpha1.Work) {
	s.version++
	cluster := s.namespaces[work.Namespace]
	delete(cluster.works, key)
	delete(cluster.names, work.Name)
	cluster.metrics.replace(key, work, nil, false)
	if len(cluster.works) == 0 {
		cluster.metrics.close()
		delete(s.namespaces, work.Namespace)
	}
	s.broadcast(Change{Version: s.version, Before: work})
}

// registry holds listeners by execution namespace.
type registry[T comparable] map[string][]T

func (r registry[T]) add(namespace string, listener T) {
	r[namespace] = append(r[namespace], listener)
}

// remove leaves the old slice as it is, since somebody may be ranging over it.
func (r registry[T]) remove(namespace string, listener T) {
	r[namespace] = slices.DeleteFunc(slices.Clone(r[namespace]), func(other T) bool { return other == listener })
	if len(r[namespace]) == 0 {
		delete(r, namespace)
	}
}
