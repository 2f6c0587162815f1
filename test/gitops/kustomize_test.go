package gitops

import (
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
)

var _ = Describe("kubectl apply --kustomize --prune", func() {
	It("removes from the members what a new version drops", func() {
		apply := func(version string) string {
			GinkgoHelper()
			output := kubectl.Run("apply", "--kustomize", testdata("kustomize/"+version), here(), "--prune", "--selector=app.kubernetes.io/part-of=shop",
				"--prune-allowlist=core/v1/ConfigMap", "--prune-allowlist=apps/v1/Deployment",
				"--prune-allowlist=policy.karmada.io/v1alpha1/PropagationPolicy", "--prune-allowlist=policy.karmada.io/v1alpha1/OverridePolicy")
			kubectl.Run("rollout", "status", "deployment/web", here())
			return output
		}
		web, worker := ns.Deployment("web", 0), ns.Deployment("worker", 0)
		// generated returns the ConfigMap that web reads, whose name has a hash.
		generated := func() *corev1.ConfigMap {
			GinkgoHelper()
			found, err := on(hub, web)()
			Expect(err).NotTo(HaveOccurred())
			return ns.ConfigMap(found.Spec.Template.Spec.Containers[0].EnvFrom[0].ConfigMapRef.Name, "")
		}

		apply("first")
		first := generated()
		Eventually(running(web)).Should(Equal("1 web:v1/1 web:canary/-"))
		Eventually(copies(first)).Should(Equal("x/x/-"))
		Eventually(copies(worker)).Should(Equal("-/-/x"))

		output := apply("second")
		Expect(strings.Split(output, "\n")).To(ContainElements(
			"configmap/"+first.Name+" pruned", "deployment.apps/worker pruned",
			"propagationpolicy.policy.karmada.io/worker pruned", "overridepolicy.policy.karmada.io/canary pruned",
		))
		Expect(strings.Count(output, "pruned")).To(Equal(4))
		second := generated()
		Eventually(running(web)).Should(Equal("1 web:v1/1 web:v1/-"))
		Eventually(copies(second)).Should(Equal("x/x/-"))
		Eventually(copies(first)).Should(Equal("-/-/-"))
		Eventually(copies(worker)).Should(Equal("-/-/-"))
		Eventually(leftovers(ns)).Should(ConsistOf("PropagationPolicy/web", "ResourceBinding/web-deployment", "ResourceBinding/"+second.Name+"-configmap"))

		By("applying it again")
		Expect(apply("second")).NotTo(ContainSubstring("pruned"))
		Expect(kubectl.Run("diff", "--kustomize", testdata("kustomize/second"), here())).To(BeEmpty())
	})
})
