package e2e

import (
	"encoding/base64"
	"encoding/json"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/types"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
	policyv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/policy/v1alpha1"
	reviewv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/review/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/server/roles"
	"github.com/flotilla-federation/flotilla/test/harness"
)

// why observes what karmadactl why prints, in the spec's namespace.
func why(args ...string) func() string {
	return func() string { return karmadactl.Run(append([]string{"why", here()}, args...)...) }
}

// matchAll matches output that has each of these patterns.
func matchAll(patterns ...string) types.GomegaMatcher {
	var all []types.GomegaMatcher
	for _, pattern := range patterns {
		all = append(all, MatchRegexp(pattern))
	}
	return And(all...)
}

var _ = Describe("karmadactl why", func() {
	overrideOn := func(member *harness.Server, kind policyv1alpha1.ResourceSelector, overriders policyv1alpha1.Overriders) *policyv1alpha1.OverridePolicy {
		return &policyv1alpha1.OverridePolicy{ObjectMeta: ns.Meta("local"), Spec: policyv1alpha1.OverrideSpec{
			ResourceSelectors: []policyv1alpha1.ResourceSelector{kind},
			OverrideRules:     []policyv1alpha1.OverrideRule{{TargetCluster: &policyv1alpha1.ClusterAffinity{ClusterNames: []string{member.Name}}, Overriders: overriders}},
		}}
	}

	It("tells a workload's whole state, to each caller what it may read", func() {
		editCluster(m2, func(c *clusterv1alpha1.Cluster) {
			c.Spec.Taints = append(c.Spec.Taints, corev1.Taint{Key: "maintenance", Effect: corev1.TaintEffectNoSchedule})
		})
		web, settings := ns.Deployment("web", 3), ns.ConfigMap("settings", "1")
		web.Spec.Template.Spec.Containers[0].EnvFrom = []corev1.EnvFromSource{
			{ConfigMapRef: &corev1.ConfigMapEnvSource{LocalObjectReference: corev1.LocalObjectReference{Name: settings.Name}}},
			{SecretRef: &corev1.SecretEnvSource{LocalObjectReference: corev1.LocalObjectReference{Name: "password"}}},
		}
		create(settings, overrideOn(m3, policyv1alpha1.ResourceSelector{APIVersion: "apps/v1", Kind: "Deployment"}, policyv1alpha1.Overriders{
			ImageOverrider: []policyv1alpha1.ImageOverrider{{Component: policyv1alpha1.ImageRepository, Operator: policyv1alpha1.OperatorReplace, Value: "fake/app"}},
		}))
		winner := harness.PolicyFor(web).Named("web").Weights(2, 1, 1).With(func(spec *policyv1alpha1.PropagationSpec) { spec.PropagateDeps = true })
		propagate(winner)
		Eventually(bindingOf(web)).Should(beScheduled())
		platform := "platform-" + string(ns)
		create(harness.PolicyFor(web).ClusterWide().Named(platform).Object(), harness.PolicyFor(web).WholeKind().Named("urgent").Priority(5).Object())

		Eventually(why("deploy/web")).Should(matchAll(
			`Placed\n +3 replicas divided over 2 clusters`, `Policy: +PropagationPolicy web: selects it by name`,
			`urgent: ranks higher, but the claim came first`, platform+`: a PropagationPolicy comes before`,
			`OverridePolicy local on member3: replace image repository fake/app`,
			`Secret password: does not exist on the hub`, `ConfigMap settings: on each of its clusters`,
			`member3 +yes +1 +1 +Unhealthy +0/1 +weight .*\nmember1 +yes +2 +2 +Healthy +2/2 +weight .*\nmember2 +no .* taint maintenance:NoSchedule`,
		))
		Expect(why("configmap", "settings")()).To(matchAll(`Needed by: +Deployment web: needs it on 2 clusters`, `member1 +yes .* dependency`))
		Expect(why("ns/" + string(ns))()).To(matchAll(`needs no policy`, `3 of 3 chosen`))
		var answer reviewv1alpha1.Explanation
		Expect(json.Unmarshal([]byte(why("deployments.v1.apps", "web", "-o", "json")()), &answer)).To(Succeed())
		Expect(answer.Status.Clusters).To(HaveExactElements(HaveField("Replicas", HaveValue(BeEquivalentTo(2))), HaveField("Rule", "taint"), HaveField("Chosen", true)))

		By("leaving out what the ready-made roles may not read")
		as := func(role, namespace string) string {
			tenantWith(role, namespace)
			return "--karmada-as=" + string(ns) + "-" + role
		}
		owner, viewer := as(roles.NamespaceOwner, string(ns)), as(roles.Viewer, "")
		Expect(why("deploy/web", owner)()).To(And(matchAll(`member2 +no`, `Secret password`, `you may not read 1 policy\n`), Not(ContainSubstring(platform))))
		Expect(why("ns/"+string(ns), owner)()).To(And(matchAll(`you may not read 3 clusters`), Not(ContainSubstring("member"))))
		Expect(why("deploy/web", viewer)()).To(And(matchAll(platform, `you may not read 1 related object\n`), Not(ContainSubstring("password"))))
		reader := "--karmada-as=" + grant(string(ns), harness.Allow("apps", "deployments", "get"))
		Expect(why("deploy/web", reader, "-o", "yaml")()).To(And(matchAll(`outcome: Withheld`, `policies: 3`), Not(MatchRegexp(`member|local|urgent`))))
		for _, name := range []string{"settings", "absent"} {
			Expect(karmadactl.Fail("why", "configmap", name, here(), reader)).To(ContainSubstring("is forbidden"))
		}

		By("showing an eviction that waits for its replacement, and a hold")
		taintNoExecute(m1)
		Eventually(why("deploy/web")).Should(matchAll(`Evictions: +member1: taint .* once its replacement is healthy`, `member1 +no .* Held .* eviction`))
		editPolicy(winner, func(spec *policyv1alpha1.PropagationSpec) {
			spec.Suspension = &policyv1alpha1.Suspension{Dispatching: new(true)}
		})
		Eventually(why("deploy/web")).Should(matchAll(`member3 +yes .* Held .*\n +\^ dispatching is suspended`))
	})

	It("says what keeps an object on the hub", func() {
		cart, settings := ns.Deployment("cart", 1), ns.ConfigMap("settings", "1")
		harness.UseConfigMap(&cart.Spec.Template.Spec, settings.Name)
		settings.Labels = map[string]string{"tier": "back"}
		create(settings, harness.PolicyFor(settings).Labelled("tier", "front").Named("fronts").Object())
		propagate(harness.PolicyFor(cart).OnLabel("area", "moon"))
		Eventually(why("cm/settings")).Should(matchAll(
			`Unselected`, `fronts\n +spec.resourceSelectors\[0\].labelSelector wants tier=front, and the object has tier=back`,
			`Deployment cart: does not take it along, as propagateDeps is not set`,
		))
		Eventually(why("deploy/cart")).Should(matchAll(`Unschedulable\n +0/3`, `member1,member2,member3 +no +affinity .* it fails area=moon`))

		ranked := ns.Service("ranked")
		propagate(harness.PolicyFor(ranked).With(func(spec *policyv1alpha1.PropagationSpec) {
			spec.SchedulePriority = &policyv1alpha1.SchedulePriority{PriorityClassSource: "KubePriorityClass", PriorityClassName: "absent"}
		}))
		Eventually(why("svc/ranked")).Should(matchAll(`Waiting`, `Holds: +the PriorityClass "absent"`))

		createQueue(harness.Flavor(string(ns), nil), corev1.ResourceCPU, "1")
		job := inQueue(ns.Job("report", 1, 1))
		job.Spec.Template.Spec.Containers[0].Resources = harness.PodSet("", 1, corev1.ResourceCPU, "2").Template.Spec.Containers[0].Resources
		propagate(harness.PolicyFor(job))
		Eventually(why("job/report")).Should(matchAll(`Queued`, `Queue: +Waiting, Workload job-report-`, `no quota: .* needs 2 cpu`))

		Expect(why("pp/fronts")()).To(matchAll(`StaysOnHub`, `PropagationPolicy is never propagated`))
		Expect(karmadactl.Fail("why", "deploy/absent", here())).To(ContainSubstring(`deployments.apps "absent" not found`))
		Expect(karmadactl.Fail("why", "deploy")).To(ContainSubstring("why takes one object"))
		question := "apiVersion: review.flotilla.dev/v1alpha1\nkind: Explanation\nspec: {resource: {apiVersion: v1, kind: Secret, name: a}}"
		Expect(kubectl.Reading(question).Fail("create", "-f", "-")).To(ContainSubstring("the kind Secret needs a namespace"))
	})

	It("gives a member's own error, and no value of a Secret", func() {
		const own, local = "value-on-the-hub", "value-on-one-member"
		secret, encode := ns.Secret("db", own), func(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }

		createOn(m1, ns.Secret("db", "unmanaged"))
		create(overrideOn(m2, policyv1alpha1.ResourceSelector{APIVersion: "v1", Kind: "Secret"}, policyv1alpha1.Overriders{
			Plaintext: []policyv1alpha1.PlaintextOverrider{{Path: "/data/value", Operator: policyv1alpha1.OperatorReplace, Value: apiextensionsv1.JSON{Raw: []byte(`"` + encode(local) + `"`)}}},
		}))
		kubectl.Reading(harness.YAML(secret, harness.PolicyFor(secret).Object())).Run("apply", "-f", "-")
		Eventually(why("secret/db")).Should(matchAll(`member1 +yes +Failed .*\n +\^ the member already has this object`, `local on member2: replace /data/value`))
		Expect(why("secret/db", "-o", "json")()).NotTo(Or(ContainSubstring(own), ContainSubstring(local), ContainSubstring(encode(own)), ContainSubstring(encode(local))))
	})
})
