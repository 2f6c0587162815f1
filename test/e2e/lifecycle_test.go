package e2e

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
	policyv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/policy/v1alpha1"
	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
	workv1alpha2 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha2"
	"github.com/flotilla-federation/flotilla/test/harness"
)

var _ = Describe("A policy's life cycle", func() {
	type spec = policyv1alpha1.PropagationSpec
	var config *corev1.ConfigMap

	preempting := func(s *spec) { s.Preemption = policyv1alpha1.PreemptAlways }
	lazy := func(s *spec) { s.ActivationPreference = policyv1alpha1.LazyActivation }
	change := func(value string) {
		GinkgoHelper()
		edit(hub, config, func(c *corev1.ConfigMap) { c.Data["value"] = value })
	}

	BeforeEach(func() { config = ns.ConfigMap("config", "1") })

	It("lets a preempting policy in once it is the stronger, and keeps the binding", func() {
		holder := harness.PolicyFor(config).Named("holder").Priority(5).On(m1.Name)
		propagate(holder)
		Eventually(copies(config)).Should(Equal("x/-/-"))
		before := now(bindingOf(config))
		createActivePolicy(harness.PolicyFor(config).Named("challenger").Priority(5).On(m2.Name).With(preempting))
		Consistently(copies(config)).Should(Equal("x/-/-"))

		editPolicy(holder, func(s *spec) { s.Priority = new(int32(4)) })
		Eventually(copies(config)).Should(Equal("-/x/-"))
		Expect(now(bindingOf(config))).To(And(beClaimedBy("challenger"), HaveField("UID", before.UID)))
	})

	It("lets a namespaced policy preempt any cluster-wide one", func() {
		propagate(harness.PolicyFor(config).ClusterWide().Priority(100).On(m1.Name))
		Eventually(copies(config)).Should(Equal("x/-/-"))
		create(harness.PolicyFor(config).On(m2.Name).With(preempting).Object())
		Eventually(copies(config)).Should(Equal("-/x/-"))
		Expect(now(on(hub, config)).Labels).NotTo(HaveKey(policyv1alpha1.ClusterIDLabel))
	})

	It("has a Lazy policy wait for the next change of an object that was there first", func() {
		create(config)
		createActivePolicy(harness.PolicyFor(config).Named("lazy").On(m1.Name).With(lazy))
		Eventually(on(hub, config)).Should(beClaimedBy("lazy"))
		setLabel(hub, config, "example.karmada.io/steering", "x")
		Consistently(bindingsOf(config)).Should(BeEmpty())

		change("2")
		Eventually(values(config)).Should(Equal("2/-/-"))
	})

	It("has an edit of a Lazy policy wait too, but not a new object", func() {
		policy := harness.PolicyFor(config).On(m1.Name).With(lazy)
		propagate(policy)
		Eventually(values(config)).Should(Equal("1/-/-"))

		editPolicy(policy, func(s *spec) { s.Placement.ClusterAffinity.ClusterNames = []string{m2.Name} })
		Consistently(values(config)).Should(Equal("1/-/-"))
		change("2")
		Eventually(values(config)).Should(Equal("-/2/-"))
	})

	It("sends nothing before its dependentOverrides exist", func() {
		propagate(harness.PolicyFor(config).On(m1.Name).With(func(s *spec) { s.DependentOverrides = []string{"tier"} }))
		Eventually(eventsIn(ns, "")).Should(And(ContainSubstring("ApplyPolicyFailed"), ContainSubstring("tier")))
		Expect(now(bindingsOf(config))).To(BeEmpty())

		create(&policyv1alpha1.OverridePolicy{ObjectMeta: ns.Meta("tier"), Spec: policyv1alpha1.OverrideSpec{
			Overriders: policyv1alpha1.Overriders{LabelsOverrider: []policyv1alpha1.MapOverrider{
				{Operator: policyv1alpha1.OperatorAdd, Value: map[string]string{"tier": "gold"}},
			}},
		}})
		Eventually(copies(config)).Should(Equal("x/-/-"))
		Expect(now(label(config, "tier"))).To(Equal("gold/-/-"))
	})

	It("suspends dispatching to some clusters or to all, but not deletion", func() {
		policy := harness.PolicyFor(config)
		propagate(policy)
		Eventually(values(config)).Should(Equal("1/1/1"))
		suspend := func(suspension policyv1alpha1.Suspension) {
			GinkgoHelper()
			editPolicy(policy, func(s *spec) { s.Suspension = &suspension })
			Eventually(bindingOf(config)).Should(HaveField("Spec.Suspension", HaveValue(HaveField("Suspension", suspension))))
		}

		suspend(policyv1alpha1.Suspension{DispatchingOnClusters: &policyv1alpha1.SuspendedClusters{ClusterNames: []string{m2.Name}}})
		change("2")
		Eventually(values(config)).Should(Equal("2/1/2"))
		Eventually(bindingOf(config)).Should(haveReport(m2, HaveField("AppliedMessage", ContainSubstring("suspended"))))

		suspend(policyv1alpha1.Suspension{Dispatching: new(true)})
		Eventually(worksOf(config)).Should(HaveEach(haveCondition(workv1alpha1.ConditionDispatching, metav1.ConditionFalse)))
		change("3")
		edit(m1, config, func(c *corev1.ConfigMap) { c.Data["value"] = "mine" })
		Consistently(values(config)).Should(Equal("mine/1/2"))
		remove(config)
		Eventually(copies(config)).Should(Equal("-/-/-"))
	})

	It("keeps a held Deployment Available", func() {
		web := ns.Deployment("web", 1)
		policy := harness.PolicyFor(web)
		propagate(policy)
		available := haveCondition("Available", metav1.ConditionTrue)
		Eventually(on(hub, web)).Should(available)
		remove(policy.Object())
		Eventually(on(hub, web)).Should(HaveField("Labels", Not(HaveKey(policyv1alpha1.IDLabel))))
		kubectl.Run("rollout", "status", "deployment/web", here())
		kubectl.Run("set", "image", "deployment/web", "app=app:v2", here())
		Eventually(on(hub, web)).Should(haveCondition("Progressing", metav1.ConditionTrue, HaveField("Message", ContainSubstring("(held)"))))
		Expect(now(on(hub, web))).To(available)
	})

	It("keeps a binding's own suspension of scheduling through edits of the policy", func() {
		policy := harness.PolicyFor(config).On(m1.Name)
		propagate(policy)
		Eventually(bindingOf(config)).Should(beFullyApplied())
		halt := func(halted bool) {
			GinkgoHelper()
			edit(hub, now(bindingOf(config)), func(b *workv1alpha2.ResourceBinding) {
				b.Spec.Suspension = &workv1alpha2.Suspension{Scheduling: &halted}
			})
		}

		halt(true)
		editPolicy(policy, func(s *spec) { s.Placement.ClusterAffinity.ClusterNames = []string{m2.Name} })
		Eventually(bindingOf(config)).Should(HaveField("Spec.Placement.ClusterAffinity.ClusterNames", ConsistOf(m2.Name)))
		Consistently(copies(config)).Should(Equal("x/-/-"))
		halt(false)
		Eventually(copies(config)).Should(Equal("-/x/-"))
	})

	It("preserves copies through a move and a deletion, and cuts their ties", func() {
		policy := harness.PolicyFor(config).On(m1.Name, m2.Name).With(func(s *spec) { s.PreserveResourcesOnDeletion = new(true) })
		propagate(policy)
		Eventually(label(config, workv1alpha1.ManagedLabel)).Should(Equal("true/true/-"))
		before := now(uids(config))

		editPolicy(policy, func(s *spec) { s.Placement.ClusterAffinity.ClusterNames = []string{m2.Name} })
		Eventually(label(config, workv1alpha1.ManagedLabel)).Should(Equal("/true/-"))
		remove(config)
		Eventually(label(config, workv1alpha1.ManagedLabel)).Should(Equal("//-"))
		Eventually(withdrawals).Should(BeEmpty())
		Expect(now(uids(config))).To(Equal(before))
		Expect(now(on(m2, config)).Annotations).To(Equal(map[string]string{workv1alpha1.ConflictResolutionAnnotation: "abort"}))
	})

	It("rejects to delete a protected object or Cluster", func() {
		rejection := MatchError(ContainSubstring("This resource is protected"))
		create(config)
		setLabel(hub, config, policyv1alpha1.DeletionProtectedLabel, policyv1alpha1.ProtectedAlways)
		Expect(hub.Delete(ctx, config)).To(rejection)
		Expect(hub.DeleteAllOf(ctx, &corev1.ConfigMap{}, inNamespace())).To(rejection)
		Expect(hub.Delete(ctx, ns.Object())).To(MatchError(ContainSubstring("configmaps/" + config.Name + " has the label")))
		setLabel(hub, config, policyv1alpha1.DeletionProtectedLabel, "Never")
		Expect(hub.Delete(ctx, config)).To(Succeed())

		editCluster(m3, func(c *clusterv1alpha1.Cluster) {
			metav1.SetMetaDataLabel(&c.ObjectMeta, policyv1alpha1.DeletionProtectedLabel, policyv1alpha1.ProtectedAlways)
		})
		Expect(hub.Delete(ctx, clusterOf(m3), client.DryRunAll)).To(rejection)
	})
})
