package e2e

import (
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	policyv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/policy/v1alpha1"
	workv1alpha2 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha2"
	"github.com/flotilla-federation/flotilla/test/harness"
)

// overridePolicy builds an OverridePolicy in the spec's namespace, with one rule for the clusters, or for all.
func overridePolicy(name, overriders string, clusters ...string) *policyv1alpha1.OverridePolicy {
	GinkgoHelper()
	rule := policyv1alpha1.OverrideRule{TargetCluster: &policyv1alpha1.ClusterAffinity{ClusterNames: clusters}}
	Expect(yaml.UnmarshalStrict([]byte(overriders), &rule.Overriders)).To(Succeed())
	return &policyv1alpha1.OverridePolicy{ObjectMeta: ns.Meta(name), Spec: policyv1alpha1.OverrideSpec{OverrideRules: []policyv1alpha1.OverrideRule{rule}}}
}

// clusterOverridePolicy makes an OverridePolicy cluster-wide, for what a selector selects.
func clusterOverridePolicy(policy *policyv1alpha1.OverridePolicy, selector policyv1alpha1.ResourceSelector) *policyv1alpha1.ClusterOverridePolicy {
	policy.Spec.ResourceSelectors = []policyv1alpha1.ResourceSelector{selector}
	return &policyv1alpha1.ClusterOverridePolicy{ObjectMeta: metav1.ObjectMeta{Name: string(ns) + "-" + policy.Name}, Spec: policy.Spec}
}

