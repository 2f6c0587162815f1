package e2e

import (
	"maps"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
	flotillav1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/flotilla/v1alpha1"
	policyv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/policy/v1alpha1"
	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
	workv1alpha2 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha2"
	"github.com/flotilla-federation/flotilla/test/harness"
)

// podsAndSets returns the UIDs of the Pods and ReplicaSets of the spec's namespace on a member.
func podsAndSets(member *harness.Server) []types.UID {
	GinkgoHelper()
	var pods corev1.PodList
	var sets appsv1.ReplicaSetList
	Expect(member.List(ctx, &pods, inNamespace())).To(Succeed())
	Expect(member.List(ctx, &sets, inNamespace())).To(Succeed())
	var found []types.UID
	for _, pod := range pods.Items {
		found = append(found, pod.UID)
	}
	for _, set := range sets.Items {
		found = append(found, set.UID)
	}
	return found
}

var _ = Describe("karmadactl promote", func() {
	promote := func(kind, name string, flags ...string) []string {
		return append([]string{"promote", kind, name, here(), "-C", m1.Name}, flags...)
	}
	policies := func() string { return kubectl.Run("get", "propagationpolicies", here(), "--output=name") }

	It("adopts a workload with its dependencies as it runs, whatever other policies select it", func() {
		web, config := ns.Deployment("web", 3), ns.ConfigMap("config", "mine")
		harness.UseConfigMap(&web.Spec.Template.Spec, "config")
		create(harness.PolicyFor(web, config).Divided().Priority(9).Object())
		createOn(m1, config, web, &autoscalingv1.HorizontalPodAutoscaler{ObjectMeta: ns.Meta("web"), Spec: autoscalingv1.HorizontalPodAutoscalerSpec{
			MaxReplicas: 5, ScaleTargetRef: autoscalingv1.CrossVersionObjectReference{APIVersion: "apps/v1", Kind: "Deployment", Name: "web"},
		}})
		Eventually(on(m1, web)).Should(haveReadyReplicas(3))
		before := podsAndSets(m1)

		Expect(karmadactl.Run(promote("deploy", "web", "-d")...)).To(ContainSubstring("configmap/config created"))
		Expect(now(on(hub, config)).Annotations).NotTo(HaveKey(workv1alpha1.ConflictResolutionAnnotation))
		Eventually(on(hub, web)).Should(And(haveReadyReplicas(3), HaveField("Labels", HaveKey(workv1alpha1.RetainReplicasLabel))))
		Eventually(bindingOf(web)).Should(And(beFullyApplied(), HaveField("Spec.PropagateDeps", true)))
		Expect(now(replicas(web))).To(Equal("3/-/-"))
		Expect(now(values(config))).To(Equal("mine/-/-"))
		Expect(podsAndSets(m1)).To(ConsistOf(before))
		Expect(karmadactl.Fail(promote("deployment", "web")...)).To(ContainSubstring("already managed"))

		edit(hub, web, func(d *appsv1.Deployment) { d.Spec.Template.Spec.Containers[0].EnvFrom = nil })
		Eventually(across(web, func(d *appsv1.Deployment) any { return len(d.Spec.Template.Spec.Containers[0].EnvFrom) }, m1)).Should(Equal("0"))
	})

	It("keeps a Service's address and the pods of a Job, a StatefulSet and a Pod, in a namespace that is new to the hub", func() {
		ns += "-own"
		Expect(m1.Create(ctx, ns.Object())).To(Succeed())
		DeferCleanup(m1.Delete, ctx, ns.Object())
		service, running, done, db, pod := ns.Service("web"), ns.LongJob("running", 1, 1), ns.Job("done", 1, 1), ns.StatefulSet("db", 1), ns.Pod("lone")
		createOn(m1, service, running, done, db)
		Eventually(func() error { return m1.Create(ctx, pod) }).Should(Succeed())
		Eventually(on(m1, done)).Should(haveCondition("Complete", metav1.ConditionTrue))
		Eventually(func() []types.UID { return podsAndSets(m1) }).Should(HaveLen(4))
		before := podsAndSets(m1)

		DeferCleanup(hub.Delete, ctx, ns.Object())
		for _, obj := range []client.Object{service, running, done, db, pod} {
			karmadactl.Run(promote(harness.KindOf(obj).Kind, obj.GetName(), "--cluster-kubeconfig", m1.Kubeconfig)...)
		}
		Eventually(on(hub, done)).Should(haveCondition("Complete", metav1.ConditionTrue))
		Eventually(on(hub, db)).Should(haveReadyReplicas(1))
		Expect(now(on(m1, service)).Spec.ClusterIP).To(Equal(service.Spec.ClusterIP))
		Expect(podsAndSets(m1)).To(ConsistOf(before))
		Eventually(copies(ns.Object())).Should(Equal("x/x/x"))
	})

	It("gives a cluster-scoped object a cluster-wide policy", func() {
		role := harness.ClusterRole(string(ns), harness.Allow("", "pods", "get"))
		createOn(m1, role)
		karmadactl.Run(promote("clusterrole", role.Name, "--policy-name", role.Name)...)
		DeferCleanup(remove, role, harness.PolicyFor(role).Named(role.Name).Object())
		Expect(now(label(role, workv1alpha1.ManagedLabel))).To(Equal("true/-/-"))
		Expect(now(on(m1, role)).Annotations).To(HaveKeyWithValue(policyv1alpha1.ClusterNameAnnotation, role.Name))
	})

	It("changes nothing when it prints, tries, rejects or fails", func() {
		config := ns.ConfigMap("config", "mine")
		createOn(m1, config, ns.ConfigMap("twice", "mine"))
		create(ns.ConfigMap("twice", "hub"))

		printed := karmadactl.Run(promote("cm", "config", "-o", "yaml")...)
		Expect(printed).To(MatchRegexp(`(?s)kind: PropagationPolicy.*name: config-\w+.*---.*conflict-resolution: overwrite`))
		kubectl.Reading(printed).Run("apply", "--filename=-", "--dry-run=server")
		Expect(karmadactl.Run(promote("cm", "config", "--dry-run")...)).To(ContainSubstring("configmap/config created (dry run)"))
		Expect(karmadactl.Fail(promote("cm", "twice")...)).To(ContainSubstring("the hub already has"))
		Expect(karmadactl.Fail(promote("cm", "absent")...)).To(ContainSubstring("not found"))
		Expect(karmadactl.Fail(promote("gadget", "config")...)).To(ContainSubstring(`no resource type "gadget"`))
		Expect(karmadactl.Fail(promote("cm", "config", "--cluster-kubeconfig", m2.Kubeconfig)...)).To(ContainSubstring("another cluster"))

		rewrite := overridePolicy("rewrite", `plaintext: [{path: /data/value, operator: replace, value: other}]`)
		create(rewrite)
		Expect(karmadactl.Fail(promote("cm", "config")...)).To(ContainSubstring("/rewrite"))
		remove(rewrite)

		editCluster(m1, func(c *clusterv1alpha1.Cluster) {
			c.Spec.Taints = []corev1.Taint{{Key: "closed", Effect: corev1.TaintEffectNoSchedule}}
		})
		Expect(karmadactl.Fail(promote("cm", "config")...)).To(ContainSubstring("cannot place it on " + m1.Name))
		Expect(now(copies(config, hub))).To(Equal("-"))
		Eventually(policies).Should(BeEmpty())
		Eventually(bindingsOf(config)).Should(BeEmpty())
		Expect(now(on(m1, config)).ResourceVersion).To(Equal(config.ResourceVersion))

		karmadactl.Run(promote("cm", "config", "--auto-create-policy=false")...)
		Expect(now(copies(config, hub))).To(Equal("x"))
		Expect(policies()).To(BeEmpty())
	})
})

