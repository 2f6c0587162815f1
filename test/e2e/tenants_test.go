package e2e

import (
	"fmt"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	flotillav1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/flotilla/v1alpha1"
	policyv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/policy/v1alpha1"
	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
	workv1alpha2 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha2"
	"github.com/flotilla-federation/flotilla/pkg/server/roles"
	"github.com/flotilla-federation/flotilla/test/harness"
)

// tenant is the hub as a user sees it who holds one ClusterRole.
type tenant struct{ client.Client }

// tenantWith binds a ClusterRole to a new user, in one namespace or everywhere for "".
func tenantWith(role, namespace string) tenant {
	GinkgoHelper()
	name := metav1.ObjectMeta{Namespace: namespace, Name: string(ns) + "-" + role}
	subjects, ref := []rbacv1.Subject{{Kind: rbacv1.UserKind, Name: name.Name}}, rbacv1.RoleRef{Kind: "ClusterRole", Name: role}
	if namespace == "" {
		create(&rbacv1.ClusterRoleBinding{ObjectMeta: name, Subjects: subjects, RoleRef: ref})
	} else {
		create(&rbacv1.RoleBinding{ObjectMeta: name, Subjects: subjects, RoleRef: ref})
	}
	api := hub.ClientFor(hubAs(name.Name))
	Eventually(tenant{api}.may).WithArguments("list configmaps").Should(BeTrue())
	return tenant{api}
}

// may answers a question such as "get clusters.cluster.karmada.io/proxy", about the spec's namespace.
func (t tenant) may(question string) (bool, error) {
	asked := authorizationv1.ResourceAttributes{Namespace: string(ns)}
	asked.Verb, question, _ = strings.Cut(question, " ")
	question, asked.Subresource, _ = strings.Cut(question, "/")
	asked.Resource, asked.Group, _ = strings.Cut(question, ".")
	review := &authorizationv1.SelfSubjectAccessReview{Spec: authorizationv1.SelfSubjectAccessReviewSpec{ResourceAttributes: &asked}}
	err := t.Create(ctx, review)
	return review.Status.Allowed, err
}

// submit creates an object in the spec's namespace from the fields of a YAML map.
func (t tenant) submit(fields string, args ...any) (*unstructured.Unstructured, error) {
	GinkgoHelper()
	obj := &unstructured.Unstructured{}
	Expect(yaml.Unmarshal([]byte("{"+fmt.Sprintf(fields, args...)+"}"), obj)).To(Succeed())
	obj.SetNamespace(string(ns))
	return obj, t.Create(ctx, obj)
}

func (t tenant) mustCreate(objs ...client.Object) {
	GinkgoHelper()
	for _, obj := range objs {
		Expect(t.Create(ctx, obj)).To(Succeed())
	}
}

