package e2e

import (
	"net/netip"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	policyv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/policy/v1alpha1"
	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
	workv1alpha2 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha2"
	"github.com/flotilla-federation/flotilla/test/harness"
)

var _ = Describe("A member's copy", func() {
	It("is repaired when it is changed or deleted there", func() {
		config := ns.ConfigMap("config", "wanted")
		propagate(harness.PolicyFor(config))
		Eventually(values(config)).Should(Equal("wanted/wanted/wanted"))

		edit(m1, config, func(c *corev1.ConfigMap) { c.Data["value"] = "drifted" })
		edit(m2, config, func(c *corev1.ConfigMap) { c.Data = nil })
		Expect(m3.Delete(ctx, config)).To(Succeed())
		Eventually(values(config)).Should(Equal("wanted/wanted/wanted"))
	})

	It("loses a field that the template drops, and keeps those that only the member set", func() {
		config := ns.ConfigMap("config", "1")
		config.Labels, config.Data["dropped"] = map[string]string{"dropped": "yes"}, "yes"
		propagate(harness.PolicyFor(config).On(m1.Name))
		Eventually(label(config, "dropped", m1)).Should(Equal("yes"))
		edit(m1, config, func(c *corev1.ConfigMap) { c.Labels["local"], c.Data["local"] = "yes", "yes" })

		edit(hub, config, func(c *corev1.ConfigMap) {
			delete(c.Labels, "dropped")
			c.Data = map[string]string{"value": "2"}
		})
		Eventually(on(m1, config)).Should(And(
			HaveField("Data", Equal(map[string]string{"value": "2", "local": "yes"})),
			HaveField("Labels", And(HaveKey("local"), Not(HaveKey("dropped"))))))
	})

	It("keeps its own replica count when the template says so", func() {
		web := ns.Deployment("web", 2)
		web.Labels = map[string]string{workv1alpha1.RetainReplicasLabel: "true"}
		propagate(harness.PolicyFor(web))
		Eventually(replicas(web)).Should(Equal("2/2/2"))
		edit(m1, web, func(d *appsv1.Deployment) { d.Spec.Replicas = new(int32(3)) })

		setImage(web, "app:v2")
		Eventually(images(web)).Should(Equal("app:v2/app:v2/app:v2"))
		Expect(now(replicas(web))).To(Equal("3/2/2"))
	})

	It("may repeat the name of an environment variable", func() {
		web := ns.Deployment("web", 1)
		web.Spec.Template.Spec.Containers[0].Env = []corev1.EnvVar{{Name: "MODE", Value: "first"}, {Name: "MODE", Value: "last"}}
		propagate(harness.PolicyFor(web).On(m1.Name))
		mode := across(web, func(d *appsv1.Deployment) any {
			env := d.Spec.Template.Spec.Containers[0].Env
			return env[len(env)-1].Value
		}, m1)
		Eventually(mode).Should(Equal("last"))

		edit(hub, web, func(d *appsv1.Deployment) { d.Spec.Template.Spec.Containers[0].Env[1].Value = "edited" })
		Eventually(mode).Should(Equal("edited"))
		Eventually(bindingOf(web)).Should(beFullyApplied())
	})

	It("gets its own Service address and keeps it", func() {
		plain, headless := ns.Service("plain"), ns.Service("headless")
		headless.Spec.ClusterIP = corev1.ClusterIPNone
		propagate(harness.PolicyFor(plain, headless))
		address := func(s *corev1.Service) any { return s.Spec.ClusterIP }
		Eventually(copies(plain)).Should(Equal("x/x/x"))
		Eventually(across(headless, address)).Should(Equal("None/None/None"))
		for _, member := range sandbox.Members {
			ranges := now(on(member, &networkingv1.ServiceCIDR{ObjectMeta: metav1.ObjectMeta{Name: "kubernetes"}})).Spec.CIDRs
			Expect(netip.MustParsePrefix(ranges[0]).Contains(netip.MustParseAddr(plain.Spec.ClusterIP))).To(BeFalse(), "the ranges must differ")
		}
		before := now(across(plain, address))

		for _, service := range []*corev1.Service{plain, headless} {
			setLabel(hub, service, "team", "shop")
			Eventually(label(service, "team")).Should(Equal("shop/shop/shop"))
		}
		Expect(now(across(plain, address))).To(Equal(before))
		Expect(now(across(headless, address))).To(Equal("None/None/None"))
	})

	It("does not replace an object made by hand, until the policy says Overwrite", func() {
		web, handMade := ns.Deployment("web", 2), ns.Deployment("web", 1)
		createOn(m1, handMade)
		Eventually(on(m1, web)).Should(HaveField("Status.ObservedGeneration", Not(BeZero())))
		before := now(on(m1, web))
		policy := harness.PolicyFor(web)
		propagate(policy)
		Eventually(bindingOf(web)).Should(And(
			haveCondition(workv1alpha2.ConditionFullyApplied, metav1.ConditionFalse),
			haveReport(m1, HaveField("Applied", false), HaveField("AppliedMessage", ContainSubstring("Overwrite")))))
		Eventually(replicas(web)).Should(Equal("1/2/2"))
		Expect(now(on(m1, web))).To(And(HaveField("UID", before.UID), HaveField("Generation", before.Generation)))

		editPolicy(policy, func(spec *policyv1alpha1.PropagationSpec) { spec.ConflictResolution = policyv1alpha1.ConflictOverwrite })
		Eventually(bindingOf(web)).Should(beFullyApplied())
		Expect(now(replicas(web))).To(Equal("2/2/2"))
		Expect(now(on(m1, web))).To(And(HaveField("UID", before.UID), HaveField("Labels", HaveKey(workv1alpha1.ManagedLabel))))
	})

	It("is not confused with an object made by hand when the template is deleted", func() {
		config := ns.ConfigMap("config", "hub")
		createOn(m1, ns.ConfigMap("config", "mine"))
		propagate(harness.PolicyFor(config))
		Eventually(values(config)).Should(Equal("mine/hub/hub"))

		remove(config)
		Eventually(bindingsOf(config)).Should(BeEmpty())
		Eventually(withdrawals).Should(BeEmpty())
		Expect(now(values(config))).To(Equal("mine/-/-"))
	})

	It("that the member rejects puts the member's words in the binding, and is tried again", func() {
		const words = `100% frozen: ask "ops" %s`
		rule, enforcement := rejectConfigMaps(words)
		createOn(m2, rule, enforcement)
		Eventually(func() error { return m2.Create(ctx, ns.ConfigMap("trial", ""), client.DryRunAll) }).Should(MatchError(ContainSubstring(words)))

		config := ns.ConfigMap("config", "1")
		propagate(harness.PolicyFor(config))
		Eventually(bindingOf(config)).Should(And(
			haveCondition(workv1alpha2.ConditionFullyApplied, metav1.ConditionFalse),
			haveReport(m1, HaveField("Applied", true)),
			haveReport(m2, HaveField("Applied", false), HaveField("AppliedMessage", ContainSubstring(words)))))

		Expect(m2.Delete(ctx, enforcement)).To(Succeed())
		Eventually(bindingOf(config)).Should(beFullyApplied())
		Expect(now(copies(config))).To(Equal("x/x/x"))
	})
})

// rejectConfigMaps builds an admission rule against new ConfigMaps in the spec's namespace.
func rejectConfigMaps(message string) (rule, enforcement client.Object) {
	return ns.AdmissionPolicy("false", message, []string{"configmaps"}, admissionregistrationv1.Create)
}
