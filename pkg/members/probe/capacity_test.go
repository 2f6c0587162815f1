package probe

import (
	"fmt"
	"runtime"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/capacity"
)

func replicaOf(deployment string, i int) *corev1.Pod {
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: "ns", Name: fmt.Sprintf("%s-abc-%d", deployment, i), Labels: map[string]string{"pod-template-hash": "abc"},
			OwnerReferences: []metav1.OwnerReference{{APIVersion: "apps/v1", Kind: "ReplicaSet", Name: deployment + "-abc", Controller: new(true)}},
		},
		Spec: corev1.PodSpec{NodeName: "a", Containers: containers("cpu", "1", "memory", "1Gi")},
	}
}

func TestCapacityFollowsNodesAndPods(t *testing.T) {
	tracker := capacity.NewLedger().Cluster("m")
	nodes, pods := trackNodes(tracker), trackPods(tracker)
	tracker.MarkSynced()
	web := capacity.Workload{Key: object.Key{Group: "apps", Kind: "Deployment", Namespace: "ns", Name: "web"}}
	expect := func(when string, own, others int64) {
		t.Helper()
		gotOwn, _ := tracker.AvailableReplicas(web)
		if gotOthers, _ := tracker.AvailableReplicas(capacity.Workload{Key: object.Key{Kind: "Pod"}}); gotOwn != own || gotOthers != others {
			t.Errorf("%s: capacity for %d of its own and %d others, want %d and %d", when, gotOwn, gotOthers, own, others)
		}
	}
	ready, pod := testNode("a", "True", "4", "16Gi", "10"), replicaOf("web", 1)
	nodes.OnAdd(ready, false)
	nodes.OnAdd(testNode("b", "Unknown", "4", "16Gi", "10"), false)
	pods.OnAdd(testPod(""), false)
	pods.OnAdd(podOf(pod), false)
	pods.OnUpdate(podOf(pod), podOf(pod))
	expect("running", 10, 9)
	pod.DeletionTimestamp = new(metav1.Now())
	pods.OnDelete(podOf(pod))
	expect("deleted in a state that was never seen", 10, 10)
	pods.OnAdd(podOf(pod), false)
	expect("terminating", 9, 9)
	cordoned := *ready
	cordoned.cordoned = true
	nodes.OnUpdate(ready, &cordoned)
	expect("cordoned", 0, 0)
}

func TestMemoryDoesNotGrowWithTheSizeOfPods(t *testing.T) {
	const count = 2000
	heap := func() int64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	perPod := func(padding int) int64 {
		before, handler := heap(), trackPods(capacity.NewLedger().Cluster("m"))
		for i := range count {
			pod := replicaOf(fmt.Sprint("web", i/10), i)
			pod.Annotations = map[string]string{"note": strings.Repeat("x", padding)}
			pod.Spec.Containers[0].Env = []corev1.EnvVar{{Name: "BULK", Value: strings.Repeat("y", padding)}}
			reduced, _ := reduce(pod)
			handler.OnAdd(reduced, false)
		}
		defer runtime.KeepAlive(handler)
		return (heap() - before) / count
	}
	small, large := perPod(0), perPod(50_000)
	t.Logf("bytes kept for each pod: %d for a small one, %d for one of 100 kB", small, large)
	if large > small+100 || small > 1024 {
		t.Error("too much is kept")
	}
}
