package capacity

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func relay(t *testing.T, from, to *Cluster) []byte {
	t.Helper()
	encoded, err := from.Inventory()
	if err == nil {
		err = to.SetInventory(encoded)
	}
	if err != nil {
		t.Fatal(err)
	}
	return encoded
}

func TestARelayedInventoryGivesTheSameCapacity(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	watched, hub := NewLedger().Cluster("m"), NewLedger().Cluster("m")
	agent, changed := NewRelay()
	if encoded, err := agent.Inventory(); encoded != nil || err != nil {
		t.Fatalf("an unsynced cluster gives %s, %v", encoded, err)
	}
	workloads := []Workload{deployment("a", "cpu=1"), deployment("b", "cpu=300m memory=1Gi"), deployment("c", "")}
	var pods []*Pod
	for step := range 500 {
		name, size := fmt.Sprint("n", random.IntN(5)), random.IntN(12)
		var edit func(*Cluster)
		switch choice := random.IntN(10); {
		case step == 0:
			edit = (*Cluster).MarkSynced
		case choice < 2:
			n := Node{Name: name, Allocatable: resources(fmt.Sprintf("cpu=%d memory=16Gi pods=20", size))}
			if size%4 == 0 {
				n.Taints = []corev1.Taint{{Key: "a", Effect: corev1.TaintEffectNoSchedule}}
			}
			edit = func(c *Cluster) { c.SetNode(n) }
		case choice == 2:
			edit = func(c *Cluster) { c.RemoveNode(name) }
		case choice == 3 && size < 6:
			edit = func(c *Cluster) { c.RemoveQuota("ns", "q") }
		case choice == 3:
			q := &corev1.ResourceQuota{ObjectMeta: metav1.ObjectMeta{Namespace: "ns", Name: "q"}}
			q.Spec.Hard, q.Status.Used = resources(fmt.Sprint("requests.cpu=", size)), resources("requests.cpu=6")
			edit = func(c *Cluster) { c.SetQuota(q) }
		case choice < 7 && len(pods) > 0:
			pod := pods[0]
			pods, edit = pods[1:], func(c *Cluster) { c.ReplacePod(pod, nil) }
		default:
			pod := &Pod{Node: name, Workload: workloads[size%3].Key, Requests: resources("cpu=500m pods=1")}
			pods, edit = append(pods, pod), func(c *Cluster) { c.ReplacePod(nil, pod) }
		}
		edit(watched)
		edit(agent)
		select {
		case <-changed:
		default:
			t.Fatalf("step %d was not signalled", step)
		}
		if first, second := relay(t, agent, hub), relay(t, agent, hub); string(first) != string(second) || hub.Digest() != DigestOf(first) {
			t.Fatalf("step %d: the same capacity gave %s and then %s", step, first, second)
		}
		for _, w := range workloads {
			want, _ := watched.AvailableReplicas(w)
			if got, known := hub.AvailableReplicas(w); got != want || !known {
				t.Fatalf("step %d: capacity for %d of %s (known: %v), want %d", step, got, w.Key, known, want)
			}
		}
	}
	if hub.Reset(); hub.Digest() != "" {
		t.Error("a forgotten inventory still has a digest")
	}
}

func TestPodsThatCameAndWentEndTheirReservation(t *testing.T) {
	b, job, other := newBench(t), deployment("job", "cpu=1"), deployment("other", "cpu=1")
	agent, _ := NewRelay()
	agent.SetNode(Node{Name: "a", Allocatable: resources("cpu=4 pods=10")})
	agent.MarkSynced()
	relay(t, agent, b.m)
	b.Commit(job, on(1))
	relay(t, agent, b.m)
	b.expect("reserved", other, 3)

	pod := &Pod{Node: "a", Workload: job.Key, Requests: resources("cpu=1 pods=1")}
	agent.ReplacePod(nil, pod)
	agent.ReplacePod(pod, nil)
	relay(t, agent, b.m)
	b.expect("over", other, 4)

	b.Commit(job, on(3))
	for range 3 {
		b.clock = b.clock.Add(reservationTTL / 2)
		relay(t, agent, b.m)
	}
	b.expect("expired in spite of new inventories", other, 4)
}

func TestABadInventoryChangesNothing(t *testing.T) {
	b := newBench(t)
	for encoded, want := range map[string]string{
		`[`:             "cannot be read",
		`{"nodes": {}}`: "must have nodes and quotas",
		`{"quotas": {}, "nodes": {"a": {"allocatable": {"cpu": "1e-999999999"}}}}`:       "cannot be read",
		`{"quotas": {}, "nodes": {"a": {"used": {"cpu": 9223372036854775807}}}}`:         `node "a"`,
		`{"nodes": {}, "quotas": {"ns": {"q": {"left": {"cpu": -1}}}}}`:                  `quota "ns/q"`,
		`{"nodes": {}, "quotas": {}, "workloads": [{"name": "w", "pods": -1}]}`:          `workload "/w"`,
		`{"nodes": {}, "quotas": {}, "workloads": [` + strings.Repeat("{},", maxObjects): "at most",
	} {
		if err := b.m.SetInventory([]byte(encoded)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.80s: got %v, want %q", encoded, err, want)
		}
	}
	b.expect("after rejections", deployment("web", "cpu=1"), 8)
	if err := b.m.SetInventory([]byte(`{"nodes": {"a": {}}, "quotas": {"ns": null}}`)); err != nil {
		t.Fatal(err)
	}
	b.expect("with an empty node", deployment("web", "cpu=1"), 0)
}

func TestTheLargestClusterFitsAnInventory(t *testing.T) {
	agent, _ := NewRelay()
	labels := map[string]string{}
	for i := range 40 {
		labels[fmt.Sprint("node.example.com/some-label-", i)] = "a-value-of-a-usual-length"
	}
	for i := range 5000 {
		agent.SetNode(Node{Name: fmt.Sprint("node-", i), Labels: labels, Allocatable: resources("cpu=64 memory=256Gi pods=110")})
	}
	requests := resources("cpu=1 memory=1Gi pods=1")
	for i := range 50000 {
		agent.ReplacePod(nil, &Pod{Node: fmt.Sprint("node-", i%5000), Requests: requests, Workload: deployment(fmt.Sprint("some-workload-", i), "").Key})
	}
	agent.MarkSynced()
	t.Logf("%d bytes", len(relay(t, agent, NewLedger().Cluster("m"))))
}
