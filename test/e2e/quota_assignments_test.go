package e2e

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	policyv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/policy/v1alpha1"
	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
	"github.com/flotilla-federation/flotilla/test/harness"
)

// assignedQuota builds a quota that gives each of the members one CPU.
func assignedQuota(members ...*harness.Server) *federatedQuota {
	budget := &federatedQuota{ObjectMeta: ns.Meta("budget"), Spec: policyv1alpha1.QuotaSpec{Overall: harness.CPU("10")}}
	for _, member := range members {
		budget.Spec.StaticAssignments = append(budget.Spec.StaticAssignments, policyv1alpha1.StaticAssignment{ClusterName: member.Name, Hard: harness.CPU("1")})
	}
	return budget
}

func memberQuota() *corev1.ResourceQuota { return &corev1.ResourceQuota{ObjectMeta: ns.Meta("budget")} }

func assignedCPU(servers ...*harness.Server) func() (string, error) {
	return across(memberQuota(), func(q *corev1.ResourceQuota) any { return q.Spec.Hard.Cpu() }, servers...)
}

var _ = Describe("A quota's static assignments", func() {
	It("reach members, are summed, and are withdrawn through an outage and a crash", func() {
		budget := assignedQuota(m1, m2, m3)
		create(budget)
		Eventually(assignedCPU()).Should(Equal("1/1/1"))
		var works workv1alpha1.WorkList
		Expect(hub.List(ctx, &works, client.MatchingLabels{policyv1alpha1.QuotaNamespaceLabel: string(ns), policyv1alpha1.QuotaNameLabel: "budget"})).To(Succeed())
		Expect(works.Items).To(HaveLen(3))
		propagate(harness.PolicyFor(meteredDeployment("web", 3)).Weights(1, 2))
		Eventually(quotaUsed(budget)).Should(Equal("300m"))
		kept := now(uids(memberQuota(), m1, m2))

		resume := pause(m3)
		edit(hub, budget, func(q *federatedQuota) {
			q.Spec.StaticAssignments = q.Spec.StaticAssignments[:2]
			q.Spec.StaticAssignments[1].Hard = harness.CPU("2")
		})
		sandbox.CrashHub(ctx)
		Consistently(quotaUsed(budget)).Should(Equal("300m"))
		Eventually(withdrawals).Should(ConsistOf(HaveField("Spec.Entries", ConsistOf(HaveField("Cluster", m3.Name)))))
		resume()
		Eventually(assignedCPU()).Should(Equal("1/2/-"))
		Eventually(withdrawals).Should(BeEmpty())
		Expect(now(uids(memberQuota(), m1, m2))).To(Equal(kept))
	})

	It("go with the quota, come with its successor, and do not hold up their namespace", func() {
		create(assignedQuota(m1, m2))
		Eventually(assignedCPU()).Should(Equal("1/1/-"))
		remove(assignedQuota())
		Eventually(func() error { return hub.Create(ctx, assignedQuota(m2, m3)) }).Should(Succeed())
		Eventually(assignedCPU()).Should(Equal("-/1/1"))

		remove(ns.Object())
		Eventually(copies(assignedQuota(), hub), harness.Patience).Should(Equal("-"))
		Eventually(assignedCPU()).Should(Equal("-/-/-"))
		Eventually(withdrawals).Should(BeEmpty())
	})

	It("do not fight a propagated ResourceQuota of the same name", func() {
		rival := memberQuota()
		rival.Spec.Hard = harness.CPU("7")
		propagate(harness.PolicyFor(rival).On(m1.Name))
		Eventually(assignedCPU()).Should(Equal("7/-/-"))
		create(assignedQuota(m1, m2))
		Eventually(assignedCPU()).Should(Equal("7/1/-"))
		Eventually(bindingOf(rival)).Should(beHeldFor("FederatedResourceQuota budget"))
		Eventually(eventsIn(ns, "reason=SyncWorkFailed")).
			Should(ContainSubstring("same name on [member1]"))

		remove(rival)
		Eventually(assignedCPU()).Should(Equal("1/1/-"))
	})
})