var _ = Describe("An override", func() {
	It("replaces the registry and keeps the digest, and follows edits of its policy", func() {
		digest := "@sha256:" + strings.Repeat("ab", 32)
		api, web := ns.Deployment("api", 1), ns.Deployment("web", 1)
		api.Spec.Template.Spec.Containers[0].Image = "reg.example/shop/api:v3" + digest
		web.Spec.Template.Spec.Containers[0].Image = "acme/web"
		propagate(harness.PolicyFor(api, web).On(m1.Name, m2.Name))
		Eventually(images(web, m1, m2)).Should(Equal("acme/web/acme/web"))

		mirror := overridePolicy("mirror", `imageOverrider: [{component: Registry, operator: replace, value: "mirror.example:5000"}]`, m1.Name)
		create(mirror)
		Eventually(images(api, m1)).Should(Equal("mirror.example:5000/shop/api:v3" + digest))
		Eventually(images(web, m1)).Should(Equal("mirror.example:5000/acme/web"))
		Expect(now(on(m2, web)).Generation).To(BeEquivalentTo(1))
		Expect(now(on(m1, web)).Annotations).NotTo(HaveKey(policyv1alpha1.AppliedOverridesAnnotation))
		Expect(now(worksOf(web))).To(ConsistOf(
			HaveField("Annotations", HaveKeyWithValue(policyv1alpha1.AppliedOverridesAnnotation, MatchJSON(
				`[{"policyName":"mirror","overriders":{"imageOverrider":[{"component":"Registry","operator":"replace","value":"mirror.example:5000"}]}}]`))),
			HaveField("Annotations", Not(HaveKey(policyv1alpha1.AppliedOverridesAnnotation)))))

		edit(hub, mirror, func(p *policyv1alpha1.OverridePolicy) {
			p.Spec.OverrideRules[0].TargetCluster.ClusterNames[0] = m2.Name
		})
		Eventually(images(web, m1, m2)).Should(Equal("acme/web/mirror.example:5000/acme/web"))
		remove(mirror)
		Eventually(images(web, m2)).Should(Equal("acme/web"))
	})

	It("adds a literal key, and holds only the Work that it cannot change", func() {
		config := ns.ConfigMap("config", "1")
		broken := overridePolicy("broken", `plaintext: [{path: /binaryData/key, operator: add, value: eA==}]`, m2.Name)
		create(broken, overridePolicy("team", `annotationsOverrider: [{operator: add, value: {example.com/team: red}}]`))
		propagate(harness.PolicyFor(config).With(func(spec *policyv1alpha1.PropagationSpec) { spec.DependentOverrides = []string{"broken", "team"} }))

		reason := And(ContainSubstring("OverridePolicy "+string(ns)+"/broken"), ContainSubstring("/binaryData/key"))
		Eventually(bindingOf(config)).Should(haveCondition(workv1alpha2.ConditionHeld, metav1.ConditionTrue, HaveField("Message", reason)))
		team := across(config, func(c *corev1.ConfigMap) any { return c.Annotations["example.com/team"] })
		Eventually(team).Should(Equal("red/-/red"))
		Eventually(eventsIn(ns, "reason=ApplyOverridePolicyFailed,involvedObject.name=config")).Should(reason)

		edit(hub, broken, func(p *policyv1alpha1.OverridePolicy) {
			p.Spec.OverrideRules[0].Overriders.Plaintext[0].Path = "/data/key"
		})
		Eventually(bindingOf(config)).Should(beFullyApplied())
		Expect(now(team)).To(Equal("red/red/red"))
	})

	It("that is cluster-wide comes first, reaches automatic namespaces, and follows a cluster's labels", func() {
		config := ns.ConfigMap("config", "hub")
		propagate(harness.PolicyFor(config))
		tier := clusterOverridePolicy(overridePolicy("tier", `labelsOverrider: [{operator: add, value: {tier: edge}}]`),
			policyv1alpha1.ResourceSelector{APIVersion: "v1", Kind: "Namespace", Name: string(ns)})
		tier.Spec.OverrideRules[0].TargetCluster.LabelSelector = &metav1.LabelSelector{MatchLabels: map[string]string{"site": string(ns)}}
		create(tier, overridePolicy("local", `plaintext: [{path: /data/value, operator: replace, value: local}]`, m1.Name),
			clusterOverridePolicy(overridePolicy("wide", `plaintext: [{path: /data/value, operator: replace, value: wide}]`, m1.Name, m2.Name),
				policyv1alpha1.ResourceSelector{APIVersion: "v1", Kind: "ConfigMap", Namespace: string(ns), Name: "config"}))
		Eventually(values(config)).Should(Equal("local/wide/hub"))

		labelClusters("site", string(ns), m3)
		Eventually(label(ns.Object(), "tier")).Should(Equal("//edge"))
		remove(tier)
		Eventually(label(ns.Object(), "tier")).Should(Equal("//"))
	})

	It("that a policy depends on is waited for", func() {
		config := ns.ConfigMap("config", "hub")
		propagate(harness.PolicyFor(config).With(func(spec *policyv1alpha1.PropagationSpec) { spec.DependentOverrides = []string{"late"} }))
		Eventually(eventsIn(ns, "")).Should(ContainSubstring("no OverridePolicy " + string(ns) + "/late"))
		Expect(now(copies(config))).To(Equal("-/-/-"))

		create(overridePolicy("late", `plaintext: [{path: /data/value, operator: replace, value: late}]`))
		Eventually(values(config)).Should(Equal("late/late/late"))
	})

	It("of counts shows in the status", func() {
		web, job := ns.Deployment("web", 3), ns.Job("job", 2, 2)
		fewer := overridePolicy("fewer", `plaintext: [{path: /spec/replicas, operator: replace, value: 1}]`, m1.Name)
		fewer.Spec.ResourceSelectors = []policyv1alpha1.ResourceSelector{{APIVersion: "apps/v1", Kind: "Deployment"}}
		shorter := overridePolicy("shorter", `plaintext: [{path: /spec/completions, operator: replace, value: 1}]`)
		shorter.Spec.ResourceSelectors = []policyv1alpha1.ResourceSelector{{APIVersion: "batch/v1", Kind: "Job"}}
		create(fewer, shorter)
		propagate(harness.PolicyFor(web, job).On(m1.Name).With(func(spec *policyv1alpha1.PropagationSpec) { spec.DependentOverrides = []string{"fewer", "shorter"} }))

		Eventually(on(hub, web)).Should(And(haveReadyReplicas(1), haveCondition(string(appsv1.DeploymentAvailable), metav1.ConditionTrue)))
		Eventually(on(hub, job)).Should(And(HaveField("Status.Succeeded", BeEquivalentTo(1)), haveCondition("Complete", metav1.ConditionTrue)))
	})

	It("that is invalid is rejected with the field's path", func() {
		Expect(hub.Create(ctx, overridePolicy("bad", `plaintext: [{path: spec/replicas, operator: remove}]`))).To(MatchError(And(
			ContainSubstring("spec.overrideRules[0].overriders.plaintext[0].path"), ContainSubstring("starts with /"))))
	})
})
