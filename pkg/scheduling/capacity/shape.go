package capacity

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	schedulinghelper "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
	"k8s.io/klog/v2"
	"k8s.io/utils/ptr"

	workv1alpha2 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha2"
)

// amounts are in the scheduler's units: thousandths of a CPU, and whole ones of everything else.
type amounts map[corev1.ResourceName]int64

// largest caps each quantity, so that sums cannot overflow.
const largest = 1 << 52

func amountOf(name corev1.ResourceName, quantity resource.Quantity) int64 {
	switch {
	case quantity.Sign() <= 0:
		return 0
	case quantity.AsApproximateFloat64() > largest:
		return largest
	case name == corev1.ResourceCPU:
		return min(quantity.MilliValue(), largest)
	}
	return quantity.Value()
}

func amountsOf(list corev1.ResourceList) amounts {
	all := make(amounts, len(list))
	for name, quantity := range list {
		if amount := amountOf(name, quantity); amount > 0 {
			all[name] = amount
		}
	}
	return all
}

func (a amounts) add(other amounts, times int64) {
	for name, amount := range other {
		a[name] += amount * times
	}
}

// freeNode is a node with its unallocated resources.
type freeNode struct {
	node *corev1.Node
	left amounts
}

// batch is a number of pods with the same requirements.
type batch struct {
	needs *workv1alpha2.PodRequirements
	count int64
	shape *shape
}

func countOf(batches []batch) int64 {
	var sum int64
	for _, b := range batches {
		sum += b.count
	}
	return sum
}

// compiled computes the shape on first use, so that placements which ignore capacity never pay for it.
func (b *batch) compiled() batch {
	if b.shape == nil {
		b.shape = shapeOf(ptr.Deref(b.needs, workv1alpha2.PodRequirements{}))
	}
	return *b
}

// shape is a pod's requirements, ready to be tried on nodes.
type shape struct {
	// id is the same for shapes that fit the same nodes equally often.
	id            string
	requests      amounts
	affinity      nodeaffinity.RequiredNodeAffinity
	tolerations   []corev1.Toleration
	priorityClass string
}

func shapeOf(needs workv1alpha2.PodRequirements) *shape {
	claim := ptr.Deref(needs.NodeClaim, workv1alpha2.NodeClaim{})
	s := &shape{requests: amountsOf(needs.ResourceRequest), tolerations: claim.Tolerations, priorityClass: needs.PriorityClassName}
	s.requests[corev1.ResourcePods] = 1
	s.affinity = nodeaffinity.NewRequiredNodeAffinity(claim.NodeSelector,
		&corev1.Affinity{NodeAffinity: &corev1.NodeAffinity{RequiredDuringSchedulingIgnoredDuringExecution: claim.HardNodeAffinity}})
	s.id = fmt.Sprintf("%v %q %v %v", s.requests, claim.NodeSelector, claim.HardNodeAffinity, claim.Tolerations)
	return s
}

// fitsOn returns how many such pods the node can take. An affinity that cannot be read matches no node.
func (s *shape) fitsOn(v freeNode) int64 {
	pods := int64(math.MaxInt32)
	for name, request := range s.requests {
		if pods = min(pods, v.left[name]/request); pods <= 0 {
			return 0
		}
	}
	repels := func(taint *corev1.Taint) bool { return taint.Effect != corev1.TaintEffectPreferNoSchedule }
	if _, repelled := schedulinghelper.FindMatchingUntoleratedTaint(klog.Logger{}, v.node.Spec.Taints, s.tolerations, repels, false); repelled {
		return 0
	}
	if matches, _ := s.affinity.Match(v.node); !matches {
		return 0
	}
	return pods
}

func (s *shape) fits(nodes []freeNode) int64 {
	var pods int64
	for _, v := range nodes {
		pods += s.fitsOn(v)
	}
	return pods
}

// occupy puts pods on the nodes, and returns how many did not fit. Like a member's scheduler it spreads them over the
// nodes; packing them tightly would predict large gaps that will not be there.
func (s *shape) occupy(nodes []freeNode, pods int64) int64 {
	type opening struct {
		freeNode
		fits int64
	}
	var open []opening
	for _, v := range nodes {
		if fits := s.fitsOn(v); fits > 0 {
			open = append(open, opening{v, fits})
		}
	}
	slices.SortFunc(open, func(a, b opening) int {
		return cmp.Or(cmp.Compare(a.fits, b.fits), cmp.Compare(a.node.Name, b.node.Name))
	})
	for i, o := range open {
		share := min(o.fits, pods/int64(len(open)-i))
		o.left.add(s.requests, -share)
		pods -= share
	}
	return pods
}
