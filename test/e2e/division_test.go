package e2e

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	policyv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/policy/v1alpha1"
	"github.com/flotilla-federation/flotilla/test/harness"
)

var _ = Describe("Replicas", func() {
	DescribeTable("are shared out, and follow a rescale",
		func(share func(*harness.Policy) *harness.Policy, first string, firstTotal, count int, second string, secondTotal int) {
			web := ns.Deployment("web", 6)
			propagate(share(harness.PolicyFor(web)))
			Eventually(replicas(web)).Should(Equal(first))
			Eventually(on(hub, web)).Should(haveReadyReplicas(firstTotal))
			Eventually(bindingOf(web)).Should(And(beScheduled(), beFullyApplied()))

			scale(web, int32(count))
			Eventually(replicas(web)).Should(Equal(second))
			Eventually(on(hub, web)).Should(haveReadyReplicas(secondTotal))
		},
		Entry("Duplicated", (*harness.Policy).Duplicated, "6/6/6", 18, 2, "2/2/2", 6),
		Entry("Divided with no weights", (*harness.Policy).Divided, "2/2/2", 6, 9, "3/3/3", 9),
		Entry("Divided 1:2:3", func(p *harness.Policy) *harness.Policy { return p.Weights(1, 2, 3) }, "1/2/3", 6, 12, "2/4/6", 12),
	)

	It("follow a change of weights", func() {
		web := ns.Deployment("web", 6)
		policy := harness.PolicyFor(web).Weights(1, 2, 3)
		propagate(policy)
		Eventually(replicas(web)).Should(Equal("1/2/3"))

		editPolicy(policy, func(spec *policyv1alpha1.PropagationSpec) {
			*spec = harness.PolicyFor(web).Weights(2, 1).Namespaced().Spec
		})
		Eventually(replicas(web)).Should(Equal("4/2/-"))
	})

	It("are never taken from a cluster by scaling up", func() {
		web := ns.Deployment("web", 5)
		propagate(harness.PolicyFor(web).Weights(17, 11, 6))
		Eventually(replicas(web)).Should(Equal("2/2/1"))
		scale(web, 6)
		Eventually(replicas(web)).Should(Equal("3/2/1"))
		scale(web, 7)
		Eventually(replicas(web)).Should(Equal("4/2/1"))
	})

	It("can be scaled to zero and back without losing the copies", func() {
		web := ns.Deployment("web", 1)
		propagate(harness.PolicyFor(web).Weights(3, 1))
		Eventually(bindingOf(web)).Should(beFullyApplied())
		Expect(now(replicas(web))).To(Equal("1/-/-"))

		scale(web, 4)
		Eventually(replicas(web)).Should(Equal("3/1/-"))
		before := now(uids(web))
		scale(web, 0)
		Eventually(replicas(web)).Should(Equal("0/0/-"))
		scale(web, 4)
		Eventually(replicas(web)).Should(Equal("3/1/-"))
		Expect(now(uids(web))).To(Equal(before))
	})

	It("are divided by weight among the clusters that a spread allows", func() {
		web, unbounded := ns.Deployment("web", 10), ns.Deployment("unbounded", 6)
		propagate(harness.PolicyFor(web).Weights(1, 2, 3).Spread(policyv1alpha1.SpreadByCluster, 2, 2))
		propagate(harness.PolicyFor(unbounded).Weights(1, 2, 3).Spread(policyv1alpha1.SpreadByCluster, 2, 0))
		Eventually(replicas(web)).Should(Equal("-/4/6"))
		Eventually(replicas(unbounded)).Should(Equal("1/2/3"))
		Eventually(bindingOf(unbounded)).Should(beScheduled())
	})
})
