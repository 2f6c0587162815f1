package e2e

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	policyv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/policy/v1alpha1"
	"github.com/flotilla-federation/flotilla/test/harness"
)

var _ = Describe("A namespace", func() {
	It("follows to every member with no policy, and goes with its contents", func() {
		propagate(harness.PolicyFor(ns.ConfigMap("config", "1")))
		setLabel(hub, ns.Object(), "team", "shop")
		Eventually(label(ns.Object(), "team")).Should(Equal("shop/shop/shop"))
		Expect(now(bindingsOf(ns.Object()))).To(BeEmpty())

		remove(ns.Object())
		Eventually(copies(ns.Object(), hub, m1, m2, m3), harness.Patience).Should(Equal("-/-/-/-"))
		Eventually(withdrawals).Should(BeEmpty())
	})

	It("stays on the hub if it opts out or is reserved", func() {
		skipped, reserved, later := (ns + "-skipped").Object(), ("kube-" + ns).Object(), (ns + "-later").Object()
		skipped.Labels = map[string]string{policyv1alpha1.SkipAutoPropagationLabel: "True"}
		create(skipped, reserved, later)
		Eventually(copies(later)).Should(Equal("x/x/x"))
		Consistently(copies(skipped)).Should(Equal("-/-/-"))
		Expect(now(copies(reserved))).To(Equal("-/-/-"))
	})

	It("that opts out later is not removed", func() {
		Eventually(copies(ns.Object())).Should(Equal("x/x/x"))
		setLabel(hub, ns.Object(), policyv1alpha1.SkipAutoPropagationLabel, "true")
		Consistently(across(ns.Object(), func(n *corev1.Namespace) any { return n.Status.Phase })).Should(Equal("Active/Active/Active"))
	})
})
