package workstore

import (
	"errors"
	"maps"
	"math/rand/v2"
	"strconv"
	"strings"
	"sync"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"

	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
)

// mirror follows a store as an informer does, and checks every change against what it has.
type mirror struct {
	t         *testing.T
	store     *Store
	namespace string
	works     map[string]*workv1alpha1.Work
	version   uint64
	watcher   *Watcher
}

func byName(works []*workv1alpha1.Work) map[string]*workv1alpha1.Work {
	named := map[string]*workv1alpha1.Work{}
	for _, work := range works {
		named[work.Namespace+"/"+work.Name] = work
	}
	return named
}

func (m *mirror) connect() {
	if m.watcher != nil {
		m.watcher.Stop()
	}
	for {
		var err error
		if m.watcher, err = m.store.Watch(m.namespace, m.version); err == nil {
			return
		}
		works, version := m.store.List(m.namespace)
		m.works, m.version = byName(works), version
	}
}

func (m *mirror) catchUp() {
	changes, version, err := m.watcher.Take()
	for err != nil {
		m.connect()
		changes, version, err = m.watcher.Take()
	}
	for _, change := range changes {
		if change.Version <= m.version || change.Version > version {
			m.t.Fatalf("version %d came after %d, in a batch up to %d", change.Version, m.version, version)
		}
		m.version = change.Version
		work := change.After
		if work == nil {
			work = change.Before
		}
		name := work.Namespace + "/" + work.Name
		if m.works[name] != change.Before {
			m.t.Fatalf("%s: a change was skipped before %d", name, change.Version)
		}
		if m.works[name] = change.After; change.After == nil {
			delete(m.works, name)
		}
	}
	m.version = version
}

func (m *mirror) verify() {
	m.catchUp()
	if works, _ := m.store.List(m.namespace); !maps.Equal(m.works, byName(works)) {
		m.t.Fatalf("the mirror of %q differs from the store at %d", m.namespace, m.version)
	}
}

func writeAtRandom(t *testing.T, s *Store, random *rand.Rand) {
	pick := func(from ...string) string { return from[random.IntN(len(from))] }
	key := object.Key{Kind: "ClusterRole", Name: pick("a:b", "a.b", "c", "d")}
	uid := types.UID(pick("u1", "u1", "u1", "u2"))
	if random.IntN(2) == 0 {
		report(t, s, pick("m1", "m2", "m3"), key, uid, pick("x", "y"))
		return
	}
	clusters := []string{"m3", "m1", "m2"}
	s.Publish(key, render(key, uid, pick("v1", "v2"), clusters[random.IntN(4):]...))
}

func TestAWatchNeverSkipsRepeatsOrGoesBack(t *testing.T) {
	for seed := range uint64(50) {
		t.Run(strconv.FormatUint(seed, 10), func(t *testing.T) {
			random := rand.New(rand.NewPCG(seed, 0))
			s := NewStore()
			s.history.limit = 4 + random.IntN(40)
			s.Begin(7)
			mirrors := []*mirror{{t: t, store: s}, {t: t, store: s, namespace: "karmada-es-m1"}}
			for _, m := range mirrors {
				m.connect()
			}
			for range 500 {
				switch m := mirrors[random.IntN(2)]; random.IntN(10) {
				case 0:
					m.connect()
				case 1, 2:
					m.verify()
				default:
					writeAtRandom(t, s, random)
				}
			}
		})
	}
}

func TestAWatchFollowsConcurrentWriters(t *testing.T) {
	s := NewStore()
	s.Begin(7)
	m := &mirror{t: t, store: s}
	m.connect()
	var writers sync.WaitGroup
	for seed := range uint64(4) {
		writers.Go(func() {
			random := rand.New(rand.NewPCG(seed, 0))
			for range 2000 {
				writeAtRandom(t, s, random)
			}
		})
	}
	done := make(chan struct{})
	go func() { writers.Wait(); close(done) }()
	for {
		select {
		case <-m.watcher.Ready():
			m.catchUp()
		case <-done:
			m.verify()
			return
		}
	}
}

func TestAWatchExpiresBeyondTheHistory(t *testing.T) {
	s := NewStore()
	s.history.limit = 3
	s.Begin(7)
	slow, quiet := watchFromNow(t, s, "karmada-es-m1"), watchFromNow(t, s, "karmada-es-m2")
	for i := range 4 {
		s.Publish(web, render(web, "u1", strconv.Itoa(i), "m1"))
	}
	const first = 7 << counterBits

	if _, _, err := slow.Take(); !errors.Is(err, ErrExpired) {
		t.Errorf("a watcher that fell behind: %v", err)
	}
	if changes, version, err := quiet.Take(); len(changes) != 0 || version != first+4 || err != nil {
		t.Errorf("a watcher of another cluster: %v, %d, %v", changes, version, err)
	}
	for after, want := range map[uint64]error{6 << counterBits: ErrExpired, first: ErrExpired, first + 1: nil, first + 4: nil, first + 5: ErrExpired} {
		if _, err := s.Watch("", after); !errors.Is(err, want) {
			t.Errorf("watching after %d: got %v, want %v", after, err, want)
		}
	}
}

func TestHistoryDoesNotPileUpLargeManifests(t *testing.T) {
	h, large := history{limit: historyLimit}, strings.Repeat("x", 1<<20)
	version := func(text string) *workv1alpha1.Work {
		work := &workv1alpha1.Work{}
		work.Spec.Workload.Manifests = []workv1alpha1.Manifest{{RawExtension: runtime.RawExtension{Object: &unstructured.Unstructured{Object: map[string]any{"data": text}}}}}
		return work
	}
	add := func(change Change) {
		change.bytes = h.retainedBytes(change)
		h.add(change)
	}
	shared := version(large)
	for range 1000 {
		add(Change{Before: shared})
	}
	if len(h.changes) != 1000 {
		t.Errorf("%d of 1000 changes that share one manifest are kept", len(h.changes))
	}
	for i := range 1000 {
		add(Change{Before: version(large[i:]), After: version(large[i+1:])})
	}
	if kept := len(h.changes); kept > 130 || kept < 120 {
		t.Errorf("%d edits of 1 MiB are kept, want about %d", kept, historyBytes>>20)
	}
}
