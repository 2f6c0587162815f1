package e2e

import (
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"

	policyv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/policy/v1alpha1"
	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
	"github.com/flotilla-federation/flotilla/test/harness"
)

var _ = Describe("Deleting", func() {
	var web *appsv1.Deployment
	var policy *harness.Policy
	var placed string

	BeforeEach(func() {
		web = ns.Deployment("web", 3)
		policy = harness.PolicyFor(web).Divided()
		propagate(policy)
		Eventually(bindingOf(web)).Should(beFullyApplied())
		Expect(now(replicas(web))).To(Equal("1/1/1"))
		placed = now(uids(web))
	})

	It("a template removes its copies and every record of them", func() {
		remove(web)
		Eventually(copies(web)).Should(Equal("-/-/-"))
		Eventually(bindingsOf(web)).Should(BeEmpty())
		Eventually(withdrawals).Should(BeEmpty())
	})

	It("a template in the foreground removes its copies", func() {
		kubectl.Run("delete", "deployment/web", here(), "--cascade=foreground")
		Eventually(copies(web)).Should(Equal("-/-/-"))
	})

	It("a template as an orphan releases its copies", func() {
		kubectl.Run("delete", "deployment/web", here(), "--cascade=orphan")
		Eventually(bindingsOf(web)).Should(BeEmpty())
		Eventually(label(web, workv1alpha1.ManagedLabel)).Should(Equal("//"))
		Eventually(withdrawals).Should(BeEmpty())
		Expect(now(uids(web))).To(Equal(placed))
		Expect(now(replicas(web))).To(Equal("1/1/1"))
	})

	It("a template whose policy preserves releases its copies", func() {
		editPolicy(policy, func(spec *policyv1alpha1.PropagationSpec) { spec.PreserveResourcesOnDeletion = new(true) })
		Eventually(bindingOf(web)).Should(HaveField("Spec.PreserveResourcesOnDeletion", Equal(new(true))))
		remove(web)
		Eventually(label(web, workv1alpha1.ManagedLabel)).Should(Equal("//"))
		Eventually(withdrawals).Should(BeEmpty())
		Expect(now(uids(web))).To(Equal(placed))
	})

	It("a binding brings it back as it was", func() {
		before := now(bindingOf(web))
		remove(before)
		Eventually(bindingOf(web)).Should(And(HaveField("UID", Not(Equal(before.UID))), beFullyApplied()))
		Expect(now(bindingOf(web)).Spec.Clusters).To(Equal(before.Spec.Clusters))
		Eventually(withdrawals).Should(BeEmpty())
		Expect(now(uids(web))).To(Equal(placed))
	})

	It("and recreating a template ten times leaves the last version", func() {
		var last *appsv1.Deployment
		for i := range 10 {
			last = ns.Deployment("web", 3)
			last.Spec.Template.Spec.Containers[0].Image = fmt.Sprintf("app:r%d", i)
			if i == 8 {
				last.Spec.Selector = harness.Selector("other")
				last.Spec.Template.Labels = last.Spec.Selector.MatchLabels
			}
			kubectl.Reading(harness.YAML(last)).Run("replace", "--force", "--filename=-")
		}
		uid := now(on(hub, last)).UID
		Eventually(bindingOf(last)).Should(And(HaveField("Spec.Resource.UID", uid), beFullyApplied()))
		Eventually(withdrawals).Should(BeEmpty())
		Expect(now(images(last))).To(Equal("app:r9/app:r9/app:r9"))
		Consistently(uids(last)).Should(Equal(now(uids(last))))
	})
})
