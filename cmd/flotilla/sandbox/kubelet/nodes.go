package kubelet

import (
	"context"
	"fmt"
	"runtime"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// hostIP is every node's address.
const hostIP = "127.0.0.1"

// RegisterNodes creates the nodes that are missing, and opens their endpoint until ctx ends.
// They send no heartbeats, so the cluster must not run the node lifecycle controller.
func (k *Kubelet) RegisterNodes(ctx context.Context, cluster string, count int) error {
	version, err := k.client.Discovery().ServerVersion()
	if err != nil {
		return err
	}
	port, err := listen(ctx)
	if err != nil {
		return err
	}
	for i := 1; i <= count; i++ {
		node := newNode(fmt.Sprintf("%s-node%d", cluster, i), version.GitVersion, metav1.Now())
		if _, err := k.client.CoreV1().Nodes().Create(ctx, node, metav1.CreateOptions{}); err != nil && !apierrors.IsAlreadyExists(err) {
			return fmt.Errorf("cannot register node %s: %w", node.Name, err)
		}
	}
	return k.publishEndpoint(ctx, port)
}

// publishEndpoint tells the API server where to reach the nodes. That changes with each start.
func (k *Kubelet) publishEndpoint(ctx context.Context, port int32) error {
	nodes, err := k.client.CoreV1().Nodes().List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	patch := fmt.Appendf(nil, `{"status":{"addresses":[{"type":%q,"address":%q}],"daemonEndpoints":{"kubeletEndpoint":{"Port":%d}}}}`,
		corev1.NodeInternalIP, hostIP, port)
	for _, node := range nodes.Items {
		if _, err := k.client.CoreV1().Nodes().Patch(ctx, node.Name, types.MergePatchType, patch, metav1.PatchOptions{}, "status"); err != nil {
			return fmt.Errorf("cannot give node %s its address: %w", node.Name, err)
		}
	}
	return nil
}

func newNode(name, version string, now metav1.Time) *corev1.Node {
	capacity := corev1.ResourceList{
		corev1.ResourceCPU:              resource.MustParse("64"),
		corev1.ResourceMemory:           resource.MustParse("256Gi"),
		corev1.ResourceEphemeralStorage: resource.MustParse("1Ti"),
		corev1.ResourcePods:             resource.MustParse("1000"),
	}
	return &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{
			Name:   name,
			Labels: map[string]string{corev1.LabelHostname: name, corev1.LabelOSStable: "linux", corev1.LabelArchStable: runtime.GOARCH},
		},
		Status: corev1.NodeStatus{
			Capacity:    capacity,
			Allocatable: capacity,
			Conditions: []corev1.NodeCondition{{
				Type: corev1.NodeReady, Status: corev1.ConditionTrue, LastHeartbeatTime: now, LastTransitionTime: now,
				Reason: "KubeletReady", Message: "This node is simulated and runs no containers",
			}},
			NodeInfo: corev1.NodeSystemInfo{KubeletVersion: version, OperatingSystem: "linux", Architecture: runtime.GOARCH},
		},
	}
}
