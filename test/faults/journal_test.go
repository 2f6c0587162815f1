package faults

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	clientv3 "go.etcd.io/etcd/client/v3"
	coordinationv1 "k8s.io/api/coordination/v1"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-federation/flotilla/internal/leader"
	"github.com/flotilla-federation/flotilla/test/faults/check"
	"github.com/flotilla-federation/flotilla/test/harness"
)

const leaseKey = "/registry/leases/" + leader.LeaseNamespace + "/" + leader.LeaseName

var (
	templateKeys = []string{"/registry/configmaps/" + string(ns) + "/", "/registry/deployments/" + string(ns) + "/", "/registry/clusterroles/role"}
	bindingKeys  = []string{"/registry/work.karmada.io/resourcebindings/", "/registry/work.karmada.io/clusterresourcebindings/"}
	decoder      = serializer.NewCodecFactory(harness.Scheme).UniversalDeserializer()
)

// journal follows the hub's etcd itself. A watch through a hub would have a gap at each restart.
type journal struct {
	etcd *clientv3.Client

	mu       sync.Mutex
	revision int64
	history  []check.Revision
	// uids has the UID of the template under each key.
	uids map[string]string
	// holders are the processes that have held the hub's lease, in order.
	holders []string
}

// background runs a function until the running spec ends.
func background(run func(context.Context)) {
	running, cancel := context.WithCancel(ctx)
	done := make(chan struct{})
	go func() {
		defer close(done)
		defer GinkgoRecover()
		run(running)
	}()
	DeferCleanup(func() {
		cancel()
		<-done
	})
}

func startJournal(etcd *clientv3.Client) *journal {
	j := &journal{etcd: etcd, uids: map[string]string{}}
	background(func(ctx context.Context) {
		// The client resumes by itself, on any member, with no gap.
		for batch := range etcd.Watch(ctx, "/registry/", clientv3.WithPrefix(), clientv3.WithRev(j.now(ctx))) {
			if ctx.Err() == nil {
				Expect(batch.Err()).NotTo(HaveOccurred())
			}
			for _, event := range batch.Events {
				j.record(event)
			}
		}
	})
	return j
}

// now returns a revision that is no earlier than any stored so far. It waits for etcd to have a quorum.
func (j *journal) now(ctx context.Context) int64 {
	for ; ctx.Err() == nil; time.Sleep(20 * time.Millisecond) {
		limited, cancel := context.WithTimeout(ctx, time.Second)
		response, err := j.etcd.Get(limited, leaseKey, clientv3.WithCountOnly())
		cancel()
		if err == nil {
			return response.Header.Revision
		}
	}
	return 0
}

func (j *journal) record(event *clientv3.Event) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.revision = event.Kv.ModRevision
	key, deleted := string(event.Kv.Key), event.Type == clientv3.EventTypeDelete
	under := func(prefix string) bool { return strings.HasPrefix(key, prefix) }
	stored := func() client.Object {
		obj, _, err := decoder.Decode(event.Kv.Value, nil, nil)
		Expect(err).NotTo(HaveOccurred(), key)
		return obj.(client.Object)
	}
	revision := check.Revision{Number: j.revision}
	switch template := slices.ContainsFunc(templateKeys, under); {
	case template && deleted:
		revision.Template = j.uids[key]
	case template:
		obj := stored()
		revision.Template, revision.Serial = string(obj.GetUID()), serialOf(obj)
		j.uids[key] = revision.Template
	case deleted:
		// A binding that goes while its template stays is no reason for a copy to go.
		return
	case slices.ContainsFunc(bindingKeys, under):
		_, b := describeBinding(stored())
		revision.Template, revision.Binding, revision.Clusters = b.Template, true, b.Wanted()
	case key == leaseKey:
		j.holders = slices.Compact(append(j.holders, ptr.Deref(stored().(*coordinationv1.Lease).Spec.HolderIdentity, "")))
		return
	default:
		return
	}
	j.history = append(j.history, revision)
}

// leader returns the address of the hub that held the lease last.
func (j *journal) leader() string {
	j.mu.Lock()
	defer j.mu.Unlock()
	if len(j.holders) == 0 {
		return ""
	}
	address, _, _ := strings.Cut(j.holders[len(j.holders)-1], "_")
	return address
}

// read returns the history and the number of changes of leader, and whether they reach a revision.
func (j *journal) read(until int64) (history []check.Revision, handovers int, complete bool) {
	j.mu.Lock()
	defer j.mu.Unlock()
	return slices.Clone(j.history), len(j.holders) - 1, j.revision >= until
}
