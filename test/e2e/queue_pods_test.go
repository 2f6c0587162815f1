package e2e

import (
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	kueue "github.com/flotilla-federation/flotilla/pkg/apis/external/kueue/v1beta2"
	policyv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/policy/v1alpha1"
	"github.com/flotilla-federation/flotilla/test/harness"
)

var _ = Describe("The queue and the fleet, for pods,", func() {
	type spec = policyv1alpha1.PropagationSpec

	It("runs once what the policy would duplicate, when a member gets a node of its flavor", func() {
		createGPUQueue("1")
		pod := gpuPod("lone")
		propagate(harness.PolicyFor(pod))
		Eventually(bindingOf(pod)).Should(haveVerdictByRule("flavor", string(ns), m1, m2, m3))

		installGPUs(m2, 1)
		Eventually(on(hub, pod)).Should(inPhase(corev1.PodRunning))
		addGPUs(m3, 2)
		setLabel(hub, pod, "edited", "yes")
		Eventually(label(pod, "edited")).Should(Equal("-/yes/-"))
		Eventually(bindingOf(pod)).Should(haveVerdictByRule("single", "the queue's quota covers one run", m3))
		Expect(now(on(m2, pod)).Labels).NotTo(Or(HaveKey(kueue.QueueLabel), HaveKey(kueue.ManagedLabel)))

		endPod(hub, pod, 0)
		Eventually(workloadOf(pod)).Should(haveTrueCondition(kueue.Finished))
		Expect(now(on(hub, pod))).To(inPhase(corev1.PodSucceeded))
	})

	It("sends a pod group whole to the one member with capacity, and moves it whole", func() {
		createGPUQueue("6")
		addGPUs(m1, 1, 1)
		addGPUs(m2, 2, 2)
		create(harness.PolicyFor(gpuPod("any")).WholeKind().Object())
		groups := [][]*corev1.Pod{createGroup("a", 3), createGroup("b", 3)}
		expectOn := func(pods []*corev1.Pod, where string) {
			GinkgoHelper()
			for _, pod := range pods {
				Eventually(copies(pod)).Should(Equal(where))
				Eventually(on(hub, pod)).Should(inPhase(corev1.PodRunning))
			}
		}

		By("giving the capacity to one of two groups")
		Eventually(func() string { return now(copies(groups[0][0])) + now(copies(groups[1][0])) }).Should(ContainSubstring("x"))
		if now(workloadOf(groups[0][0])).Status.ClusterName == nil {
			slices.Reverse(groups)
		}
		first, second := groups[0], groups[1]
		expectOn(first, "-/x/-")
		Expect(now(workloadOf(first[0])).Status.ClusterName).To(HaveValue(Equal(m2.Name)))
		for _, pod := range second {
			Eventually(bindingOf(pod)).Should(beQueued("do not have enough free capacity"))
			Expect(now(copies(pod))).To(Equal("-/-/-"))
		}

		for _, pod := range first {
			endPod(hub, pod, 0)
		}
		Eventually(workloadOf(first[0])).Should(haveTrueCondition(kueue.Finished))
		expectOn(second, "-/x/-")

		By("sending a replacement to the same member")
		addGPUs(m3, 3, 3)
		endPod(hub, second[0], 1)
		Eventually(on(hub, second[0])).Should(inPhase(corev1.PodFailed))
		second[0] = groupPod(second[0].Labels[kueue.PodGroupLabel], 3, 3)
		create(second[0])
		expectOn(second, "-/x/-")

		By("moving the unfinished pods off a member that is lost")
		endPod(hub, second[2], 0)
		Eventually(on(hub, second[2])).Should(inPhase(corev1.PodSucceeded))
		taintNoExecute(m2)
		expectOn(second[:2], "-/-/x")
		Expect(now(copies(second[2]))).To(Equal("-/x/-"))
	})

	It("takes a group's deleted and preempted pods off their member, and runs their replacements", func() {
		createGPUQueue("2")
		addGPUs(m2, 2)
		create(harness.PolicyFor(gpuPod("any")).WholeKind().Object())
		pods := createGroup("g", 2)
		entry := workloadOf(pods[0])
		expectRunning := func(pods ...*corev1.Pod) {
			GinkgoHelper()
			for _, pod := range pods {
				Eventually(on(hub, pod)).Should(inPhase(corev1.PodRunning))
				Expect(now(copies(pod))).To(Equal("-/x/-"))
			}
		}
		replace := func(lost []*corev1.Pod, firstIndex int) {
			GinkgoHelper()
			old := slices.Clone(lost)
			for i, pod := range old {
				Eventually(on(hub, pod)).Should(And(inPhase(corev1.PodFailed), HaveField("Finalizers", ConsistOf(kueue.ManagedFinalizer))))
				Expect(now(copies(pod))).To(Equal("-/-/-"))
				lost[i] = groupPod("g", firstIndex+i, 2)
			}
			for _, pod := range lost {
				create(pod)
			}
			for _, pod := range old {
				Eventually(copies(pod, hub)).Should(Equal("-"))
			}
		}
		expectRunning(pods...)

		Expect(hub.Delete(ctx, pods[0])).To(Succeed())
		replace(pods[:1], 2)
		expectRunning(pods...)

		high := withHighPriority(gpuPod("high"))
		create(high)
		expectRunning(high)
		replace(pods, 3)
		Eventually(entry).Should(And(waitForQuota, HaveField("Status.ClusterName", BeNil())))
		endPod(hub, high, 0)
		expectRunning(pods...)

		remove(now(entry))
		for _, pod := range pods {
			Eventually(copies(pod, hub, m2)).Should(Equal("-/-"))
		}
	})

	It("moves a group off a member that falls silent once that is declared lost", func() {
		createGPUQueue("2")
		addGPUs(m2, 2)
		create(harness.PolicyFor(gpuPod("any")).WholeKind().Object())
		pods := createGroup("g", 2)
		for _, pod := range pods {
			Eventually(on(hub, pod)).Should(inPhase(corev1.PodRunning))
		}
		addGPUs(m3, 2)
		resume := pause(m2)
		awaitUnready(m2)
		Expect(now(workloadOf(pods[0])).Status.ClusterName).To(HaveValue(Equal(m2.Name)))

		undo := taintNoExecute(m2)
		for _, pod := range pods {
			Eventually(copies(pod, m3)).Should(Equal("x"))
			Eventually(on(hub, pod)).Should(haveTrueCondition(string(corev1.PodReady)))
		}
		undo()
		resume()
		for _, pod := range pods {
			Eventually(copies(pod)).Should(Equal("-/-/x"))
		}
	})

	It("frees a running group's quota when its namespace is deleted", func() {
		queue := createGPUQueue("2")
		addGPUs(m2, 2)
		create(harness.PolicyFor(gpuPod("any")).WholeKind().Object())
		for _, pod := range createGroup("g", 2) {
			Eventually(on(hub, pod)).Should(inPhase(corev1.PodRunning))
		}
		Eventually(on(hub, queue)).Should(HaveField("Status.ReservingWorkloads", BeEquivalentTo(1)))
		remove(ns.Object())
		Eventually(on(hub, queue)).Should(HaveField("Status.ReservingWorkloads", BeZero()))
		Eventually(copies(ns.Object(), hub)).Should(Equal("-"))
	})

	It("lets one that is not queued follow its policy to another member after it has failed", func() {
		pod := ns.Pod("plain")
		pod.Annotations, pod.Spec.RestartPolicy = map[string]string{harness.RunForAnnotation: "1h"}, corev1.RestartPolicyNever
		policy := harness.PolicyFor(pod).On(m1.Name)
		propagate(policy)
		Eventually(on(hub, pod)).Should(inPhase(corev1.PodRunning))
		endPod(hub, pod, 1)
		Eventually(on(hub, pod)).Should(inPhase(corev1.PodFailed))
		editPolicy(policy, func(s *spec) { s.Placement.ClusterAffinity.ClusterNames = []string{m1.Name, m2.Name} })
		Eventually(copies(pod)).Should(Equal("x/x/-"))
	})
})
