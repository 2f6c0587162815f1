package probe

import (
	"math/rand/v2"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
)

func resources(pairs ...string) corev1.ResourceList {
	list := corev1.ResourceList{}
	for i := 0; i < len(pairs); i += 2 {
		list[corev1.ResourceName(pairs[i])] = resource.MustParse(pairs[i+1])
	}
	return list
}

func testNode(name string, ready corev1.ConditionStatus, cpu, memory, pods string) *node {
	n := &corev1.Node{}
	n.Name = name
	n.Status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeReady, Status: ready}}
	n.Status.Allocatable = resources("cpu", cpu, "memory", memory, "pods", pods)
	return nodeOf(n)
}

func containers(requests ...string) []corev1.Container {
	return []corev1.Container{{Resources: corev1.ResourceRequirements{Requests: resources(requests...)}}}
}

func testPod(node string, requests ...string) *pod {
	return podOf(&corev1.Pod{Spec: corev1.PodSpec{NodeName: node, Containers: containers(requests...)}})
}

func model(grade int32, cpu, memory string) clusterv1alpha1.ResourceModel {
	return clusterv1alpha1.ResourceModel{Grade: grade, Ranges: []clusterv1alpha1.ResourceModelRange{
		{Name: "cpu", Min: resource.MustParse(cpu)}, {Name: "memory", Min: resource.MustParse(memory)},
	}}
}

func TestASummaryTotalsNodesAndPods(t *testing.T) {
	models := []clusterv1alpha1.ResourceModel{model(2, "2", "16Gi"), model(0, "0", "0"), model(1, "1", "4Gi")}
	counts := func(c0, c1, c2 int32) []clusterv1alpha1.AllocatableModeling {
		return []clusterv1alpha1.AllocatableModeling{{Grade: 0, Count: c0}, {Grade: 1, Count: c1}, {Grade: 2, Count: c2}}
	}
	for name, tc := range map[string]struct {
		nodes []*node
		pods  []*pod
		want  Summary
	}{
		"no nodes": {
			pods: []*pod{testPod("", "cpu", "1")},
			want: Summary{Resources: clusterv1alpha1.ResourceSummary{Allocating: resources("cpu", "1", "pods", "1"), AllocatableModelings: counts(0, 0, 0)}},
		},
		"the scarcest free resource decides the grade": {
			nodes: []*node{testNode("a", "True", "4", "16Gi", "10"), testNode("b", "True", "4", "16Gi", "10"), testNode("c", "Unknown", "64", "1Gi", "10")},
			pods:  []*pod{testPod("a", "cpu", "2"), testPod("b", "cpu", "2"), testPod("b", "cpu", "500m", "example.com/gpu", "1")},
			want: Summary{
				Nodes: clusterv1alpha1.NodeSummary{TotalNum: 3, ReadyNum: 2},
				Resources: clusterv1alpha1.ResourceSummary{
					Allocatable:          resources("cpu", "72", "memory", "33Gi", "pods", "30"),
					Allocated:            resources("cpu", "4500m", "example.com/gpu", "1", "pods", "3"),
					AllocatableModelings: counts(1, 1, 1),
				},
			},
		},
		"a node without a free slot has no grade, and an overcommitted one the lowest": {
			nodes: []*node{testNode("a", "True", "4", "16Gi", "1"), testNode("b", "True", "1", "16Gi", "5")},
			pods:  []*pod{testPod("a"), testPod("b", "cpu", "3")},
			want: Summary{
				Nodes: clusterv1alpha1.NodeSummary{TotalNum: 2, ReadyNum: 2},
				Resources: clusterv1alpha1.ResourceSummary{
					Allocatable:          resources("cpu", "5", "memory", "32Gi", "pods", "6"),
					Allocated:            resources("cpu", "3", "pods", "2"),
					AllocatableModelings: counts(1, 0, 0),
				},
			},
		},
		"init containers and overhead count": {
			pods: []*pod{podOf(&corev1.Pod{Spec: corev1.PodSpec{
				InitContainers: containers("cpu", "2"), Containers: containers("cpu", "1", "memory", "1Gi"), Overhead: resources("cpu", "100m"),
			}})},
			want: Summary{Resources: clusterv1alpha1.ResourceSummary{
				Allocating: resources("cpu", "2100m", "memory", "1Gi", "pods", "1"), AllocatableModelings: counts(0, 0, 0),
			}},
		},
	} {
		t.Run(name, func(t *testing.T) {
			// Informers list in any order, and a summary must not use up what they hold.
			random := rand.New(rand.NewPCG(1, 2))
			for range 5 {
				random.Shuffle(len(tc.pods), func(i, j int) { tc.pods[i], tc.pods[j] = tc.pods[j], tc.pods[i] })
				if diff := cmp.Diff(&tc.want, summarize(tc.nodes, tc.pods, models), cmpopts.EquateEmpty()); diff != "" {
					t.Fatal(diff)
				}
			}
		})
	}
}