var _ = Describe("An object that Karmada placed", func() {
	It("is taken over without a restart, and then loses what its template drops", func() {
		const manager = client.FieldOwner("karmada-controller-manager")
		web := ns.Deployment("web", 2)
		web.Labels, web.Spec.MinReadySeconds = map[string]string{"team": "red"}, 1
		web.Spec.Template.Spec.Containers[0].Env = []corev1.EnvVar{{Name: "KEPT"}, {Name: "DROPPED"}}
		placed := web.DeepCopy()
		maps.Copy(placed.Labels, map[string]string{
			workv1alpha1.ManagedLabel: "true", workv1alpha1.IDLabel: "old", workv1alpha2.IDLabel: "old", policyv1alpha1.ClusterIDLabel: "old",
		})
		placed.Annotations = map[string]string{
			policyv1alpha1.ClusterNameAnnotation: "old", workv1alpha1.ConflictResolutionAnnotation: workv1alpha1.ConflictAbort,
			workv1alpha2.NamespaceAnnotation: string(ns), workv1alpha2.NameAnnotation: "web-deployment",
			workv1alpha1.NamespaceAnnotation: "karmada-es-member1", workv1alpha1.NameAnnotation: "web-old",
			workv1alpha1.TemplateUIDAnnotation: "old", workv1alpha1.TemplateGenerationAnnotation: "7",
			workv1alpha1.ManagedLabelsAnnotation:      strings.Join(slices.Sorted(maps.Keys(placed.Labels)), ","),
			workv1alpha1.ManagedAnnotationsAnnotation: "",
		}
		placed.Annotations[workv1alpha1.ManagedAnnotationsAnnotation] = strings.Join(slices.Sorted(maps.Keys(placed.Annotations)), ",")
		Eventually(copies(ns.Object(), m1)).Should(Equal("x"))
		first := placed.DeepCopy()
		first.Spec.Replicas = new(int32(1))
		Expect(m1.Create(ctx, first, manager)).To(Succeed())
		Expect(m1.Update(ctx, placed, manager)).To(Succeed())
		Eventually(on(m1, web)).Should(haveReadyReplicas(2))
		before := podsAndSets(m1)

		// An exported template still has the old hub's claim.
		web.Labels[policyv1alpha1.ClusterIDLabel], web.Annotations = "old", map[string]string{policyv1alpha1.ClusterNameAnnotation: "old"}
		propagate(harness.PolicyFor(web).On(m1.Name))
		Eventually(bindingOf(web)).Should(beFullyApplied())
		Eventually(on(hub, web)).Should(haveReadyReplicas(2))
		Expect(now(on(m1, web))).To(And(HaveField("UID", placed.UID),
			HaveField("Labels", And(HaveKey(flotillav1alpha1.HubLabel), Not(ContainElement("old")))), HaveField("Annotations", Not(ContainElement("old")))))
		Expect(podsAndSets(m1)).To(ConsistOf(before))

		edit(hub, web, func(d *appsv1.Deployment) {
			delete(d.Labels, "team")
			d.Spec.MinReadySeconds, d.Spec.Template.Spec.Containers[0].Env = 0, []corev1.EnvVar{{Name: "KEPT"}}
		})
		Eventually(on(m1, web)).Should(And(HaveField("Labels", Not(HaveKey("team"))), HaveField("Spec.MinReadySeconds", BeZero()),
			HaveField("Spec.Template.Spec.Containers", ConsistOf(HaveField("Env", HaveLen(1))))))
		remove(web)
		Eventually(copies(web, m1)).Should(Equal("-"))
	})
})
