package probe

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	resourcehelper "k8s.io/component-helpers/resource"

	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/apis/object"
)

// node is what the hub remembers of a member's Node.
type node struct {
	metav1.ObjectMeta
	ready       bool
	allocatable amounts
	cordoned    bool
	taints      []corev1.Taint
}

// pod is what the hub remembers of a member's unfinished Pod.
type pod struct {
	metav1.ObjectMeta
	node     string
	requests amounts
	// workload is the zero Key for a pod that is terminating, and so no longer one of its workload's replicas.
	workload object.Key
}

// amounts is a ResourceList in a fraction of a map's memory.
type amounts []amount

type amount struct {
	name     corev1.ResourceName
	quantity resource.Quantity
}

func amountsOf(list corev1.ResourceList) amounts {
	all := make(amounts, 0, len(list))
	for name, quantity := range list {
		all = append(all, amount{name, quantity})
	}
	return all
}

func (all amounts) addTo(total corev1.ResourceList) {
	for _, a := range all {
		sum := total[a.name]
		sum.Add(a.quantity)
		total[a.name] = sum
	}
}

func nodeOf(n *corev1.Node) *node {
	return &node{
		ObjectMeta: metav1.ObjectMeta{Name: n.Name, ResourceVersion: n.ResourceVersion, Labels: n.Labels},
		cordoned:   n.Spec.Unschedulable, taints: n.Spec.Taints,
		ready: slices.ContainsFunc(n.Status.Conditions, func(c corev1.NodeCondition) bool {
			return c.Type == corev1.NodeReady && c.Status == corev1.ConditionTrue
		}),
		allocatable: amountsOf(n.Status.Allocatable),
	}
}

// podOf counts what the member's scheduler does: init containers, sidecars, overhead, and one of a node's pod slots.
func podOf(p *corev1.Pod) *pod {
	requests := resourcehelper.PodRequests(p, resourcehelper.PodResourcesOptions{UseStatusResources: true})
	requests[corev1.ResourcePods] = *resource.NewQuantity(1, resource.DecimalSI)
	return &pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: p.Namespace, Name: p.Name, ResourceVersion: p.ResourceVersion},
		node:       p.Spec.NodeName,
		requests:   amountsOf(requests),
		workload:   workloadOf(p),
	}
}

// Summary totals a member's nodes and pods.
type Summary struct {
	Nodes     clusterv1alpha1.NodeSummary
	Resources clusterv1alpha1.ResourceSummary
}

func summarize(nodes []*node, pods []*pod, models []clusterv1alpha1.ResourceModel) *Summary {
	summary := &Summary{Resources: clusterv1alpha1.ResourceSummary{
		Allocatable: corev1.ResourceList{}, Allocated: corev1.ResourceList{}, Allocating: corev1.ResourceList{},
	}}
	resources := &summary.Resources
	used := make(map[string]corev1.ResourceList, len(nodes))
	for _, p := range pods {
		if p.node == "" {
			p.requests.addTo(resources.Allocating)
			continue
		}
		p.requests.addTo(resources.Allocated)
		if used[p.node] == nil {
			used[p.node] = corev1.ResourceList{}
		}
		p.requests.addTo(used[p.node])
	}

	models = slices.SortedFunc(slices.Values(models), func(a, b clusterv1alpha1.ResourceModel) int { return cmp.Compare(a.Grade, b.Grade) })
	for _, model := range models {
		resources.AllocatableModelings = append(resources.AllocatableModelings, clusterv1alpha1.AllocatableModeling{Grade: model.Grade})
	}
	for _, n := range nodes {
		summary.Nodes.TotalNum++
		if n.ready {
			summary.Nodes.ReadyNum++
		}
		n.allocatable.addTo(resources.Allocatable)
		if i, ok := grade(free(n, used[n.Name]), models); ok {
			resources.AllocatableModelings[i].Count++
		}
	}
	return summary
}

func free(n *node, used corev1.ResourceList) corev1.ResourceList {
	left := corev1.ResourceList{}
	for _, a := range n.allocatable {
		quantity := a.quantity.DeepCopy()
		quantity.Sub(used[a.name])
		if quantity.Sign() > 0 {
			left[a.name] = quantity
		}
	}
	return left
}

// grade returns the index of the highest of the sorted models whose lower bounds are all free. A node that can take
// no more pods has no grade.
func grade(free corev1.ResourceList, models []clusterv1alpha1.ResourceModel) (int, bool) {
	if free.Pods().IsZero() {
		return 0, false
	}
	short := func(r clusterv1alpha1.ResourceModelRange) bool { return r.Min.Cmp(free[r.Name]) > 0 }
	for i, model := range slices.Backward(models) {
		if !slices.ContainsFunc(model.Ranges, short) {
			return i, true
		}
	}
	return 0, false
}
