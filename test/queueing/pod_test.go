package queueing

import (
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	kueue "github.com/flotilla-federation/flotilla/pkg/apis/external/kueue/v1beta2"
	"github.com/flotilla-federation/flotilla/test/harness"
)

var _ = Describe("A queued pod", func() {
	on(&manual)
	var pod *corev1.Pod
	var w *kueue.Workload
	BeforeEach(func() { pod, w = lonePod("test-pod", ""), workloadNamed("pod-test-pod-9fd67") })
	start := func() {
		GinkgoHelper()
		create(pod)
		admitPods(w)
		awaitPodsStarted(podArm64, pod)
	}

	It("is gated, gets a Workload, starts and finishes", func() {
		By("the first read")
		create(pod)
		Expect(pod).To(And(beGatedPod, haveQueueFinalizer, HaveField("Labels", HaveKeyWithValue(podManaged, "true"))))

		By("its Workload")
		Eventually(latest(w)).Should(And(
			HaveField("Spec.QueueName", "test-queue"), HaveField("Spec.PodSets", HaveExactElements(havePodSet("main", 1))),
			HaveField("Labels", HaveKeyWithValue("kueue.x-k8s.io/job-uid", string(pod.UID))),
			Satisfy(func(w *kueue.Workload) bool { return metav1.IsControlledBy(w, pod) }),
		))

		By("admitted")
		admitPods(w)
		awaitPodsStarted(podArm64, pod)
		Eventually(eventsOf(pod)).Should(ContainElement("Normal Started: Admitted by clusterQueue cluster-queue"))
		awaitPodsAdmitted(w)

		By("it succeeds")
		setPodPhase(corev1.PodSucceeded, pod)
		Eventually(latest(w)).Should(And(haveCondition(kueue.Finished, metav1.ConditionTrue, "Succeeded"), HaveField("Finalizers", BeEmpty())))
		awaitPodsFinalized(pod)
	})

	It("disappears when it is deleted, and its name can be used again", func() {
		start()
		setPodPhase(corev1.PodRunning, pod)
		deletePods(pod)
		hub.AwaitGone(pod)

		again := lonePod("test-pod", "")
		create(again)
		Eventually(latest(w)).Should(And(HaveField("OwnerReferences", ConsistOf(HaveField("UID", again.UID))), HaveField("Status.Admission", BeNil())))
		podsShould(beGatedPod, again)
	})

	It("disappears when it is deleted in the foreground", func() {
		start()
		setPodPhase(corev1.PodRunning, pod)
		Expect(hub.Delete(ctx, pod, client.PropagationPolicy(metav1.DeletePropagationForeground))).To(Succeed())
		hub.AwaitGone(pod, w)
	})

	It("is deleted when it is evicted", func() {
		pod.Finalizers = []string{"example.com/hold"}
		start()
		evictPods(w)
		podsShould(And(HaveField("DeletionTimestamp", Not(BeNil())), HaveField("Status.Conditions", ContainElement(And(
			HaveField("Type", BeEquivalentTo("TerminationTarget")), HaveField("Status", corev1.ConditionTrue),
			HaveField("Reason", "StoppedByKueue"), HaveField("Message", "By test"),
		)))), pod)
		podsShould(HaveField("Finalizers", ConsistOf("example.com/hold")), pod)
		edit(pod, func(pod *corev1.Pod) { pod.Finalizers = nil })
		hub.AwaitGone(pod, w)
	})

	It("is left alone if a Job controls it, or in a namespace of the system", func() {
		job := ns.Job("parent", 1, 1)
		create(job)
		pod.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(job, harness.KindOf(job))}
		pod.Annotations[podQueued] = "true"
		system := lonePod(uniqueName("pod"), "")
		system.Namespace = metav1.NamespaceSystem
		create(pod, system)
		DeferCleanup(func() { deletePods(system) })
		Expect([]*corev1.Pod{pod, system}).To(HaveEach(And(
			HaveField("Spec.SchedulingGates", BeEmpty()), HaveField("Finalizers", BeEmpty()),
			HaveField("Labels", Not(HaveKey(podManaged))), HaveField("Annotations", Not(HaveKey(podQueued))),
		)))
		Consistently(hub.Get, steadyPeriod).WithArguments(ctx, client.ObjectKeyFromObject(w), w).Should(Satisfy(apierrors.IsNotFound))
	})

	It("waits for a check, gets its updates, and keeps them when its manifest is sent again", func() {
		check := &kueue.AdmissionCheck{ObjectMeta: metav1.ObjectMeta{Name: uniqueName("check")}, Spec: kueue.AdmissionCheckSpec{ControllerName: "example.com/check"}}
		flavor := harness.Flavor(uniqueName("arm"), podArm64)
		flavor.Spec.Tolerations = []corev1.Toleration{{Key: "arm", Operator: corev1.TolerationOpExists}}
		queue := harness.ClusterQueue(uniqueName("queue"), harness.Quota(flavor.Name, corev1.ResourceCPU, "5"))
		queue.Spec.AdmissionChecksStrategy = &kueue.AdmissionChecksStrategy{AdmissionChecks: []kueue.AdmissionCheckRule{{Name: check.Name}}}
		create(check, flavor, queue, ns.LocalQueue("test-queue", queue.Name))
		editStatus(check, func(check *kueue.AdmissionCheck) {
			meta.SetStatusCondition(&check.Status.Conditions, metav1.Condition{Type: kueue.Active, Status: metav1.ConditionTrue, Reason: "Active"})
		})
		pod.Labels["own"], pod.Annotations["own"], pod.Spec.NodeSelector = "label", "annotation", map[string]string{"own": "selector"}
		pod.Spec.Tolerations = []corev1.Toleration{{Key: "own", Operator: corev1.TolerationOpExists}}
		manifest := pod.DeepCopy()
		resend := func() {
			GinkgoHelper()
			before, err := latest(pod)()
			Expect(err).NotTo(HaveOccurred())
			unchanged := And(HaveField("Spec", before.Spec), HaveField("Labels", before.Labels), HaveField("Annotations", before.Annotations), haveQueueFinalizer)
			Expect(applyPod(manifest)).To(Succeed())
			Expect(latest(pod)()).To(unchanged)
			Expect(hub.Update(ctx, manifest.DeepCopy())).To(Succeed())
			Expect(latest(pod)()).To(unchanged)
		}
		Expect(applyPod(manifest)).To(Succeed())

		By("the check is pending")
		Eventually(latest(w)).Should(HaveField("Status.AdmissionChecks", HaveLen(1)))
		reserve(w, queue.Name, flavor.Name)
		Consistently(latest(pod), steadyPeriod).Should(beGatedPod)

		By("it is ready")
		editStatus(w, func(w *kueue.Workload) {
			w.Status.AdmissionChecks[0].State = kueue.CheckReady
			w.Status.AdmissionChecks[0].PodSetUpdates = []kueue.PodSetUpdate{{
				Name: "main", Labels: map[string]string{"l": "1"}, Annotations: map[string]string{"a": "2"}, NodeSelector: map[string]string{"s": "3"},
			}}
		})
		awaitPodsStarted(map[string]string{"kubernetes.io/arch": "arm64", "s": "3", "own": "selector"}, pod)
		podsShould(And(
			HaveField("Labels", And(HaveKeyWithValue("l", "1"), HaveKeyWithValue("own", "label"))),
			HaveField("Annotations", And(HaveKeyWithValue("a", "2"), HaveKeyWithValue("own", "annotation"))),
			HaveField("Spec.Tolerations", ContainElement(flavor.Spec.Tolerations[0])),
		), pod)
		resend()
	})

	It("gets the default queue, and keeps its gate whatever a user writes", func() {
		create(ns.LocalQueue("default", "none"))
		pod.Labels = nil
		manifest := pod.DeepCopy()
		create(pod)
		queued := And(beGatedPod, haveQueueFinalizer, HaveField("Annotations", HaveKey(podQueued)), HaveField("Labels", HaveKeyWithValue(podQueue, "default")))
		Expect(pod).To(queued)
		Expect(hub.Update(ctx, manifest)).To(Succeed())
		Expect(manifest).To(queued)
		edit(pod, func(pod *corev1.Pod) { pod.Spec.SchedulingGates = nil })
		Expect(pod).To(queued)
		editStatus(pod, func(pod *corev1.Pod) { pod.Annotations = nil })
		Expect(pod).To(queued)
	})

	It("can change its queue only until it starts, and is never resized", func() {
		create(pod)
		Eventually(latest(w)).Should(HaveField("Spec.QueueName", "test-queue"))
		edit(pod, func(pod *corev1.Pod) { pod.Labels[podQueue] = "other" })
		Eventually(latest(w)).Should(HaveField("Spec.QueueName", "other"))
		admitPods(w)
		awaitPodsStarted(podArm64, pod)
		started, err := latest(pod)()
		Expect(err).NotTo(HaveOccurred())
		// A conflict with a write of the queue would hide the rejection.
		started.ResourceVersion = ""
		Expect(hub.SubResource("resize").Update(ctx, started.DeepCopy())).To(MatchError(ContainSubstring("cannot be resized")))
		started.Labels[podQueue] = "third"
		Expect(hub.Update(ctx, started)).To(And(Satisfy(apierrors.IsForbidden), MatchError(ContainSubstring("once the pod has started"))))
	})

	It("fails to start if its selector conflicts with the flavor", func() {
		pod.Spec.NodeSelector = map[string]string{"kubernetes.io/arch": "amd64"}
		create(pod)
		admitPods(w)
		Eventually(latest(w)).Should(haveCondition(kueue.Finished, metav1.ConditionTrue, "FailedToStart"))
		podsShould(And(beGatedPod, Not(haveQueueFinalizer)), pod)
	})

	It("is rejected if it cannot be queued", func() {
		for why, change := range map[string]func(*corev1.Pod){
			"names its node":           func(pod *corev1.Pod) { pod.Spec.NodeName = "node" },
			`can only be "true"`:       func(pod *corev1.Pod) { pod.Labels[podManaged] = "false" },
			"with the label":           func(pod *corev1.Pod) { delete(pod.Annotations, podGroupSize) },
			"with the annotation":      func(pod *corev1.Pod) { delete(pod.Labels, podGroupName) },
			"name of the group's":      func(pod *corev1.Pod) { pod.Labels[podGroupName] = "Not_A_Name" },
			`"0": must be a number`:    func(pod *corev1.Pod) { pod.Annotations[podGroupSize] = "0" },
			`"1001": must be a number`: func(pod *corev1.Pod) { pod.Annotations[podGroupSize] = "1001" },
			podRole:                    func(pod *corev1.Pod) { pod.Annotations[podRole] = "no role" },
			"priority-class":           func(pod *corev1.Pod) { pod.Labels[kueue.PriorityClassLabel] = "Not_A_Name" },
		} {
			bad := groupPod("bad", "", 2)
			change(bad)
			Expect(hub.Create(ctx, bad)).To(And(Satisfy(apierrors.IsForbidden), MatchError(ContainSubstring(why))))
		}
		member := groupPod("member", "", 2)
		member.Annotations[podRetriable], member.Annotations[podRole] = "false", "driver"
		create(member)
		Expect(member.Annotations).To(HaveKeyWithValue(podRole, "driver"))
		for why, change := range map[string]func(*corev1.Pod){
			podGroupName: func(pod *corev1.Pod) { pod.Labels[podGroupName] = "other" },
			podRetriable: func(pod *corev1.Pod) { delete(pod.Annotations, podRetriable) },
			podRole:      func(pod *corev1.Pod) { pod.Annotations[podRole] = "worker" },
			podQueue:     func(pod *corev1.Pod) { delete(pod.Labels, podQueue) },
		} {
			bad := member.DeepCopy()
			bad.ResourceVersion = ""
			change(bad)
			Expect(hub.Update(ctx, bad)).To(And(Satisfy(apierrors.IsForbidden), MatchError(ContainSubstring(why))))
		}
	})
})

