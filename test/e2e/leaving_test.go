package e2e

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
	flotillav1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/flotilla/v1alpha1"
	policyv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/policy/v1alpha1"
	workv1alpha2 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha2"
	"github.com/flotilla-federation/flotilla/test/harness"
)

var _ = Describe("An application that leaves a cluster", func() {
	type spec = policyv1alpha1.PropagationSpec
	var (
		web     *appsv1.Deployment
		config  *corev1.ConfigMap
		service *corev1.Service
		policy  *harness.Policy
	)

	sendTo := func(names ...string) {
		GinkgoHelper()
		editPolicy(policy, func(s *spec) { s.Placement.ClusterAffinity.ClusterNames = names })
	}
	// all observes the Deployment's replicas, and the copies of its ConfigMap and its Service.
	all := func() string { return now(replicas(web)) + " " + now(copies(config)) + " " + now(copies(service)) }
	identities := func(member *harness.Server) []string {
		return []string{now(uids(web, member)), now(uids(config, member)), now(uids(service, member))}
	}

	BeforeEach(func() {
		web, config, service = ns.Deployment("web", 4), ns.ConfigMap("first", "1"), ns.Service("web")
		harness.UseConfigMap(&web.Spec.Template.Spec, config.Name)
		create(config)
		policy = harness.PolicyFor(service, web).With(func(s *spec) { s.PropagateDeps = true })
	})

	It("is held by a typo, and serves until its replacement is healthy", func() {
		propagate(policy.On(m3.Name))
		Eventually(on(hub, web)).Should(haveReadyReplicas(4))
		Eventually(all).Should(Equal("-/-/4 -/-/x -/-/x"))
		before := identities(m3)

		sendTo("membr3")
		Eventually(bindingOf(web)).Should(And(haveCondition(workv1alpha2.ConditionHeld, metav1.ConditionTrue),
			haveCondition(workv1alpha2.ConditionScheduled, metav1.ConditionFalse, HaveField("Message", HaveSuffix("the copy on member3 is held where it is")))))
		Consistently(all).Should(Equal("-/-/4 -/-/x -/-/x"))

		unblock := blockPods(m2)
		sendTo(m2.Name)
		Eventually(all).Should(Equal("-/4/4 -/x/x -/x/x"))
		sandbox.CrashHub(ctx)
		Eventually(worksOf(web)).Should(HaveEach(HaveField("Status.ManifestStatuses", HaveLen(1))))
		Consistently(all).Should(Equal("-/4/4 -/x/x -/x/x"))
		Expect(identities(m3)).To(Equal(before))

		unblock()
		Eventually(all).Should(Equal("-/4/- -/x/- -/x/-"))

		By("going at once if the policy asks for that")
		editPolicy(policy, func(s *spec) { s.Placement.WhenUnschedulable = policyv1alpha1.UnschedulableDelete })
		sendTo("membr2")
		Eventually(all).Should(Equal("-/-/- -/-/- -/-/-"))
	})

	It("keeps replicas that only change their cluster, and is left as it was by a taint that goes again", func() {
		propagate(policy.On(m1.Name, m2.Name).Weights(3, 1))
		Eventually(on(hub, web)).Should(haveReadyReplicas(4))
		Eventually(all).Should(Equal("3/1/- x/x/- x/x/-"))
		before, unblock := identities(m1), blockPods(m2)

		editCluster(m1, func(c *clusterv1alpha1.Cluster) {
			c.Spec.Taints = []corev1.Taint{{Key: "e2e.flotilla.dev/evict", Effect: corev1.TaintEffectNoExecute}}
		})
		Eventually(bindingOf(service)).Should(HaveField("Spec.GracefulEvictionTasks", HaveLen(1)))
		Eventually(all).Should(Equal("3/4/- x/x/- x/x/-"))
		Consistently(all).Should(Equal("3/4/- x/x/- x/x/-"))
		edit(hub, clusterOf(m1), func(c *clusterv1alpha1.Cluster) { c.Spec.Taints = nil })
		Eventually(all).Should(Equal("3/1/- x/x/- x/x/-"))
		Eventually(bindingOf(service)).Should(And(beFullyApplied(), HaveField("Spec.GracefulEvictionTasks", BeEmpty())))
		Expect(identities(m1)).To(Equal(before))

		editPolicy(policy, func(s *spec) { s.Placement.ReplicaScheduling.WeightPreference.StaticWeightList[1].Weight = 9 })
		Eventually(replicas(web)).Should(Equal("3/3/-"))
		Consistently(replicas(web)).Should(Equal("3/3/-"))
		unblock()
		Eventually(replicas(web)).Should(Equal("1/3/-"))
	})

	It("leaves its old configuration on each member until that has rolled out", func() {
		next := ns.ConfigMap("second", "2")
		create(next)
		propagate(policy.On(m1.Name, m3.Name))
		Eventually(on(hub, web)).Should(haveReadyReplicas(8))
		Eventually(copies(config)).Should(Equal("x/-/x"))

		unblock := blockPods(m3)
		edit(hub, web, func(d *appsv1.Deployment) { harness.UseConfigMap(&d.Spec.Template.Spec, next.Name) })
		Eventually(copies(next)).Should(Equal("x/-/x"))
		Eventually(copies(config)).Should(Equal("-/-/x"))
		Consistently(copies(config)).Should(Equal("-/-/x"))
		unblock()
		Eventually(copies(config)).Should(Equal("-/-/-"))
	})

	It("is taken by no other policy while its namespace is deleted", func() {
		config = ns.ConfigMap("kept", "1")
		propagate(harness.PolicyFor(config).On(m1.Name).With(func(s *spec) { s.PreserveResourcesOnDeletion = new(true) }))
		Eventually(copies(config)).Should(Equal("x/-/-"))
		create(harness.PolicyFor(config).ClusterWide().Named(string(ns)).On(m2.Name).Object())
		// A rejection makes the object outlast its policy.
		rule, enforcement := ns.AdmissionPolicy("false", "not yet", []string{"configmaps"}, admissionregistrationv1.Delete)
		create(rule, enforcement)
		Eventually(func() error { return hub.Delete(ctx, config, client.DryRunAll) }).Should(MatchError(ContainSubstring("not yet")))

		remove(ns.Object())
		Eventually(func() string {
			return kubectl.Run("get", "propagationpolicies,resourcebindings", here(), "--output=name")
		}).Should(BeEmpty())
		Consistently(copies(config)).Should(Equal("x/-/-"))
		Expect(now(on(hub, config)).Labels).NotTo(HaveKey(policyv1alpha1.ClusterIDLabel))

		remove(enforcement)
		Eventually(func() error { return client.IgnoreNotFound(hub.Delete(ctx, config)) }).Should(Succeed())
		Eventually(label(config, flotillav1alpha1.PreservedLabel)).Should(Equal("true/-/-"))
	})
})
