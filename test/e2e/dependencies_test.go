package e2e

import (
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	configv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/config/v1alpha1"
	policyv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/policy/v1alpha1"
	workv1alpha2 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha2"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/dependency"
	"github.com/flotilla-federation/flotilla/test/harness"
)

var _ = Describe("A dependency", func() {

	// parent returns a Deployment that mounts config, and its policy.
	parent := func(name string, config *corev1.ConfigMap, members ...*harness.Server) (*appsv1.Deployment, *harness.Policy) {
		d := ns.Deployment(name, 1)
		harness.MountConfigMap(&d.Spec.Template.Spec, config.Name)
		var names []string
		for _, member := range members {
			names = append(names, member.Name)
		}
		return d, harness.PolicyFor(d).On(names...).With(func(spec *policyv1alpha1.PropagationSpec) { spec.PropagateDeps = true })
	}

	It("is shared by its parents, and leaves with the last that needs it", func() {
		shared := ns.ConfigMap("shared", "1")
		a, policyA := parent("a", shared, m1, m2)
		b, policyB := parent("b", shared, m2, m3)

		By("not blocking its parent while it is missing")
		propagate(policyA)
		Eventually(copies(a)).Should(Equal("x/x/-"))
		create(shared)
		Eventually(values(shared)).Should(Equal("1/1/-"))
		untouched := now(resourceVersions(shared, m1, m2))
		propagate(policyB)
		Eventually(bindingOf(shared)).Should(And(beScheduled(), beFullyApplied(), haveReport(m3),
			HaveField("Spec.Placement", BeNil()), HaveField("Spec.RequiredBy", HaveLen(2))))
		Expect(now(resourceVersions(shared, m1, m2))).To(Equal(untouched))
		bindingA := now(bindingOf(a))
		Expect(bindingA.Annotations[workv1alpha2.DependenciesAnnotation]).To(MatchJSON(
			`[{"apiVersion": "v1", "kind": "ConfigMap", "namespace": "` + string(ns) + `", "name": "shared"}]`))
		Expect(now(bindingOf(shared)).Labels).To(HaveKeyWithValue(
			dependency.DependedByLabel(string(ns), bindingA.Name), bindingA.Labels[workv1alpha2.IDLabel]))

		edit(hub, shared, func(c *corev1.ConfigMap) { c.Data["value"] = "2" })
		Eventually(values(shared)).Should(Equal("2/2/2"))

		untouched = now(resourceVersions(shared, m2, m3))
		scale(b, 2)
		remove(a)
		Eventually(copies(shared)).Should(Equal("-/x/x"))
		Expect(now(resourceVersions(shared, m2, m3))).To(Equal(untouched))

		remove(shared)
		Eventually(copies(shared)).Should(Equal("-/-/-"))
		Eventually(bindingsOf(shared)).Should(BeEmpty())
		Eventually(withdrawals).Should(BeEmpty())

		By("following again when it is made again")
		create(ns.ConfigMap("shared", "3"))
		Eventually(values(shared)).Should(Equal("-/3/3"))
	})

	It("also goes where its own policy says, and keeps its binding when nothing needs it", func() {
		own, plain := ns.ConfigMap("own", "1"), ns.ConfigMap("plain", "1")
		web, policy := parent("web", own, m1)
		propagate(harness.PolicyFor(own).On(m3.Name))
		create(plain)
		propagate(policy)
		Eventually(copies(own)).Should(Equal("x/-/x"))

		edit(hub, web, func(d *appsv1.Deployment) { harness.MountConfigMap(&d.Spec.Template.Spec, plain.Name) })
		Eventually(copies(own)).Should(Equal("-/-/x"))
		Eventually(copies(plain)).Should(Equal("x/-/-"))

		editPolicy(policy, func(spec *policyv1alpha1.PropagationSpec) { spec.PropagateDeps = false })
		Eventually(copies(plain)).Should(Equal("-/-/-"))
		Eventually(bindingOf(plain)).Should(And(HaveField("Spec.RequiredBy", BeEmpty()), Not(beScheduled())))
		Expect(now(bindingOf(web)).Annotations).NotTo(HaveKey(workv1alpha2.DependenciesAnnotation))
	})

	It("stays where its parent is held, through deleted bindings and a restart", func() {
		old, next := ns.ConfigMap("old", "1"), ns.ConfigMap("next", "1")
		web, policy := parent("web", old, m1, m2)
		create(old, next)
		propagate(policy)
		Eventually(copies(web)).Should(Equal("x/x/-"))
		Eventually(copies(old)).Should(Equal("x/x/-"))
		editPolicy(policy, func(spec *policyv1alpha1.PropagationSpec) {
			spec.Suspension = &policyv1alpha1.Suspension{DispatchingOnClusters: &policyv1alpha1.SuspendedClusters{ClusterNames: []string{m1.Name}}}
		})
		Eventually(bindingOf(web)).Should(haveCondition(workv1alpha2.ConditionHeld, metav1.ConditionTrue))

		edit(hub, web, func(d *appsv1.Deployment) { harness.MountConfigMap(&d.Spec.Template.Spec, next.Name) })
		Eventually(copies(old)).Should(Equal("x/-/-"))
		Eventually(copies(next)).Should(Equal("x/x/-"))
		state := func() []string { return []string{now(resourceVersions(old)), now(resourceVersions(next))} }
		before := state()

		for _, template := range []client.Object{web, old, next} {
			deleted := now(bindingOf(template))
			remove(deleted)
			Eventually(bindingOf(template)).Should(And(haveReport(m1), HaveField("UID", Not(Equal(deleted.UID)))))
		}
		Eventually(withdrawals).Should(BeEmpty())
		generation := now(bindingOf(old)).Generation
		sandbox.CrashHub(ctx)
		Eventually(worksOf(old)).Should(ConsistOf(HaveField("Status.ManifestStatuses", HaveLen(1))))
		Consistently(state).Should(Equal(before))
		Expect(now(bindingOf(old)).Generation).To(Equal(generation))

		editPolicy(policy, func(spec *policyv1alpha1.PropagationSpec) { spec.Suspension = nil })
		Eventually(copies(old)).Should(Equal("-/-/-"))
	})

	It("may be selected by a script, which reaches no other namespace and takes nothing away by failing", func() {
		service, selected, foreign := ns.Service("web"), ns.Secret("selected", "1"), probes.Secret(string(ns), "1")
		create(selected, foreign, &configv1alpha1.ResourceInterpreterCustomization{
			ObjectMeta: metav1.ObjectMeta{Name: string(ns)},
			Spec: configv1alpha1.CustomizationSpec{
				Target: configv1alpha1.Target{APIVersion: "v1", Kind: "Service"},
				Customizations: configv1alpha1.Customizations{DependencyInterpretation: &configv1alpha1.Script{LuaScript: `
					function GetDependencies(obj)
						if obj.metadata.labels and obj.metadata.labels.broken then error("out of order") end
						return {
							{apiVersion = "v1", kind = "Secret", labelSelector = {matchLabels = {serves = obj.metadata.name}}},
							{apiVersion = "v1", kind = "Secret", namespace = "` + string(probes) + `", name = obj.metadata.namespace},
						}
					end`}},
			},
		})
		propagate(harness.PolicyFor(service).On(m1.Name).With(func(spec *policyv1alpha1.PropagationSpec) { spec.PropagateDeps = true }))
		Eventually(bindingOf(service)).Should(beFullyApplied())
		setLabel(hub, selected, "serves", "web")
		Eventually(copies(selected)).Should(Equal("x/-/-"))

		setLabel(hub, service, "broken", "yes")
		Eventually(bindingOf(service)).Should(beHeldFor("out of order"))
		Consistently(copies(selected)).Should(Equal("x/-/-"))
		Expect(now(bindingsOf(foreign))).To(BeEmpty())

		edit(hub, service, func(s *corev1.Service) { delete(s.Labels, "broken") })
		setLabel(hub, selected, "serves", "api")
		Eventually(copies(selected)).Should(Equal("-/-/-"))
	})

	It("inherits Overwrite and preservation, and says when its parents disagree", func() {
		shared := ns.ConfigMap("shared", "hub")
		createOn(m1, ns.ConfigMap("shared", "by hand"))
		create(shared)
		a, policyA := parent("a", shared, m1)
		b, policyB := parent("b", shared, m2)
		propagate(policyA.With(func(spec *policyv1alpha1.PropagationSpec) {
			spec.ConflictResolution, spec.PreserveResourcesOnDeletion = policyv1alpha1.ConflictOverwrite, new(true)
		}))
		propagate(policyB)
		Eventually(values(shared)).Should(Equal("hub/hub/-"))
		Eventually(harness.List[corev1.Event](hub, inNamespace(), client.MatchingFields{"involvedObject.name": "shared-configmap", "reason": "DependencyPolicyConflict"})).Should(ConsistOf(HaveField("Message", And(
			ContainSubstring("ConflictResolution conflicted (Overwrite vs Abort)"),
			ContainSubstring("PreserveResourcesOnDeletion conflicted (true vs false)")))))

		remove(a)
		Eventually(label(shared, "karmada.io/managed")).Should(Equal("/true/-"))
		Expect(now(bindingOf(shared)).Spec).To(And(
			HaveField("ConflictResolution", policyv1alpha1.ConflictAbort), HaveField("PreserveResourcesOnDeletion", HaveValue(BeFalse()))))

		By("staying with a parent that is orphaned")
		Expect(hub.Delete(ctx, b, client.PropagationPolicy(metav1.DeletePropagationOrphan))).To(Succeed())
		Eventually(label(shared, "karmada.io/managed")).Should(Equal("//-"))
	})

	orphan := func(obj client.Object) {
		GinkgoHelper()
		Expect(hub.Delete(ctx, obj, client.PropagationPolicy(metav1.DeletePropagationOrphan))).To(Succeed())
	}

	It("is released where a released parent runs, when its last parent goes", func() {
		shared := ns.ConfigMap("shared", "1")
		orphaned, policyA := parent("orphaned", shared, m1)
		preserved, policyB := parent("preserved", shared, m2)
		last, policyC := parent("last", shared, m1, m2, m3)
		create(shared)
		propagate(policyA)
		propagate(policyB.With(func(spec *policyv1alpha1.PropagationSpec) { spec.PreserveResourcesOnDeletion = new(true) }))
		propagate(policyC)
		Eventually(bindingOf(shared)).Should(HaveField("Spec.RequiredBy", HaveLen(3)))
		Eventually(copies(shared)).Should(Equal("x/x/x"))

		orphan(orphaned)
		remove(preserved)
		Eventually(bindingOf(shared)).Should(HaveField("Spec.RequiredBy", HaveLen(1)))
		Eventually(withdrawals).Should(BeEmpty())
		Expect(now(label(shared, "karmada.io/managed"))).To(Equal("true/true/true"))

		deleted := now(bindingOf(shared))
		remove(deleted)
		Eventually(bindingOf(shared)).Should(And(haveReport(m1), HaveField("UID", Not(Equal(deleted.UID)))))
		remove(last)
		Eventually(label(shared, "karmada.io/managed")).Should(Equal("//-"))
		Eventually(withdrawals).Should(BeEmpty())
	})

	It("is released with its parent when the hub crashes in between", func() {
		// With this many parents, it takes a second to notice that one has gone.
		const others = 50
		shared := ns.ConfigMap("shared", "1")
		create(shared)
		for i := range others {
			other, policy := parent(fmt.Sprintf("other-%d", i), shared, m1)
			other.Spec.Replicas = new(int32(0))
			propagate(policy)
		}
		a, policy := parent("a", shared, m3)
		propagate(policy)
		Eventually(bindingOf(shared)).Should(HaveField("Spec.RequiredBy", HaveLen(others+1)))
		Eventually(copies(a)).Should(Equal("-/-/x"))
		Eventually(copies(shared)).Should(Equal("x/-/x"))

		orphan(a)
		Eventually(label(a, "karmada.io/managed")).Should(Equal("-/-/"))
		sandbox.CrashHub(ctx)
		Eventually(label(shared, "karmada.io/managed")).Should(Equal("true/-/"))
		Eventually(withdrawals).Should(BeEmpty())
	})
})
