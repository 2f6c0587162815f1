package e2e

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/types"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/rand"

	policyv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/policy/v1alpha1"
	"github.com/flotilla-federation/flotilla/test/harness"
)

// createActivePolicy creates a policy for ConfigMaps, and returns once the hub is known to act on it.
func createActivePolicy(policy *harness.Policy) {
	GinkgoHelper()
	probe := ns.ConfigMap("probe-"+rand.String(5), "")
	obj := policy.AlsoFor(probe).Object()
	create(obj, probe)
	Eventually(on(hub, probe)).Should(HaveField("Annotations", ContainElement(obj.GetName())))
}

func beClaimedBy(policy string) types.GomegaMatcher {
	return HaveField("Annotations", HaveKeyWithValue(policyv1alpha1.NameAnnotation, policy))
}

var _ = Describe("A template is claimed", func() {
	var config *corev1.ConfigMap

	BeforeEach(func() {
		config = ns.ConfigMap("config", "1")
		config.Labels = map[string]string{"track": "stable"}
	})

	It("by the policy of highest priority, and by any PropagationPolicy before a cluster-wide one", func() {
		createActivePolicy(harness.PolicyFor(config).ClusterWide().Priority(100).On(m1.Name))
		createActivePolicy(harness.PolicyFor(config).Named("a").Priority(1).On(m2.Name))
		createActivePolicy(harness.PolicyFor(config).Named("b").Priority(2).Labelled("track", "stable").On(m3.Name))
		create(config)
		Eventually(bindingOf(config)).Should(And(beFullyApplied(), beClaimedBy("b")))
		Expect(now(copies(config))).To(Equal("-/-/x"))
	})

	It("among equals, by the most exact selector and then the first name", func() {
		createActivePolicy(harness.PolicyFor(config).Named("a").Labelled("track", "stable"))
		createActivePolicy(harness.PolicyFor(config).Named("c"))
		createActivePolicy(harness.PolicyFor(config).Named("b"))
		create(config)
		Eventually(on(hub, config)).Should(beClaimedBy("b"))
	})

	It("as it is created, with no second write", func() {
		createActivePolicy(harness.PolicyFor(config).Named("all").WholeKind().On(m1.Name))
		Expect(hub.Create(ctx, config)).To(Succeed())
		Expect(config).To(beClaimedBy("all"))
		Eventually(copies(config)).Should(Equal("x/-/-"))
		Expect(now(on(hub, config)).ResourceVersion).To(Equal(config.ResourceVersion))

		// Admission leaves a Lazy policy's claim to the controller.
		other := ns.ConfigMap("other", "1")
		createActivePolicy(harness.PolicyFor(other).Named("lazy").Priority(1).On(m2.Name).With(func(spec *policyv1alpha1.PropagationSpec) {
			// The policy "all" claims the probe if the hub sees that before this policy.
			spec.ActivationPreference, spec.Preemption = policyv1alpha1.LazyActivation, policyv1alpha1.PreemptAlways
		}))
		Expect(hub.Create(ctx, other)).To(Succeed())
		Expect(other.Annotations).To(BeEmpty())
		Eventually(copies(other)).Should(Equal("-/x/-"))
	})

	It("by a cluster-wide policy that is made later", func() {
		create(config, harness.PolicyFor(config).ClusterWide().WholeKind().On(m2.Name).Object())
		Eventually(copies(config)).Should(Equal("-/x/-"))
		Expect(now(on(hub, config)).Labels).To(HaveKey(policyv1alpha1.ClusterIDLabel))
	})

	It("for good, even when a better policy appears", func() {
		propagate(harness.PolicyFor(config).Named("first").On(m1.Name))
		Eventually(copies(config)).Should(Equal("x/-/-"))
		createActivePolicy(harness.PolicyFor(config).Named("better").Priority(10).On(m2.Name))

		edit(hub, config, func(c *corev1.ConfigMap) { c.Data["value"] = "2" })
		Eventually(values(config)).Should(Equal("2/-/-"))
		Expect(now(on(hub, config))).To(beClaimedBy("first"))
	})

	It("anew when it is relabelled", func() {
		createActivePolicy(harness.PolicyFor(config).Named("canary").Labelled("track", "canary").On(m2.Name))
		propagate(harness.PolicyFor(config).Named("stable").Labelled("track", "stable").On(m1.Name))
		Eventually(copies(config)).Should(Equal("x/-/-"))

		setLabel(hub, config, "track", "canary")
		Eventually(copies(config)).Should(Equal("-/x/-"))
		Eventually(on(hub, config)).Should(beClaimedBy("canary"))
	})

	It("until its policy is deleted, which holds the copies as they are", func() {
		policy := harness.PolicyFor(config)
		propagate(policy)
		Eventually(values(config)).Should(Equal("1/1/1"))

		remove(policy.Object())
		Eventually(copies(policy.Object(), hub)).Should(Equal("-"))
		Eventually(on(hub, config)).Should(HaveField("Labels", Not(HaveKey(policyv1alpha1.IDLabel))))
		Eventually(bindingOf(config)).Should(beHeldFor("policy"))
		edit(hub, config, func(c *corev1.ConfigMap) { c.Data["value"] = "2" })
		Consistently(values(config)).Should(Equal("1/1/1"))

		remove(config)
		Eventually(copies(config)).Should(Equal("-/-/-"))
	})

	It("by a policy that takes the place of a deleted one", func() {
		web := ns.Deployment("web", 3)
		old := harness.PolicyFor(web).Named("old").Divided()
		propagate(old)
		Eventually(replicas(web)).Should(Equal("1/1/1"))
		before := now(uids(web))

		remove(old.Object())
		create(harness.PolicyFor(web).Named("new").Divided().Object())
		setImage(web, "app:v2")
		Eventually(images(web)).Should(Equal("app:v2/app:v2/app:v2"))
		Eventually(on(hub, web)).Should(beClaimedBy("new"))
		Eventually(bindingOf(web)).Should(And(beClaimedBy("new"), beFullyApplied()))
		Expect(now(uids(web))).To(Equal(before))
	})
})
