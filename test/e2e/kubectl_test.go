package e2e

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/flotilla-federation/flotilla/test/harness"
)

var _ = Describe("Stock kubectl", func() {
	DescribeTable("applies and diffs", func(mode string) {
		web := ns.Deployment("web", 3)
		policy := harness.PolicyFor(web).Divided()
		manifests := func() harness.Command { return kubectl.Reading(harness.YAML(policy.Object(), web)) }
		manifests().Run("apply", mode, "--filename=-")
		Eventually(replicas(web)).Should(Equal("1/1/1"))
		kubectl.Run("rollout", "status", "deployment/web", here())
		Expect(manifests().Run("diff", mode, "--filename=-")).To(BeEmpty())

		web.Spec.Template.Spec.Containers[0].Image = "app:v2"
		policy.On(m1.Name)
		Expect(manifests().Try("diff", mode, "--filename=-")).To(And(HaveField("Code", 1), HaveField("Stdout", MatchRegexp(`\+.*image: app:v2`))))
		manifests().Run("apply", mode, "--filename=-")
		Eventually(images(web)).Should(Equal("app:v2/-/-"))
	}, Entry("on the client", "--server-side=false"), Entry("on the server", "--server-side"))

	It("scales, patches, waits and prints columns", func() {
		web := ns.Deployment("web", 3)
		propagate(harness.PolicyFor(web).Named("split").Priority(7).Divided())
		kubectl.Run("scale", "deployment/web", here(), "--replicas=6")
		kubectl.Run("patch", "deployment/web", here(), "--patch", `{"spec":{"template":{"spec":{"containers":[{"name":"app","image":"app:v2"}]}}}}`)
		kubectl.Run("rollout", "status", "deployment/web", here())
		Expect(now(replicas(web))).To(Equal("2/2/2"))
		Expect(now(images(web))).To(Equal("app:v2/app:v2/app:v2"))
		kubectl.Run("wait", "rb/web-deployment", here(), "--for=condition=FullyApplied")

		Expect(kubectl.Run("get", "deploy,pp,rb", here())).To(And(
			MatchRegexp(`web +6/6 +6 +6`),
			MatchRegexp(`NAME +CONFLICT-RESOLUTION +PRIORITY +AGE\n.*split +Abort +7`),
			MatchRegexp(`NAME +SCHEDULED +FULLYAPPLIED +AGE\n.*web-deployment +True +True`)))
		Expect(kubectl.Run("get", "clusters")).To(MatchRegexp(`NAME +VERSION +MODE +READY +AGE\nmember1 +v1\.\S+ +Push +True`))
		Expect(kubectl.Run("api-resources", "--categories=karmada-io")).To(And(MatchRegexp(` cpp `), MatchRegexp(` crb `)))
	})

	It("explains a policy's fields", func() {
		Expect(kubectl.Run("explain", "pp.spec.placement")).To(ContainSubstring("spreadConstraints"))
	})

	It("reports the hub's version of Kubernetes", func() {
		Expect(kubectl.Try("version")).To(And(HaveField("Code", 0), HaveField("Stdout", MatchRegexp(`Server Version: v1\.\d+\.\d+`)), HaveField("Stderr", "")))
	})
})
