package queueing

import (
	"encoding/json"
	"strconv"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	kueue "github.com/flotilla-federation/flotilla/pkg/apis/external/kueue/v1beta2"
	"github.com/flotilla-federation/flotilla/test/harness"
)

// The keys are spelled out, so that a change to a constant of the product fails a spec.
const (
	podGate      = "kueue.x-k8s.io/admission"
	podManaged   = "kueue.x-k8s.io/managed"
	podQueue     = "kueue.x-k8s.io/queue-name"
	podGroupName = "kueue.x-k8s.io/pod-group-name"
	podGroupSize = "kueue.x-k8s.io/pod-group-total-count"
	podRetriable = "kueue.x-k8s.io/retriable-in-group"
	podRole      = "kueue.x-k8s.io/role-hash"
	podQueued    = "flotilla.dev/queued"
)

var (
	podArm64           = map[string]string{"kubernetes.io/arch": "arm64"}
	beGatedPod         = HaveField("Spec.SchedulingGates", ContainElement(corev1.PodSchedulingGate{Name: podGate}))
	haveQueueFinalizer = HaveField("Finalizers", ContainElement(podManaged))
)

// lonePod returns a pod for test-queue that requests so many CPUs, or nothing for "".
func lonePod(name, cpu string) *corev1.Pod {
	pod := ns.Pod(name)
	pod.Labels, pod.Annotations = map[string]string{podQueue: "test-queue"}, map[string]string{}
	if cpu != "" {
		pod.Spec.Containers[0].Resources.Requests = harness.CPU(cpu)
	}
	return pod
}

// groupPod is lonePod in test-group.
func groupPod(name, cpu string, size int) *corev1.Pod {
	pod := lonePod(name, cpu)
	pod.Labels[podGroupName], pod.Annotations[podGroupSize] = "test-group", strconv.Itoa(size)
	return pod
}

func podsShould(match OmegaMatcher, pods ...*corev1.Pod) {
	GinkgoHelper()
	for _, pod := range pods {
		Eventually(latest(pod)).Should(match, pod.Name)
	}
}

func awaitPodsStarted(selector map[string]string, pods ...*corev1.Pod) {
	GinkgoHelper()
	podsShould(And(HaveField("Spec.SchedulingGates", BeEmpty()), HaveField("Spec.NodeSelector", selector)), pods...)
}

func awaitPodsFinalized(pods ...*corev1.Pod) {
	GinkgoHelper()
	podsShould(HaveField("Finalizers", BeEmpty()), pods...)
}

// setPodPhase acts as the kubelet.
func setPodPhase(phase corev1.PodPhase, pods ...*corev1.Pod) {
	GinkgoHelper()
	for _, pod := range pods {
		Expect(hub.Status().Patch(ctx, pod, client.RawPatch(types.MergePatchType, []byte(`{"status":{"phase":"`+phase+`"}}`)))).To(Succeed())
	}
}

func deletePods(pods ...*corev1.Pod) {
	GinkgoHelper()
	for _, pod := range pods {
		Expect(hub.Delete(ctx, pod)).To(Succeed())
	}
}

// admitPods reserves quota as another program would: by server-side apply, in v1beta1, and with no word on Evicted.
func admitPods(w *kueue.Workload) {
	GinkgoHelper()
	flavor := harness.Flavor(uniqueName("arm"), podArm64)
	Expect(client.IgnoreAlreadyExists(hub.Create(ctx, flavor))).To(Succeed())
	Eventually(hub.Get).WithArguments(ctx, client.ObjectKeyFromObject(w), w).Should(Succeed())
	admission := &kueue.Admission{ClusterQueue: "cluster-queue"}
	for _, set := range w.Spec.PodSets {
		admission.PodSetAssignments = append(admission.PodSetAssignments,
			kueue.PodSetAssignment{Name: set.Name, Flavors: map[corev1.ResourceName]string{corev1.ResourceCPU: flavor.Name}, Count: &set.Count})
	}
	applyPodWorkloadStatus(w, "scheduler", admission, metav1.Condition{Type: kueue.QuotaReserved, Reason: kueue.QuotaReserved})
}

func evictPods(w *kueue.Workload) {
	GinkgoHelper()
	applyPodWorkloadStatus(w, "preemptor", nil, metav1.Condition{Type: kueue.Evicted, Reason: "Preempted"})
}

func applyPodWorkloadStatus(w *kueue.Workload, manager string, admission *kueue.Admission, condition metav1.Condition) {
	GinkgoHelper()
	condition.Status, condition.Message, condition.LastTransitionTime = metav1.ConditionTrue, "By test", metav1.Now()
	body, err := json.Marshal(map[string]any{
		"apiVersion": "kueue.x-k8s.io/v1beta1", "kind": "Workload", "metadata": map[string]string{"namespace": w.Namespace, "name": w.Name},
		"status": kueue.WorkloadStatus{Admission: admission, Conditions: []metav1.Condition{condition}},
	})
	Expect(err).NotTo(HaveOccurred())
	old := &unstructured.Unstructured{}
	Expect(old.UnmarshalJSON(body)).To(Succeed())
	Expect(hub.Status().Apply(ctx, client.ApplyConfigurationFromUnstructured(old), client.FieldOwner(manager), client.ForceOwnership)).To(Succeed())
}

func awaitPodsAdmitted(w *kueue.Workload) {
	GinkgoHelper()
	holds := func(kind string) OmegaMatcher {
		return And(HaveField("Type", kind), HaveField("Status", metav1.ConditionTrue))
	}
	Eventually(latest(w)).Should(HaveField("Status.Conditions", HaveExactElements(holds("QuotaReserved"), holds("Admitted"))))
}

// startPodGroup creates the pods of test-group and has them started.
func startPodGroup(pods ...*corev1.Pod) *kueue.Workload {
	GinkgoHelper()
	for _, pod := range pods {
		create(pod)
	}
	w := workloadNamed("test-group")
	admitPods(w)
	awaitPodsStarted(podArm64, pods...)
	return w
}

func havePodSet(name string, count int32) OmegaMatcher {
	return And(HaveField("Name", name), HaveField("Count", count))
}
