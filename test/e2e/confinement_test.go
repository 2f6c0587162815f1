package e2e

import (
	"encoding/json"
	"fmt"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	podsecurity "k8s.io/pod-security-admission/api"

	policyv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/policy/v1alpha1"
	workv1alpha2 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha2"
	"github.com/flotilla-federation/flotilla/pkg/server/roles"
	"github.com/flotilla-federation/flotilla/pkg/works/override"
	"github.com/flotilla-federation/flotilla/test/harness"
)

var _ = Describe("Confinement", func() {
	It("keeps from a member what an override took out of an applied Secret", func() {
		secret := ns.Secret("login", "hunter2")
		create(overridePolicy("less", `plaintext: [{operator: remove, path: /data}]`, m3.Name),
			harness.PolicyFor(secret).With(func(spec *policyv1alpha1.PropagationSpec) { spec.DependentOverrides = []string{"less"} }).Object())
		kubectl.Reading(harness.YAML(secret)).Run("apply", "--filename=-")
		Eventually(copies(secret)).Should(Equal("x/x/x"))
		Expect(now(on(hub, secret)).Annotations).To(HaveKey(corev1.LastAppliedConfigAnnotation))
		Expect(now(on(m1, secret)).Annotations).NotTo(HaveKey(corev1.LastAppliedConfigAnnotation))
		Expect(json.Marshal(now(on(m3, secret)))).NotTo(Or(ContainSubstring("hunter2"), ContainSubstring("aHVudGVyMg")))
	})

	It("sends no pods where the hub's pod security level is not enforced", func() {
		strict := ns + "-strict"
		namespace, web, config := strict.Object(), strict.Deployment("web", 1), strict.ConfigMap("config", "1")
		createOn(m1, strict.Object())
		createOn(m3, strict.Object())
		namespace.Labels = map[string]string{podsecurity.EnforceLevelLabel: "baseline"}
		create(namespace, web, config, harness.PolicyFor(web, config).Object())
		rejected := HaveField("AppliedMessage", ContainSubstring("pod security level baseline"))
		Eventually(bindingOf(web)).Should(And(haveReport(m1, rejected), haveReport(m3, rejected)))
		Eventually(copies(config)).Should(Equal("x/x/x"))
		Eventually(copies(web)).Should(Equal("-/x/-"))

		setLabel(m3, strict.Object(), podsecurity.EnforceLevelLabel, "baseline")
		Eventually(copies(web)).Should(Equal("-/x/x"))
		setLabel(hub, namespace, podsecurity.EnforceLevelLabel, "privileged")
		Eventually(copies(web)).Should(Equal("x/x/x"))
	})

	It("lets an owner's policies select only the kinds that the owner may write", func() {
		owner, grant := tenantWith(roles.NamespaceOwner, string(ns)), &rbacv1.RoleBinding{ObjectMeta: ns.Meta("owners")}
		rewrite := overridePolicy("rewrite", `plaintext: [{operator: replace, path: /roleRef/name, value: cluster-admin}]`)
		rewrite.Spec.ResourceSelectors = harness.PolicyFor(grant).Namespaced().Spec.ResourceSelectors
		rejected := MatchError(ContainSubstring("only a user who may patch rolebindings"))
		Expect(owner.Create(ctx, harness.PolicyFor(grant).Object())).To(rejected)
		Expect(owner.Create(ctx, rewrite)).To(rejected)
		create(rewrite)
		Expect(owner.Patch(ctx, rewrite, harness.MergePatch(`{"spec":{"overrideRules":[{"overriders":{}}]}}`))).To(rejected)
	})

	It("keeps an owner's override from undoing a cluster-wide one, unless that allows it", func() {
		owner, config := tenantWith(roles.NamespaceOwner, string(ns)), ns.ConfigMap("config", "hub")
		wide := clusterOverridePolicy(overridePolicy("wide", `plaintext: [{path: /data/value, operator: replace, value: wide}]`),
			policyv1alpha1.ResourceSelector{APIVersion: "v1", Kind: "ConfigMap", Namespace: string(ns)})
		create(wide, config, harness.PolicyFor(config).On(m1.Name).Object())
		Eventually(values(config)).Should(Equal("wide/-/-"))

		local := overridePolicy("local", `plaintext: [{path: /data/value, operator: replace, value: local}]`)
		owner.mustCreate(local)
		Expect(owner.Patch(ctx, local, harness.MergePatch(`{"metadata":{"annotations":null}}`))).To(Succeed())
		Expect(local.Annotations).To(HaveKey(override.ConfinedAnnotation))
		Eventually(bindingOf(config)).Should(beHeldFor("it undoes ClusterOverridePolicy " + wide.Name))
		Expect(now(values(config))).To(Equal("wide/-/-"))

		Expect(hub.Patch(ctx, wide, harness.MergePatch(`{"metadata":{"annotations":{%q:"true"}}}`, override.OverridableAnnotation))).To(Succeed())
		Eventually(values(config)).Should(Equal("local/-/-"))
	})

	It("follows a placement that is too large for an annotation", func() {
		config := ns.ConfigMap("config", "1")
		policy := harness.PolicyFor(config).On(m1.Name, m2.Name)
		propagate(policy)
		Eventually(copies(config)).Should(Equal("x/x/-"))
		editPolicy(policy, func(spec *policyv1alpha1.PropagationSpec) {
			affinity := spec.Placement.ClusterAffinity
			affinity.ClusterNames = []string{m1.Name}
			for i := range 3000 {
				name := fmt.Sprint(strings.Repeat("x", 43), i)
				affinity.ClusterNames, affinity.Exclude = append(affinity.ClusterNames, "a"+name), append(affinity.Exclude, "b"+name)
			}
		})
		Eventually(copies(config)).Should(Equal("x/-/-"))
	})

	It("charges a quota for the old pods of a paused Deployment, and scales it once they are replaced", func() {
		budget, web := createQuota("400m"), ns.Deployment("web", 1)
		web.Spec.Template.Spec.Containers[0].Resources.Requests = harness.CPU("400m")
		propagate(harness.PolicyFor(web).On(m3.Name))
		Eventually(on(hub, web)).Should(haveReadyReplicas(1))
		Eventually(quotaUsed(budget)).Should(Equal("400m"))
		edit(hub, web, func(d *appsv1.Deployment) {
			d.Spec.Paused, d.Spec.Replicas, d.Spec.Template.Spec.Containers[0].Resources.Requests = true, new(int32(4)), harness.CPU("50m")
		})
		Eventually(bindingOf(web)).Should(exceedQuotaBy("1200m"))
		Eventually(on(m3, web)).Should(HaveField("Spec.Paused", true))
		Expect(now(replicas(web, m3))).To(Equal("1"))
		Expect(now(quotaUsed(budget))).To(Equal("400m"))

		edit(hub, web, func(d *appsv1.Deployment) { d.Spec.Paused = false })
		Eventually(replicas(web, m3)).Should(Equal("4"))
		Eventually(quotaUsed(budget)).Should(Equal("200m"))
	})

	It("charges a quota for a held copy whose template shrinks", func() {
		budget, web, next := createQuota("400m"), meteredDeployment("web", 4), meteredDeployment("next", 3)
		policy := harness.PolicyFor(web).On(m1.Name)
		propagate(policy)
		Eventually(on(hub, web)).Should(haveReadyReplicas(4))
		editPolicy(policy, func(spec *policyv1alpha1.PropagationSpec) {
			spec.Suspension = &policyv1alpha1.Suspension{Dispatching: new(true)}
		})
		Eventually(bindingOf(web)).Should(haveCondition(workv1alpha2.ConditionHeld, metav1.ConditionTrue))
		scale(web, 1)
		Eventually(bindingOf(web)).Should(HaveField("Spec.Replicas", BeEquivalentTo(1)))
		propagate(harness.PolicyFor(next).On(m1.Name))
		Eventually(bindingOf(next)).Should(exceedQuotaBy("300m"))

		editPolicy(policy, func(spec *policyv1alpha1.PropagationSpec) { spec.Suspension = nil })
		Eventually(replicas(next, m1)).Should(Equal("3"))
		Eventually(quotaUsed(budget)).Should(Equal("400m"))
	})

	It("charges a quota for kinds that have no replicas to divide", func() {
		budget, pod := createQuota("50m"), meteredDeployment("pod", 1).Spec.Template
		controller := &corev1.ReplicationController{ObjectMeta: ns.Meta("old"), Spec: corev1.ReplicationControllerSpec{Replicas: new(int32(2)), Template: &pod}}
		nightly := &batchv1.CronJob{ObjectMeta: ns.Meta("nightly"), Spec: batchv1.CronJobSpec{Schedule: "0 0 30 2 *"}}
		nightly.Spec.JobTemplate.Spec = ns.Job("nightly", 3, 3).Spec
		nightly.Spec.JobTemplate.Spec.Template.Spec.Containers[0].Resources.Requests = harness.CPU("100m")
		daemon := ns.DaemonSet("daemon")
		daemon.Spec.Template.Spec.Containers[0].Resources.Requests = harness.CPU("100m")
		var nodes corev1.NodeList
		Expect(m1.List(ctx, &nodes)).To(Succeed())
		propagate(harness.PolicyFor(controller, nightly, daemon).On(m1.Name))
		Eventually(bindingOf(controller)).Should(exceedQuotaBy("150m"))
		Eventually(bindingOf(nightly)).Should(exceedQuotaBy("250m"))
		Eventually(bindingOf(daemon)).Should(exceedQuotaBy(fmt.Sprint(100*len(nodes.Items)-50, "m")))

		setQuota(budget, "10")
		Eventually(quotaUsed(budget)).Should(Equal(new(harness.CPU(fmt.Sprint(500+100*len(nodes.Items), "m"))).Cpu().String()))
		Eventually(on(m1, nightly)).Should(HaveField("Spec.ConcurrencyPolicy", batchv1.ForbidConcurrent))
		Eventually(eventsIn(ns, "")).Should(ContainSubstring("ConcurrencyLimited"))
	})
})
