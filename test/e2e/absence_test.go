package e2e

import (
	"syscall"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"sigs.k8s.io/controller-runtime/pkg/client"

	policyv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/policy/v1alpha1"
	"github.com/flotilla-federation/flotilla/test/harness"
)

var _ = Describe("While an agent is away", func() {
	It("a hub that has restarted evicts no Job on its stored status", func() {
		job := ns.LongJob("batch", 2, 2)
		policy := harness.PolicyFor(job).On(m3.Name).Divided()
		propagate(policy)
		Eventually(on(hub, job)).Should(HaveField("Status.Active", BeEquivalentTo(2)))
		editPolicy(policy, func(spec *policyv1alpha1.PropagationSpec) {
			spec.Placement.ClusterAffinity.ClusterNames = []string{m1.Name, m3.Name}
		})
		start := sandbox.EndAgent(m3, syscall.SIGTERM)
		endJobPods(m3, job, 2, 0)
		Eventually(on(m3, job)).Should(beCompleteWith(2))

		sandbox.CrashHub(ctx)
		taintNoExecute(m3)
		Consistently(bindingOf(job)).Should(And(HaveField("Spec.GracefulEvictionTasks", BeEmpty()), HaveField("Spec.Clusters", ConsistOf(HaveField("Name", m3.Name)))))
		start()
		Eventually(on(hub, job), harness.Patience).Should(beCompleteWith(2))
		Expect(now(copies(job))).To(Equal("-/-/x"))
	})

	It("a custom object that finishes as it is purged directly does not run again, and another moves", func() {
		crd := ns.WidgetCRD()
		propagate(harness.PolicyFor(crd))
		DeferCleanup(func() { remove(crd) })
		policy := harness.PolicyFor(ns.Widget("any")).WholeKind().On(m3.Name).With(func(spec *policyv1alpha1.PropagationSpec) {
			spec.Failover = &policyv1alpha1.Failover{Cluster: &policyv1alpha1.ClusterFailover{PurgeMode: policyv1alpha1.PurgeDirectly}}
		})
		create(policy.Object())
		finished, running := ns.Widget("finished"), ns.Widget("running")
		for _, widget := range []client.Object{finished, running} {
			Eventually(func() error { return hub.Create(ctx, widget) }).Should(Succeed())
			Eventually(bindingOf(widget)).Should(And(beFullyApplied(), haveReport(m3)))
		}
		start := sandbox.EndAgent(m3, syscall.SIGTERM)
		Expect(m3.Patch(ctx, finished.DeepCopy(), client.RawPatch(client.Merge.Type(),
			[]byte(`{"status":{"conditions":[{"type":"Succeeded","status":"True"}]}}`)))).To(Succeed())
		moveTo(policy, m1)
		Eventually(bindingOf(finished)).Should(HaveField("Spec.GracefulEvictionTasks", HaveLen(1)))

		start()
		Eventually(copies(running), harness.Patience).Should(Equal("x/-/-"))
		Eventually(copies(finished)).Should(Equal("-/-/-"))
		Consistently(copies(finished)).Should(Equal("-/-/-"))
	})

	It("a namespace that is deleted and made again ends on the member before its successor's objects arrive", func() {
		Eventually(copies(ns.Object())).Should(Equal("x/x/x"))
		uid := now(uids(ns.Object(), m3))
		start := sandbox.EndAgent(m3, syscall.SIGTERM)
		remove(ns.Object())
		Eventually(copies(ns.Object(), hub), harness.Patience).Should(Equal("-"))
		config := ns.ConfigMap("config", "1")
		create(ns.Object())
		propagate(harness.PolicyFor(config))

		start()
		Eventually(copies(config), harness.Patience).Should(Equal("x/x/x"))
		Expect(now(uids(ns.Object(), m3))).NotTo(Equal(uid))
	})
})
