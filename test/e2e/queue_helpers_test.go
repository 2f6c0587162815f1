package e2e

import (
	"fmt"
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/types"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
	kueue "github.com/flotilla-federation/flotilla/pkg/apis/external/kueue/v1beta2"
	workv1alpha2 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha2"
	"github.com/flotilla-federation/flotilla/pkg/queueing/workload"
	"github.com/flotilla-federation/flotilla/test/harness"
)

const (
	gpu corev1.ResourceName = "nvidia.com/gpu"
	// gpuModelLabel is on GPU nodes. Its value is the running spec's namespace, like the names of its flavor and ClusterQueue.
	gpuModelLabel = "e2e.flotilla.dev/gpu-model"
	// teamQueue is the LocalQueue that createQueue makes.
	teamQueue = "team"
)

var gpuToleration = corev1.Toleration{Key: string(gpu), Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoSchedule}

// gpuFlavor builds the flavor of the nodes that installGPUs makes.
func gpuFlavor() *kueue.ResourceFlavor {
	flavor := harness.Flavor(string(ns), map[string]string{gpuModelLabel: string(ns)})
	flavor.Spec.Tolerations = []corev1.Toleration{gpuToleration}
	return flavor
}

// installGPUs gives a member's first, second... node that many GPUs, with the label and the taint that go with them,
// until the spec ends. It returns their sum.
func installGPUs(member *harness.Server, counts ...int64) (sum int64) {
	GinkgoHelper()
	for i, count := range counts {
		node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprintf("%s-node%d", member.Name, i+1)}}

		DeferCleanup(func() {
			Expect(setNodeCapacity(member, node, gpu, "null")).To(Succeed())
			edit(member, node, func(n *corev1.Node) {
				delete(n.Labels, gpuModelLabel)
				n.Spec.Taints = slices.DeleteFunc(n.Spec.Taints, func(taint corev1.Taint) bool { return taint.Key == string(gpu) })
			})
		})
		Expect(setNodeCapacity(member, node, gpu, count)).To(Succeed())
		edit(member, node, func(n *corev1.Node) {
			n.Labels[gpuModelLabel] = string(ns)
			n.Spec.Taints = append(n.Spec.Taints, corev1.Taint{Key: string(gpu), Value: "present", Effect: corev1.TaintEffectNoSchedule})
		})
		sum += count
	}
	return sum
}

// addGPUs is installGPUs, and returns once the hub has seen them, all free.
func addGPUs(member *harness.Server, counts ...int64) {
	GinkgoHelper()
	probe := ns.Deployment("gpu-probe-"+member.Name, int32(installGPUs(member, counts...)))
	pod := &probe.Spec.Template.Spec
	askForGPUs(pod, 1)
	pod.NodeSelector, pod.Tolerations = gpuFlavor().Spec.NodeLabels, gpuFlavor().Spec.Tolerations
	probeCapacity(member, probe, HaveField("Spec.Clusters", HaveLen(1)))
}

// askForGPUs makes a pod need so many.
func askForGPUs(pod *corev1.PodSpec, count int64) {
	pod.Containers[0].Resources.Limits = corev1.ResourceList{gpu: *resource.NewQuantity(count, resource.DecimalSI)}
}

// createGPUQueue is createQueue with a quota of gpuFlavor. Higher priorities preempt lower ones.
func createGPUQueue(nominal string) *kueue.ClusterQueue {
	GinkgoHelper()
	return createQueue(gpuFlavor(), gpu, nominal)
}

// createQueue creates a flavor, a ClusterQueue with a quota of it in which higher priorities preempt lower ones, and
// teamQueue. The namespace's Jobs and pods go when the spec ends, so that the next one need not wait for their GPUs.
func createQueue(flavor *kueue.ResourceFlavor, name corev1.ResourceName, nominal string) *kueue.ClusterQueue {
	GinkgoHelper()
	queue := harness.ClusterQueue(string(ns), harness.Quota(flavor.Name, name, nominal))
	queue.Spec.Preemption = &kueue.Preemption{WithinClusterQueue: "LowerPriority"}
	create(flavor, queue, ns.LocalQueue(teamQueue, queue.Name))
	DeferCleanup(func() {
		for _, kind := range []client.Object{&batchv1.Job{}, &corev1.Pod{}} {
			Expect(hub.DeleteAllOf(ctx, kind, inNamespace(), client.PropagationPolicy(metav1.DeletePropagationBackground))).To(Succeed())
		}
	})
	return queue
}

// inQueue labels a job or a pod for teamQueue.
func inQueue[T client.Object](obj T) T {
	obj.SetLabels(labels.Merge(obj.GetLabels(), labels.Set{kueue.QueueLabel: teamQueue}))
	return obj
}

// withHighPriority gives a job or a pod a priority above the default. A spec can call it once.
func withHighPriority[T client.Object](obj T) T {
	GinkgoHelper()
	create(&kueue.WorkloadPriorityClass{ObjectMeta: metav1.ObjectMeta{Name: string(ns)}, Value: 1000})
	obj.SetLabels(labels.Merge(obj.GetLabels(), labels.Set{kueue.PriorityClassLabel: string(ns)}))
	return obj
}

// workloadOf observes the Workload of a job, a pod or a pod's group.
func workloadOf(obj client.Object) func() (*kueue.Workload, error) {
	name := obj.GetLabels()[kueue.PodGroupLabel]
	if name == "" {
		name = workload.Name(harness.KindOf(obj).GroupKind(), obj.GetName())
	}
	return on(hub, &kueue.Workload{ObjectMeta: ns.Meta(name)})
}

// beQueued matches a binding that has no clusters, and a message with this text.
func beQueued(text string) types.GomegaMatcher {
	return And(HaveField("Spec.Clusters", BeEmpty()), haveCondition(workv1alpha2.ConditionScheduled, metav1.ConditionFalse,
		HaveField("Reason", workv1alpha2.ReasonQueued), HaveField("Message", ContainSubstring(text))))
}

// taintNoExecute gives a member a NoExecute taint until undo is called or the spec ends.
func taintNoExecute(member *harness.Server) (undo func()) {
	GinkgoHelper()
	taint := corev1.Taint{Key: "e2e.flotilla.dev/evict", Effect: corev1.TaintEffectNoExecute}
	undo = func() {
		edit(hub, clusterOf(member), func(c *clusterv1alpha1.Cluster) {
			c.Spec.Taints = slices.DeleteFunc(c.Spec.Taints, func(t corev1.Taint) bool { return t.MatchTaint(&taint) })
		})
	}
	DeferCleanup(awaitClustersSeen)
	DeferCleanup(undo)
	edit(hub, clusterOf(member), func(c *clusterv1alpha1.Cluster) { c.Spec.Taints = append(c.Spec.Taints, taint) })
	return undo
}
