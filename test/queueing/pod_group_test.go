package queueing

import (
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	kueue "github.com/flotilla-federation/flotilla/pkg/apis/external/kueue/v1beta2"
	"github.com/flotilla-federation/flotilla/test/harness"
)

var _ = Describe("A pod group", func() {
	on(&manual)
	const roleA, roleB = "1", ""
	finished := haveCondition(kueue.Finished, metav1.ConditionTrue)
	terminating := HaveField("DeletionTimestamp", Not(BeNil()))
	listPods := func() ([]corev1.Pod, error) {
		return harness.List[corev1.Pod](hub.Server, client.InNamespace(ns))()
	}

	It("gets one Workload, starts and finishes", func() {
		a, b, w := groupPod("a", roleA, 2), groupPod("b", roleB, 2), workloadNamed("test-group")
		create(b)
		Eventually(eventsOf(b)).Should(ContainElement("Warning ErrWorkloadCompose: The group test-group has no Workload yet: it has 1 of its 2 pods"))
		create(a)
		Eventually(latest(w)).Should(And(
			HaveField("Spec.QueueName", "test-queue"), HaveField("Annotations", HaveKeyWithValue("kueue.x-k8s.io/is-group-workload", "true")),
			HaveField("Spec.PodSets", HaveExactElements(havePodSet("4b0469f7", 1), havePodSet("bf90803c", 1))),
			HaveField("OwnerReferences", ContainElements(HaveField("UID", a.UID), HaveField("UID", b.UID))),
		))

		By("admitted")
		admitPods(w)
		awaitPodsStarted(podArm64, a, b)
		awaitPodsAdmitted(w)

		By("both succeed")
		setPodPhase(corev1.PodSucceeded, a)
		Eventually(latest(w)).Should(HaveField("Status.ReclaimablePods", ConsistOf(kueue.ReclaimablePod{Name: "4b0469f7", Count: 1})))
		setPodPhase(corev1.PodSucceeded, b)
		Eventually(latest(w)).Should(And(finished, HaveField("Finalizers", BeEmpty())))
		awaitPodsFinalized(a, b)
		deletePods(a, b)
		hub.AwaitGone(a, b, w)
	})

	It("is evicted, and goes on with a replacement", func() {
		one, two := groupPod("one", roleB, 2), groupPod("two", roleB, 2)
		w := startPodGroup(one, two)
		Expect(w.Spec.PodSets).To(HaveExactElements(havePodSet("bf90803c", 2)))
		awaitPodsAdmitted(w)

		By("evicted while both run")
		setPodPhase(corev1.PodRunning, one, two)
		evictPods(w)
		podsShould(terminating, one, two)
		Consistently(listPods, steadyPeriod).Should(HaveLen(2))
		Expect(latest(w)()).To(haveCondition(kueue.Admitted, metav1.ConditionTrue))

		By("one succeeds and one fails")
		setPodPhase(corev1.PodSucceeded, one)
		setPodPhase(corev1.PodFailed, two)
		Eventually(latest(w)).Should(haveCondition(kueue.Admitted, metav1.ConditionFalse))

		By("replaced and admitted again")
		uid, replacement := w.UID, groupPod("replacement", roleB, 2)
		create(replacement)
		admitPods(w)
		awaitPodsStarted(podArm64, replacement)
		Expect(latest(w)()).To(And(HaveField("UID", uid), haveCondition(kueue.Admitted, metav1.ConditionTrue)))

		By("the replacement succeeds")
		setPodPhase(corev1.PodSucceeded, replacement)
		Eventually(latest(w)).Should(And(finished, HaveField("OwnerReferences",
			ContainElement(metav1.OwnerReference{APIVersion: "v1", Kind: "Pod", Name: replacement.Name, UID: replacement.UID}))))
		hub.AwaitGone(one, two)
	})

	It("keeps a failed pod until it is replaced", func() {
		first, second, third := groupPod("first", roleA, 1), groupPod("second", roleA, 1), groupPod("third", roleA, 1)
		w := startPodGroup(first)
		setPodPhase(corev1.PodFailed, first)
		Consistently(latest(first), steadyPeriod).Should(haveQueueFinalizer)
		Expect(latest(w)()).To(And(Not(terminating), Not(finished)))

		By("a replacement")
		create(second)
		awaitPodsStarted(podArm64, second)
		awaitPodsFinalized(first)

		By("it fails, and the next succeeds")
		setPodPhase(corev1.PodFailed, second)
		create(third)
		awaitPodsStarted(podArm64, third)
		setPodPhase(corev1.PodSucceeded, third)
		awaitPodsFinalized(second, third)
		Eventually(latest(w)).Should(And(HaveField("UID", w.UID), finished))
	})

	It("ends with a pod that cannot be retried", func() {
		a, b, last := groupPod("a", roleA, 2), groupPod("b", roleB, 2), groupPod("last", roleB, 2)
		w := startPodGroup(a, b)
		setPodPhase(corev1.PodFailed, a, b)
		Consistently(listPods, steadyPeriod).Should(And(HaveLen(2), HaveEach(haveQueueFinalizer)))

		By("a replacement with another image")
		last.Spec.Containers[0].Image, last.Annotations[podRetriable] = "app:v2", "false"
		create(last)
		awaitPodsStarted(podArm64, last)
		awaitPodsFinalized(b)
		podsShould(haveQueueFinalizer, a)

		By("it fails")
		setPodPhase(corev1.PodFailed, last)
		Eventually(latest(w)).Should(haveCondition(kueue.Finished, metav1.ConditionTrue, "Failed"))
		awaitPodsFinalized(last, a)
	})

	It("deletes surplus pods", func() {
		a, b, early, late := groupPod("pod-a", roleA, 2), groupPod("pod-b", roleB, 2), groupPod("early", roleA, 2), groupPod("late", roleA, 2)
		w := workloadNamed("test-group")
		create(a, b, early)
		hub.AwaitGone(early)
		Eventually(eventsOf(early)).Should(ContainElement(HavePrefix("Normal ExcessPodDeleted")))
		admitPods(w)
		awaitPodsStarted(podArm64, a, b)

		By("after the admission")
		create(late)
		hub.AwaitGone(late)
		podsShould(Not(terminating), a, b)
	})

	It("lets go of pods that succeed and are deleted at once", func() {
		var pods []*corev1.Pod
		for i := range 7 {
			pods = append(pods, groupPod(fmt.Sprint("pod-", i), roleA, 7))
		}
		w := startPodGroup(pods...)
		for _, pod := range pods {
			setPodPhase(corev1.PodSucceeded, pod)
			deletePods(pod)
		}
		Eventually(listPods).Should(BeEmpty())
		hub.AwaitGone(w)
	})

	It("finalizes the Workload of pods that have vanished", func() {
		one, two, w := groupPod("one", "1", 2), groupPod("two", "2", 2), workloadNamed("test-group")
		create(one, two)
		Eventually(latest(w)).Should(HaveField("Finalizers", ConsistOf("kueue.x-k8s.io/resource-in-use")))
		for _, pod := range []*corev1.Pod{one, two} {
			edit(pod, func(pod *corev1.Pod) { pod.Finalizers = nil })
			deletePods(pod)
		}
		hub.AwaitGone(one, two)
		Eventually(latest(w)).Should(And(HaveField("Finalizers", BeEmpty()), finished))

		By("using the name again")
		next := groupPod("next", "1", 1)
		create(next)
		Eventually(latest(w)).Should(And(Not(finished), HaveField("OwnerReferences", ContainElement(HaveField("UID", next.UID)))))
	})

	It("starts no pod on less quota than it requests, whatever role it claims", func() {
		small, large, huge := groupPod("small", "1", 2), groupPod("large", "2", 2), groupPod("huge", "50", 2)
		for _, pod := range []*corev1.Pod{small, large, huge} {
			pod.Annotations[podRole] = "worker"
		}
		w := startPodGroup(small, large)
		Expect(w.Spec.PodSets).To(HaveExactElements(havePodSet("worker", 2)))
		Expect(w.Spec.PodSets[0].Template.Spec.Containers[0].Resources.Requests.Cpu().String()).To(Equal("2"))

		setPodPhase(corev1.PodFailed, small)
		create(huge)
		Eventually(eventsOf(huge)).Should(ContainElement(HavePrefix("Warning ErrWorkloadCompose: The pod requests more than")))
		Expect(latest(huge)()).To(beGatedPod)
		Expect(latest(small)()).To(haveQueueFinalizer)
	})

	It("is deleted with its Workload", func() {
		a, b := groupPod("a", roleA, 2), groupPod("b", roleB, 2)
		w := startPodGroup(a, b)
		setPodPhase(corev1.PodRunning, a)
		setPodPhase(corev1.PodFailed, b)
		Expect(hub.Delete(ctx, w)).To(Succeed())
		hub.AwaitGone(a, b, w)
	})

	It("goes with its namespace, as do lone pods, Jobs and Workloads", func() {
		a, b, lone := groupPod("a", roleA, 2), groupPod("b", roleB, 2), lonePod("test-pod", "1")
		waiting, job := groupPod("waiting", roleA, 1), ns.Job("job", 1, 1)
		waiting.Labels[podGroupName], job.Labels = "other-group", map[string]string{podQueue: "test-queue"}
		create(lone, waiting, job, ns.Workload("bare", "test-queue", harness.PodSet("main", 1, corev1.ResourceCPU, "1")))
		startPodGroup(a, b)
		admitPods(workloadNamed("pod-test-pod-9fd67"))
		awaitPodsStarted(podArm64, lone)
		setPodPhase(corev1.PodRunning, a, lone)
		setPodPhase(corev1.PodFailed, b)
		Expect(hub.Delete(ctx, ns.Object())).To(Succeed())
		hub.AwaitGone(a, b, lone, waiting, ns.Object())
	})

	It("leaves alone another Workload of its name", func() {
		pod, other := groupPod("pod", roleA, 1), ns.Workload("test-group", "other", harness.PodSet("main", 1, corev1.ResourceCPU, "1"))
		create(other, pod)
		Eventually(eventsOf(pod)).Should(ContainElement(HavePrefix("Warning ErrWorkloadCompose: The name test-group is taken")))
		Expect(latest(other)()).To(And(HaveField("UID", other.UID), HaveField("OwnerReferences", BeEmpty()), HaveField("Spec", other.Spec)))
		Expect(hub.Delete(ctx, other)).To(Succeed())
		Eventually(latest(other)).Should(HaveField("OwnerReferences", ContainElement(HaveField("UID", pod.UID))))
	})
})
