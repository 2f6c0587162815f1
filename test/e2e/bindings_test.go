package e2e

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"sigs.k8s.io/controller-runtime/pkg/client"

	policyv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/policy/v1alpha1"
	workv1alpha2 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha2"
	"github.com/flotilla-federation/flotilla/test/harness"
)

var _ = Describe("An outside edit of a binding's clusters", func() {
	retarget := func(template client.Object, members ...*harness.Server) {
		GinkgoHelper()
		edit(hub, now(bindingOf(template)), func(b *workv1alpha2.ResourceBinding) {
			b.Spec.Clusters = nil
			for _, member := range members {
				b.Spec.Clusters = append(b.Spec.Clusters, workv1alpha2.TargetCluster{Name: member.Name})
			}
		})
	}

	It("places and removes copies for another scheduler", func() {
		config := ns.ConfigMap("config", "1")
		propagate(harness.PolicyFor(config).With(func(spec *policyv1alpha1.PropagationSpec) { spec.SchedulerName = "mine" }))
		Eventually(bindingOf(config)).Should(HaveField("Spec.Clusters", BeEmpty()))

		retarget(config, m1, m2)
		Eventually(bindingOf(config)).Should(And(beFullyApplied(), haveReport(m1), haveReport(m2)))
		Expect(now(copies(config))).To(Equal("x/x/-"))
		retarget(config, m2, m3)
		Eventually(copies(config)).Should(Equal("-/x/x"))
		Eventually(withdrawals).Should(BeEmpty())
	})

	It("is undone by the hub's own scheduler, and leaves no stray copy", func() {
		config := ns.ConfigMap("config", "1")
		propagate(harness.PolicyFor(config).On(m1.Name, m2.Name))
		Eventually(bindingOf(config)).Should(beFullyApplied())

		retarget(config, m2, m3)
		Eventually(bindingOf(config)).Should(HaveField("Spec.Clusters", HaveExactElements(HaveField("Name", m1.Name), HaveField("Name", m2.Name))))
		Eventually(withdrawals).Should(BeEmpty())
		Eventually(copies(config)).Should(Equal("x/x/-"))
	})
})
