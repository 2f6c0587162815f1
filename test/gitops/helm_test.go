package gitops

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gexec"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-federation/flotilla/test/harness"
)

var _ = Describe("Helm", func() {
	const patience = "--timeout=100s"

	It("installs, upgrades, rolls back and uninstalls a release, and waits for the members", func() {
		chart := testdata("shop")
		web, settings, hook := ns.Deployment("shop", 0), ns.ConfigMap("shop", ""), ns.Job("shop-migrate", 1, 1)
		greetings := across(settings, func(c *corev1.ConfigMap) any { return c.Data["greeting"] })
		hookRuns := across(hook, func(job *batchv1.Job) any { return job.Labels["revision"] })

		helm.Run("install", "shop", chart, here(), "--wait", patience)
		Expect(running(web)()).To(Equal("1 shop:v1/2 shop:v1/3 shop:v1"))
		Expect(hookRuns()).To(Equal("1/-/-"))
		Expect(on(hub, hook)()).To(HaveField("Status.Succeeded", BeEquivalentTo(1)))
		// These have no status that Helm could wait for.
		Eventually(greetings).Should(Equal("hello/hello/hello"))
		Eventually(copies(ns.Service("shop"))).Should(Equal("x/x/x"))

		By("an upgrade that changes the policy too")
		helm.Run("upgrade", "shop", chart, here(), "--wait", patience, "--set=image=shop:v2,greeting=hi,replicas=3,weights={1,1,1}")
		Expect(running(web)()).To(Equal("1 shop:v2/1 shop:v2/1 shop:v2"))
		Expect(hookRuns()).To(Equal("2/-/-"))
		Eventually(greetings).Should(Equal("hi/hi/hi"))

		By("a bad image")
		Expect(helm.Fail("upgrade", "shop", chart, here(), "--wait", patience, "--reuse-values", "--set=image=fake/shop:v3,deadline=1")).
			To(ContainSubstring("shop not ready. status: Failed, message: Progress deadline exceeded"))

		By("a rollback")
		helm.Run("rollback", "shop", "1", here(), "--wait", patience)
		Expect(running(web)()).To(Equal("1 shop:v1/2 shop:v1/3 shop:v1"))
		Eventually(greetings).Should(Equal("hello/hello/hello"))

		helm.Run("uninstall", "shop", here(), "--wait", patience)
		for _, template := range []client.Object{web, settings, ns.Service("shop")} {
			Eventually(copies(template)).Should(Equal("-/-/-"))
		}
		// Helm leaves hooks, as in any cluster. This one's policy is long gone.
		kubectl.Run("delete", "job", hook.Name, here())
		Eventually(copies(hook)).Should(Equal("-/-/-"))
		Eventually(leftovers(ns)).Should(BeEmpty())
	})

	It("waits for every member by the rules of Helm 3 too", func() {
		const wait = "--wait=legacy"
		chart := testdata("plain")
		web, standIn := ns.Deployment("web", 2), &appsv1.ReplicaSet{ObjectMeta: ns.Meta("web-rollout")}
		Expect(hub.Create(ctx, harness.PolicyFor(web, standIn).Duplicated().Object())).To(Succeed())

		helm.Run("install", "web", chart, here(), wait, patience)
		Expect(running(web)()).To(Equal("2 app:v1/2 app:v1/2 app:v1"))
		Expect(leftovers(ns)()).NotTo(ContainElement(HaveSuffix("-replicaset")))

		By("a bad image on one member")
		mirror := badImageOn("member3")
		Expect(hub.Create(ctx, mirror)).To(Succeed())
		Eventually(running(web)).Should(Equal("2 app:v1/2 app:v1/rolling"))
		upgrade := helm.Start("upgrade", "web", chart, here(), wait, patience, "--set=image=app:v2")
		Eventually(running(web)).Should(Equal("2 app:v2/2 app:v2/rolling"))
		Eventually(on(hub, standIn)).Should(And(
			HaveField("Spec.Template.Spec.Containers", ConsistOf(HaveField("Image", "app:v2"))), HaveField("Status", BeZero()),
		))
		Expect(upgrade).NotTo(gexec.Exit())
		Expect(hub.Delete(ctx, mirror)).To(Succeed())
		Eventually(upgrade).Should(gexec.Exit(0))
		Expect(running(web)()).To(Equal("2 app:v2/2 app:v2/2 app:v2"))

		helm.Run("uninstall", "web", here(), "--cascade=orphan")
		hub.AwaitGone(standIn)
	})
})
