package capacity

import (
	corev1 "k8s.io/api/core/v1"

	workv1alpha2 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha2"
)

// CountNodes returns how many nodes a pod with this claim, which may be nil, is allowed on. It is 0 until they are listed.
func (c *Cluster) CountNodes(claim *workv1alpha2.NodeClaim) (count int64) {
	pod, slot := shapeOf(workv1alpha2.PodRequirements{NodeClaim: claim}), amounts{corev1.ResourcePods: 1}
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, n := range c.nodes {
		count += pod.fitsOn(vacancy{node: n.Node, left: slot})
	}
	return count
}