var _ = Describe("A tenant", func() {
	const (
		policyHead   = "apiVersion: policy.karmada.io/v1alpha1, kind: PropagationPolicy, metadata: {name: p}, "
		overrideHead = "apiVersion: policy.karmada.io/v1alpha1, kind: OverridePolicy, metadata: {name: o}, "
		bindingHead  = "apiVersion: work.karmada.io/v1alpha2, kind: ResourceBinding, metadata: {name: %s}, "
	)

	It("gets from a ready-made role what it lists, and Kubernetes' roles get nothing", func() {
		holders := map[string]tenant{
			"viewer": tenantWith(roles.Viewer, ""), "owner": tenantWith(roles.NamespaceOwner, string(ns)), "admin": tenantWith("admin", string(ns)),
		}
		for question, allowed := range map[string]string{
			"list deployments.apps":                            "viewer owner admin",
			"create deployments.apps":                          "owner admin",
			"get secrets":                                      "owner admin",
			"create rolebindings.rbac.authorization.k8s.io":    "admin",
			"list propagationpolicies.policy.karmada.io":       "viewer owner",
			"create propagationpolicies.policy.karmada.io":     "owner",
			"delete overridepolicies.policy.karmada.io":        "owner",
			"create tfjobs.kubeflow.org":                       "owner",
			"create pytorchjobs.kubeflow.org":                  "owner",
			"watch resourcebindings.work.karmada.io":           "viewer owner",
			"update resourcebindings.work.karmada.io":          "",
			"get federatedresourcequotas.policy.karmada.io":    "viewer owner",
			"delete federatedresourcequotas.policy.karmada.io": "",
			"list localqueues.kueue.x-k8s.io":                  "viewer owner",
			"create localqueues.kueue.x-k8s.io":                "",
			"create workloads.kueue.x-k8s.io":                  "",
			"patch workloads.kueue.x-k8s.io/status":            "",
			"list works.work.karmada.io":                       "",
			"get clusters.cluster.karmada.io/proxy":            "",
		} {
			for name, holder := range holders {
				Eventually(holder.may).WithArguments(question).Should(Equal(strings.Contains(allowed, name)), "%s: %s", name, question)
			}
		}
		Expect(holders["viewer"].Get(ctx, client.ObjectKey{Name: m1.Name}, clusterOf(m1))).To(Succeed())

		By("letting the owner place a workload on a Cluster that it may not read")
		note := ns.ConfigMap("note", "1")
		karmadactl.Reading(harness.YAML(note)).Run("apply", "--filename=-", "--cluster="+m1.Name, "--karmada-as="+string(ns)+"-"+roles.NamespaceOwner)
		Eventually(copies(note)).Should(Equal("x/-/-"))

		By("staying on the hub although a policy selects it")
		ready, control := harness.ClusterRole(roles.Viewer), harness.ClusterRole(string(ns))
		create(harness.PolicyFor(ready, control).On(m1.Name).Object(), control)
		Eventually(copies(control, m1)).Should(Equal("x"))
		Expect(now(bindingsOf(ready))).To(BeEmpty())

		By("letting the owner deactivate and delete a Workload, and no more")
		owner, work := holders["owner"], ns.Workload("work", "none", harness.PodSet("main", 2, corev1.ResourceCPU, "1"))
		create(work)
		for _, forged := range []string{
			`{"spec":{"priority":1000}}`, `{"spec":{"active":false,"queueName":"other"}}`, `{"metadata":{"labels":{"kueue.x-k8s.io/job-uid":"1"}}}`,
		} {
			Expect(owner.Patch(ctx, work.DeepCopy(), harness.MergePatch("%s", forged))).To(MatchError(ContainSubstring("can change only spec.active")), forged)
		}
		Expect(owner.Patch(ctx, work, harness.MergePatch(`{"spec":{"active":false}}`))).To(Succeed())
		Expect(now(on(hub, work)).Spec.Active).To(HaveValue(BeFalse()))
		Expect(hub.Patch(ctx, work, harness.MergePatch(`{"spec":{"priority":1000}}`))).To(Succeed())
		Expect(owner.Delete(ctx, work)).To(Succeed())
	})

	It("reaches nothing outside the namespace, even with every verb in it", func() {
		other := ns + "-other"
		placed, unplaced, wide := other.ConfigMap("placed", "theirs"), other.Secret("unplaced", "theirs"), harness.ClusterRole(string(ns))
		theirs, theirOverride := harness.PolicyFor(placed).On(m1.Name).Namespaced(), overridePolicy("theirs", `labelsOverrider: []`)
		theirOverride.Namespace = string(other)
		create(other.Object(), theirs, theirOverride, placed, unplaced, wide)
		Eventually(values(placed)).Should(Equal("theirs/-/-"))
		before := now(on(m1, placed))
		owner, admin := tenantWith(roles.NamespaceOwner, string(ns)), tenantWith("cluster-admin", string(ns))

		By("being rejected")
		selecting := func(selector string) string { return "spec: {resourceSelectors: [{" + selector + "}]}" }
		replacing := func(path string) string {
			return "spec: {overriders: {plaintext: [{operator: replace, path: " + path + ", value: x}]}}"
		}
		binding := func(name, resource, rest string) string {
			return fmt.Sprintf(bindingHead+"spec: {resource: {%s}, %s}", name, resource, rest)
		}
		elsewhere, home := "apiVersion: v1, kind: Secret, name: unplaced, namespace: "+string(other), ", namespace: "+string(ns)
		own := "apiVersion: v1, kind: Secret, name: a" + home
		for _, c := range []struct {
			user              tenant
			fields, rejection string
		}{
			{owner, policyHead + selecting(elsewhere), "selects only in its own namespace"},
			{owner, policyHead + selecting("apiVersion: apps/., kind: Deployment"), "must be a version"},
			{owner, policyHead + "spec: {priority: 99999999999, resourceSelectors: [{" + own + "}]}", "priority"},
			{owner, overrideHead + selecting(elsewhere), "selects only in its own namespace"},
			{owner, overrideHead + replacing("/metadata/namespace"), "identifies the object"},
			{owner, overrideHead + replacing("/metadata/name"), "identifies the object"},
			{owner, overrideHead + replacing("/kind"), "identifies the object"},
			{owner, binding("a-secret", own, ""), "forbidden"},
			{admin, binding("unplaced-secret", elsewhere, ""), "must be the binding's own namespace"},
			{admin, binding("view-clusterrole", "apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, name: view"+home, ""), "is cluster-scoped"},
			{admin, binding("a-configmap", "apiVersion: a/b/c, kind: ConfigMap, name: a"+home, ""), "must be a version"},
			{admin, binding("a-secret", "apiVersion: v1, kind: Secret, name: ../a"+home, ""), "must be the name of an object"},
			{admin, binding("a-secret", own, `replicaRequirements: {resourceRequest: {cpu: "1e-999999999"}}`), "is not a quantity"},
			{admin, binding("a-secret", own, `rescheduleTriggeredAt: "2026-01-01t00:00:00z"`), "is invalid"},
			{admin, "apiVersion: policy.karmada.io/v1alpha1, kind: ClusterOverridePolicy, metadata: {name: o}, spec: {}", "forbidden"},
			{admin, "apiVersion: flotilla.dev/v1alpha1, kind: Withdrawal, metadata: {name: w}, spec: {}", "forbidden"},
			{admin, "apiVersion: config.karmada.io/v1alpha1, kind: ResourceInterpreterCustomization, metadata: {name: s}, spec: {}", "forbidden"},
		} {
			_, err := c.user.submit("%s", c.fields)
			Expect(err).To(MatchError(ContainSubstring(c.rejection)), c.fields)
		}
		Expect(admin.List(ctx, &workv1alpha1.WorkList{}, client.InNamespace("karmada-es-"+m1.Name))).To(MatchError(apierrors.IsForbidden, "is forbidden"))

		By("forging a claim, the hub's marks and an owner on an object of the same name, with Overwrite")
		twin := ns.ConfigMap(placed.Name, "mine")
		twin.Labels, twin.Annotations = now(on(hub, placed)).Labels, before.Annotations
		owner.mustCreate(overridePolicy("marks", fmt.Sprintf(`{labelsOverrider: [{operator: add, value: {%s: forged}}],
  annotationsOverrider: [{operator: add, value: {%s: %q}}],
  plaintext: [{operator: add, path: /metadata/ownerReferences, value: [{apiVersion: v1, kind: Namespace, name: %s, uid: "1"}]}]}`,
			flotillav1alpha1.HubLabel, workv1alpha1.TemplateUIDAnnotation, placed.UID, other)))
		mine := harness.PolicyFor(twin).AlsoFor(wide).AlsoFor(other.Object()).On(m1.Name, m2.Name).With(func(spec *policyv1alpha1.PropagationSpec) {
			spec.ConflictResolution, spec.Preemption, spec.Priority = policyv1alpha1.ConflictOverwrite, policyv1alpha1.PreemptAlways, new(int32(100))
		}).Namespaced()
		owner.mustCreate(twin, mine)
		Eventually(values(twin)).Should(Equal("mine/mine/-"))
		Eventually(worksOf(twin)).Should(HaveEach(HaveField("Annotations", HaveKey(policyv1alpha1.AppliedOverridesAnnotation))))
		Expect(now(on(m1, twin))).To(And(HaveField("OwnerReferences", BeEmpty()),
			HaveField("Labels", HaveKeyWithValue(flotillav1alpha1.HubLabel, before.Labels[flotillav1alpha1.HubLabel])),
			HaveField("Annotations", HaveKeyWithValue(workv1alpha1.TemplateUIDAnnotation, string(twin.UID)))))

		By("moving the copy by replacing all of its metadata")
		move := overridePolicy("move", fmt.Sprintf(`plaintext: [{operator: replace, path: /metadata, value: {name: placed, namespace: %s}}]`, other))
		owner.mustCreate(move)
		Eventually(bindingOf(twin)).Should(beHeldFor("identifies the object"))
		Expect(owner.Delete(ctx, move)).To(Succeed())

		By("naming another namespace's override, which does not even show that it exists")
		waiting := ns.ConfigMap("waiting", "")
		owner.mustCreate(waiting, harness.PolicyFor(waiting).With(func(spec *policyv1alpha1.PropagationSpec) { spec.DependentOverrides = []string{"theirs"} }).Object())
		Eventually(func() ([]corev1.Event, error) {
			var events corev1.EventList
			err := owner.List(ctx, &events, inNamespace())
			return events.Items, err
		}).Should(ContainElement(HaveField("Message", ContainSubstring("there is no OverridePolicy %s/theirs", ns))))

		By("writing a binding that claims, needs and is needed by what is elsewhere")
		fleetWide := harness.PolicyFor(other.ConfigMap("none", "")).ClusterWide().Object()
		create(fleetWide)
		needs := fmt.Sprintf(`[{"apiVersion":"v1","kind":"Secret","namespace":%q,"name":"unplaced"},`+
			`{"apiVersion":"rbac.authorization.k8s.io/v1","kind":"ClusterRole","name":%q}]`, other, wide.Name)
		forged, err := admin.submit(`apiVersion: work.karmada.io/v1alpha2, kind: ResourceBinding, metadata: {name: placed-unserved,
  labels: {%s: %q}, annotations: {%s: %s, %s: %q}}, spec: {clusters: [{name: member1}, {name: member2}], propagateDeps: true,
  resource: {apiVersion: v1, kind: Unserved, namespace: %s, name: placed, uid: %q},
  requiredBy: [{namespace: %s, name: placed-configmap, clusters: [{name: member3}]}]}`,
			policyv1alpha1.ClusterIDLabel, fleetWide.GetLabels()[policyv1alpha1.ClusterIDLabel], policyv1alpha1.ClusterNameAnnotation, fleetWide.GetName(),
			workv1alpha2.DependenciesAnnotation, needs, ns, placed.UID, other)
		Expect(err).NotTo(HaveOccurred())
		Eventually(on(hub, forged)).Should(HaveField("Object", HaveKeyWithValue("spec", Not(HaveKey("requiredBy")))))
		Expect(admin.Status().Patch(ctx, forged, harness.MergePatch(`{"status":{"lastScheduledTime":"2026-01-01t00:00:00z"}}`))).To(MatchError(apierrors.IsInvalid, "is invalid"))
		remove(fleetWide)
		Eventually(copies(fleetWide, hub)).Should(Equal("-"))
		Expect(now(bindingsOf(unplaced))).To(BeEmpty())
		Expect(now(bindingsOf(wide))).To(BeEmpty())
		Expect(admin.Delete(ctx, forged)).To(Succeed())
		Expect(owner.Delete(ctx, twin)).To(Succeed())
		Eventually(copies(twin)).Should(Equal("-/-/-"))
		Eventually(withdrawals).Should(BeEmpty())

		Expect(now(on(m1, placed))).To(Equal(before))
		Expect(now(values(placed))).To(Equal("theirs/-/-"))
		Expect(now(copies(unplaced))).To(Equal("-/-/-"))
		Expect(now(copies(wide))).To(Equal("-/-/-"))
		Expect(bindingsIn("")).NotTo(ContainElement(HaveField("Spec.Resource.Name", string(other))))
	})

	It("cannot outgrow a quota by an override, although an administrator can", func() {
		budget, owner, web := createQuota("300m"), tenantWith(roles.NamespaceOwner, string(ns)), meteredDeployment("web", 2)
		owner.mustCreate(web, harness.PolicyFor(web).On(m1.Name).Object())
		Eventually(replicas(web, m1)).Should(Equal("2"))

		owner.mustCreate(overridePolicy("more", `plaintext: [{operator: replace, path: /spec/replicas, value: 5}]`))
		Eventually(bindingOf(web)).Should(beHeldFor("OverridePolicy %s/more: the copy would request 500m of cpu in place of 200m", ns))
		Expect(now(replicas(web, m1))).To(Equal("2"))

		remove(budget)
		Eventually(copies(budget, hub)).Should(Equal("-"))
		Eventually(replicas(web, m1)).Should(Equal("5"))

		createQuota("300m")
		apiVersion, kind := harness.KindOf(&appsv1.Deployment{}).ToAPIVersionAndKind()
		create(clusterOverridePolicy(overridePolicy("larger", `plaintext: [{operator: replace, path: /spec/replicas, value: 6}]`),
			policyv1alpha1.ResourceSelector{APIVersion: apiVersion, Kind: kind, Namespace: string(ns)}))
		Expect(owner.Delete(ctx, overridePolicy("more", "{}"))).To(Succeed())
		Eventually(replicas(web, m1)).Should(Equal("6"))
	})
})