// applyPod is a server-side apply that forces nothing.
func applyPod(pod *corev1.Pod) error {
	manifest := &unstructured.Unstructured{}
	if err := yaml.Unmarshal([]byte(harness.YAML(pod)), manifest); err != nil {
		return err
	}
	return hub.Apply(ctx, client.ApplyConfigurationFromUnstructured(manifest), client.FieldOwner("user"))
}

var _ = Describe("Queued pods under the scheduler", func() {
	on(&scheduled)
	spot := map[string]string{"cloud.provider.com/instance": "spot-untainted"}
	var flavor *kueue.ResourceFlavor
	var queue *kueue.ClusterQueue
	var local *kueue.LocalQueue
	BeforeEach(func() {
		flavor = harness.Flavor(uniqueName("spot"), spot)
		queue = harness.ClusterQueue(uniqueName("dev"), harness.Quota(flavor.Name, corev1.ResourceCPU, "5"))
		local = ns.LocalQueue("test-queue", queue.Name)
		create(flavor, queue)
	})
	awaitOneReservation := func() {
		GinkgoHelper()
		Eventually(harness.Fetch).WithArguments(ctx, hub.Config, "/metrics").Should(HaveField("Body", And(
			ContainSubstring("kueue_pending_workloads{cluster_queue=%q,status=\"active\"} 0\n", queue.Name),
			ContainSubstring("kueue_pending_workloads{cluster_queue=%q,status=\"inadmissible\"} 0\n", queue.Name),
			ContainSubstring("kueue_reserving_active_workloads{cluster_queue=%q} 1\n", queue.Name),
		)))
	}

	It("a pod starts", func() {
		pod := lonePod("dev-pod", "2")
		create(local, pod)
		awaitPodsStarted(spot, pod)
		awaitOneReservation()
	})

	It("a group starts and finishes", func() {
		create(local)
		var pods []*corev1.Pod
		for i, cpu := range []string{"1", "1", "1.5", "1.5"} {
			pods = append(pods, groupPod(fmt.Sprint("dev-pod-", i), cpu, 4))
			pods[i].Labels[podGroupName] = "dev-pods"
			create(pods[i])
		}
		Eventually(latest(workloadNamed("dev-pods"))).Should(HaveField("Spec.PodSets", HaveLen(2)))
		awaitPodsStarted(spot, pods...)
		awaitOneReservation()

		By("all succeed")
		setPodPhase(corev1.PodSucceeded, pods...)
		awaitPodsFinalized(pods...)
	})

	It("a pod waits for its LocalQueue, and goes with its admission", func() {
		pod, w := lonePod("test-pod", "2"), workloadNamed("pod-test-pod-9fd67")
		pod.Finalizers = []string{"example.com/hold"}
		create(pod)
		Eventually(latest(w)).Should(haveCondition(kueue.QuotaReserved, metav1.ConditionFalse, kueue.ReasonInadmissible))
		podsShould(beGatedPod, pod)
		create(local)
		awaitPodsStarted(spot, pod)

		By("the LocalQueue is deleted and the admission cleared")
		deleteLocalQueue(local.Name)
		editStatus(w, func(w *kueue.Workload) { w.Status.Admission = nil })
		podsShould(And(HaveField("DeletionTimestamp", Not(BeNil())), Not(haveQueueFinalizer), HaveField("Spec.NodeSelector", spot)), pod)
		edit(pod, func(pod *corev1.Pod) { pod.Finalizers = nil })
		hub.AwaitGone(pod)
	})

	It("everything can be deleted", func() {
		lone, started, waiting := lonePod("test-pod", "2"), groupPod("started", "2", 1), groupPod("waiting", "6", 1)
		waiting.Labels[podGroupName] = "too-large"
		workloads := []client.Object{workloadNamed("pod-test-pod-9fd67"), workloadNamed("test-group"), workloadNamed("too-large")}
		create(local, lone, started, waiting)
		awaitPodsStarted(spot, lone, started)
		check := &kueue.AdmissionCheck{ObjectMeta: metav1.ObjectMeta{Name: uniqueName("check")}, Spec: kueue.AdmissionCheckSpec{ControllerName: "example.com/check"}}
		create(check)
		edit(queue, func(queue *kueue.ClusterQueue) {
			queue.Spec.AdmissionChecksStrategy = &kueue.AdmissionChecksStrategy{AdmissionChecks: []kueue.AdmissionCheckRule{{Name: check.Name}}}
		})
		Eventually(latest(workloadNamed("too-large"))).ShouldNot(BeNil())

		Expect(hub.DeleteAllOf(ctx, &corev1.Pod{}, client.InNamespace(ns))).To(Succeed())
		Expect(hub.DeleteAllOf(ctx, &kueue.Workload{}, client.InNamespace(ns))).To(Succeed())
		for _, obj := range []client.Object{queue, flavor, check} {
			Expect(hub.Delete(ctx, obj)).To(Succeed())
		}
		hub.AwaitGone(append(workloads, lone, started, waiting, queue, flavor, check)...)
	})
})
