package e2e

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
	"github.com/flotilla-federation/flotilla/test/harness"
)

var _ = Describe("A member that stops answering", func() {
	It("keeps its share, counts for nothing, and catches up", func() {
		web := ns.Deployment("web", 4)
		propagate(harness.PolicyFor(web).Weights(1, 1))
		Eventually(on(hub, web)).Should(haveReadyReplicas(4))
		before := now(uids(web))

		resume := pause(m1)
		awaitUnready(m1)
		Eventually(on(hub, web)).Should(haveReadyReplicas(2))
		setImage(web, "app:v2")
		Eventually(images(web, m2)).Should(Equal("app:v2"))
		Expect(now(replicas(web, m2))).To(Equal("2"))
		scale(web, 6)
		Eventually(replicas(web, m2)).Should(Equal("4"))
		Eventually(on(hub, web)).Should(haveReadyReplicas(4))

		resume()
		Eventually(images(web)).Should(Equal("app:v2/app:v2/-"))
		Eventually(on(hub, web)).Should(haveReadyReplicas(6))
		Expect(now(replicas(web))).To(Equal("2/4/-"))
		Expect(now(uids(web))).To(Equal(before))
	})

	It("is tainted, blocks no deletion, and cleans up when it returns", func() {
		old, fresh := ns.ConfigMap("old", "1"), ns.ConfigMap("fresh", "1")
		propagate(harness.PolicyFor(old))
		Eventually(copies(old)).Should(Equal("x/x/x"))

		resume := pause(m2)
		awaitUnready(m2)
		Expect(now(on(hub, clusterOf(m2)))).To(And(
			haveCondition(clusterv1alpha1.ConditionReady, metav1.ConditionFalse, HaveField("Reason", "ClusterNotReachable")),
			HaveField("Spec.Taints", ConsistOf(And(HaveField("Key", clusterv1alpha1.TaintNotReady), HaveField("Effect", corev1.TaintEffectNoSchedule))))))
		propagate(harness.PolicyFor(fresh))
		Eventually(bindingOf(fresh)).Should(And(beFullyApplied(), haveVerdict(m2, false)))

		remove(old)
		Eventually(bindingsOf(old)).Should(BeEmpty())
		Eventually(copies(old, m1, m3)).Should(Equal("-/-"))
		Eventually(withdrawals).Should(ConsistOf(HaveField("Spec.Entries", ContainElement(HaveField("Cluster", m2.Name)))))

		resume()
		Eventually(copies(old)).Should(Equal("-/-/-"))
		Eventually(withdrawals).Should(BeEmpty())
		Eventually(copies(fresh)).Should(Equal("x/x/x"))
	})
})
