package faults

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	clientv3 "go.etcd.io/etcd/client/v3"
	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
	flotillav1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/flotilla/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/kube/leader"
	"github.com/flotilla-federation/flotilla/test/faults/check"
	"github.com/flotilla-federation/flotilla/test/harness"
)

// These are keys in the hub's etcd, or their beginnings, after /registry/.
const (
	leaseKey       = "leases/" + leader.LeaseNamespace + "/" + leader.LeaseName
	clusterKeys    = "cluster.karmada.io/clusters/"
	withdrawalKeys = "flotilla.dev/withdrawals/"
)

var (
	templateKeys = []string{
		"configmaps/", "deployments/", "statefulsets/", "persistentvolumeclaims/", "jobs/", string(ns) + ".example.com/widgets/",
		"clusterroles/", "namespaces/", "apiextensions.k8s.io/customresourcedefinitions/",
	}
	bindingKeys = []string{"work.karmada.io/resourcebindings/", "work.karmada.io/clusterresourcebindings/"}
	decoder     = serializer.NewCodecFactory(harness.Scheme).UniversalDeserializer()
)

// journal follows the hub's etcd itself. A watch through a hub would have a gap at each restart.
type journal struct {
	etcd *clientv3.Client

	mu       sync.Mutex
	revision int64
	history  []check.Revision
	// templates has the last revision of the template under each key, and leaving the clusters that a binding is leaving.
	templates map[string]check.Revision
	leaving   map[string]int
	evictions int
	// holders are the processes that have held the hub's lease, in order.
	holders []string
	// givenUp has the clusters that have been drained and unready at once.
	givenUp map[string]bool
	// log has a line for each change, for whoever looks into a failure.
	log strings.Builder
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
	j := &journal{etcd: etcd, templates: map[string]check.Revision{}, leaving: map[string]int{}, givenUp: map[string]bool{}}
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
		response, err := j.etcd.Get(limited, "/registry/"+leaseKey, clientv3.WithCountOnly())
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
	key, deleted := strings.TrimPrefix(string(event.Kv.Key), "/registry/"), event.Type == clientv3.EventTypeDelete
	under := func(prefix string) bool { return strings.HasPrefix(key, prefix) }
	stored := func() client.Object {
		obj, _, err := decoder.Decode(event.Kv.Value, nil, nil)
		Expect(err).NotTo(HaveOccurred(), key)
		return obj.(client.Object)
	}
	note := func(what any) {
		fmt.Fprintf(&j.log, "%s %d %s %+v\n", time.Now().Format("15:04:05.000"), j.revision, key, what)
	}
	add := func(revision check.Revision) {
		revision.Number = j.revision
		j.history = append(j.history, revision)
	}
	switch last, known := j.templates[key]; {
	case deleted && known:
		add(check.Revision{Object: last.Object, Template: last.Template})
		note("deleted")
	case deleted && under(clusterKeys):
		add(check.Revision{Unjoined: strings.TrimPrefix(key, clusterKeys)})
		note("deleted")
	case deleted:
		// A binding that goes while its template stays is no reason for a copy to go.
		if under(withdrawalKeys) || slices.ContainsFunc(bindingKeys, under) {
			note("deleted")
		}
	case slices.ContainsFunc(templateKeys, under):
		if obj := metadataOf(event.Kv.Value); obj.Labels[policyLabel] != "" {
			if now := (check.Revision{Object: obj.Name, Template: string(obj.UID), Serial: serialOf(obj)}); now.Template != last.Template || now.Serial != last.Serial {
				j.templates[key] = now
				add(now)
				note(fmt.Sprint(now.Template, " at ", now.Serial, " for ", obj.Labels[policyLabel]))
			}
		}
	case slices.ContainsFunc(bindingKeys, under):
		name, b := describeBinding(stored())
		j.evictions, j.leaving[key] = j.evictions+max(0, len(b.Leaving)-j.leaving[key]), len(b.Leaving)
		add(check.Revision{Object: name, Template: b.Template, Binding: true, Clusters: b.Wanted()})
		note(b)
	case under(clusterKeys):
		cluster := stored().(*clusterv1alpha1.Cluster)
		if cluster.DeletionTimestamp != nil {
			add(check.Revision{Unjoined: cluster.Name})
		}
		if !cluster.IsReady() && slices.ContainsFunc(cluster.Spec.Taints, isDrain) {
			j.givenUp[cluster.Name] = true
		}
		note(fmt.Sprint(cluster.UID, " deleted at ", cluster.DeletionTimestamp, " with ", cluster.Spec.Taints))
	case under(withdrawalKeys):
		note(stored().(*flotillav1alpha1.Withdrawal).Spec.Entries)
	case key == leaseKey:
		j.holders = slices.Compact(append(j.holders, ptr.Deref(stored().(*coordinationv1.Lease).Spec.HolderIdentity, "")))
	}
}

// metadataOf reads a stored object of any kind and version.
func metadataOf(value []byte) *metav1.PartialObjectMetadata {
	obj := &metav1.PartialObjectMetadata{}
	if wrapped, isProtobuf := bytes.CutPrefix(value, []byte("k8s\x00")); isProtobuf {
		var envelope runtime.Unknown
		Expect(envelope.Unmarshal(wrapped)).To(Succeed())
		Expect(obj.Unmarshal(envelope.Raw)).To(Succeed())
	} else {
		Expect(json.Unmarshal(value, obj)).To(Succeed())
	}
	return obj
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

// read returns the history, and whether it reaches a revision.
func (j *journal) read(until int64) (history []check.Revision, complete bool) {
	j.mu.Lock()
	defer j.mu.Unlock()
	return slices.Clone(j.history), j.revision >= until
}

// counts returns how often the leader has changed, and how often a copy has had to wait for its replacement.
func (j *journal) counts() (handovers, evictions int) {
	j.mu.Lock()
	defer j.mu.Unlock()
	return len(j.holders) - 1, j.evictions
}

// takeGivenUp returns the clusters that have been given up since it was last called.
func (j *journal) takeGivenUp() (clusters map[string]bool) {
	j.mu.Lock()
	defer j.mu.Unlock()
	clusters, j.givenUp = j.givenUp, map[string]bool{}
	return clusters
}

func (j *journal) changes() string {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.log.String()
}
