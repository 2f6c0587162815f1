package e2e

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
	"github.com/flotilla-federation/flotilla/test/harness"
)

var _ = Describe("karmadactl", func() {
	taints := func() []corev1.Taint { return now(on(hub, clusterOf(m2))).Spec.Taints }

	It("applies, gets, describes and deletes", func() {
		web := ns.Deployment("web", 1)
		manifests := karmadactl.Reading(harness.YAML(harness.PolicyFor(web).Object(), web))
		manifests.Run("apply", "--filename=-")
		Eventually(bindingOf(web)).Should(beFullyApplied())
		Expect(karmadactl.Run("get", "rb", here())).To(MatchRegexp(`web-deployment .*True +True`))
		Expect(karmadactl.Run("get", "clusters", "--karmada-context", harness.HubContext)).To(MatchRegexp(`member2 .*Push +True`))
		Expect(karmadactl.Run("describe", "deployment/web", here())).To(MatchRegexp(`Image: +app:v1`))

		manifests.Run("delete", "--filename=-")
		Eventually(copies(web)).Should(Equal("-/-/-"))
	})

	It("cordons a cluster, which keeps what it has and gets nothing new until it is uncordoned", func() {
		old, fresh := ns.ConfigMap("old", "1"), ns.ConfigMap("fresh", "1")
		propagate(harness.PolicyFor(old))
		Eventually(copies(old)).Should(Equal("x/x/x"))

		restoreLater(m2)
		karmadactl.Run("cordon", m2.Name)
		Expect(taints()).To(ConsistOf(And(HaveField("Key", clusterv1alpha1.TaintUnschedulable), HaveField("Effect", corev1.TaintEffectNoSchedule))))
		awaitClustersSeen()
		propagate(harness.PolicyFor(fresh))
		Eventually(bindingOf(fresh)).Should(beFullyApplied())
		Expect(now(copies(fresh))).To(Equal("x/-/x"))
		Expect(now(copies(old))).To(Equal("x/x/x"))

		karmadactl.Run("uncordon", m2.Name)
		Expect(taints()).To(BeEmpty())
		Eventually(copies(fresh)).Should(Equal("x/x/x"))
	})

	It("adds, changes and removes a taint", func() {
		restoreLater(m2)
		karmadactl.Run("taint", "clusters", m2.Name, "team=red:NoSchedule")
		Expect(karmadactl.Fail("taint", "clusters", m2.Name, "team=blue:NoSchedule")).To(ContainSubstring("--overwrite"))
		Expect(taints()).To(ConsistOf(And(HaveField("Key", "team"), HaveField("Value", "red"))))
		karmadactl.Run("taint", "clusters", m2.Name, "team=blue:NoSchedule", "--overwrite")
		Expect(taints()).To(ConsistOf(HaveField("Value", "blue")))
		karmadactl.Run("taint", "clusters", m2.Name, "team:NoSchedule-")
		Expect(taints()).To(BeEmpty())
	})

	It("names a cluster that does not exist", func() {
		Expect(karmadactl.Fail("cordon", "atlantis")).To(MatchRegexp(`atlantis.* not found`))
	})

	It("prints its version and shell completion without a hub", func() {
		Expect(karmadactl.Using("").Run("version")).To(ContainSubstring("karmadactl"))
		Expect(karmadactl.Using("").Run("completion", "bash")).To(ContainSubstring("__start_karmadactl"))
	})
})
