package operations

import (
	"fmt"
	"slices"
	"strings"
	"syscall"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
	flotillav1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/flotilla/v1alpha1"
	policyv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/policy/v1alpha1"
	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
	workv1alpha2 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha2"
	"github.com/flotilla-federation/flotilla/test/harness"
)

// firstRelease is the oldest commit whose data folder must open.
const firstRelease = "35680eb6eeedee33b3836dfefe8a20441dfd49f4"

const upgraded harness.Namespace = "upgraded"

const (
	drainTaint     = "example.com/drain"
	holdsFinalizer = "example.com/holds"
)

var _ = Describe("An upgrade", func() {
	It("restarts no pod, and finishes the rollout, the eviction and the withdrawal that the release had begun", func() {
		const ns = upgraded
		sandbox := harness.StartSandbox(harness.BuildRelease("../..", firstRelease))
		DeferCleanup(sandbox.ReportFailure, ns)
		hub, m1, m2, m3 := sandbox.Hub, sandbox.Members[0], sandbox.Members[1], sandbox.Members[2]
		kubectl := programs.Program("kubectl").Using(hub.Kubeconfig)

		bindingOf := func(name string) func() (workv1alpha2.BindingSpec, error) {
			return func() (workv1alpha2.BindingSpec, error) {
				b := &workv1alpha2.ResourceBinding{ObjectMeta: ns.Meta(name + "-deployment")}
				err := hub.Get(ctx, client.ObjectKeyFromObject(b), b)
				return b.Spec, err
			}
		}
		awaited := func() (copies []string, _ error) {
			var list flotillav1alpha1.WithdrawalList
			err := hub.List(ctx, &list)
			for _, withdrawal := range list.Items {
				for _, entry := range withdrawal.Spec.Entries {
					copies = append(copies, withdrawal.Spec.Resource.Name+" on "+entry.Cluster)
				}
			}
			return copies, err
		}
		podCounts := func() (map[string]int, error) {
			pods, err := podsOn(sandbox.Members)
			counts := map[string]int{}
			for _, state := range pods {
				counts[state]++
			}
			return counts, err
		}
		want := map[string]int{}
		expect := func(count int, state string, members ...*harness.Server) {
			for _, member := range members {
				if want[member.Name+" "+state] = count; count == 0 {
					delete(want, member.Name+" "+state)
				}
			}
		}

		By("running workloads of every sort under the release")
		rolling, evicted, withdrawn := ns.Deployment("rolling", 1), ns.Deployment("evicted", 1), ns.Deployment("withdrawn", 1)
		// An evicted copy stays until the others are healthy, and one of them cannot be while this override lasts.
		noImages := registryOverride(evicted, "fake", m2.Name)
		kubectl.Reading(harness.YAML(append(unaffectedWorkloads(), noImages,
			tolerant(rolling).With(func(spec *policyv1alpha1.PropagationSpec) {
				canary := &policyv1alpha1.ClusterAffinity{ClusterNames: []string{m1.Name}}
				spec.Rollout = &policyv1alpha1.Rollout{Stages: []policyv1alpha1.RolloutStage{{Name: "canary", Clusters: canary, Approval: true}}}
			}).Object(),
			harness.PolicyFor(evicted).With(waitFor(noImages)).Object(), tolerant(withdrawn).Object(),
			rolling, evicted, withdrawn,
		)...)).Run("apply", "--validate=false", "--filename=-")
		for _, state := range []string{"rolling app:v1", "withdrawn app:v1", "web mirror.example.com/app:v1", "db app:v1", "long app:v1", "queued app:v1"} {
			expect(1, state+" Running", m1, m2, m3)
		}
		expect(3, "daemon app:v1 Running", m1, m2, m3)
		expect(1, "done app:v1 Succeeded", m1, m2, m3)
		expect(1, "evicted app:v1 Running", m1, m3)
		expect(1, "evicted fake/app:v1 Pending", m2)
		Eventually(podCounts, harness.Patience).Should(Equal(want))

		By("beginning a rollout, an eviction and a withdrawal")
		kubectl.Run("set", "image", "--namespace", string(ns), "deployment/rolling", "app=app:v2")
		expect(0, "rolling app:v1 Running", m1)
		expect(1, "rolling app:v2 Running", m1)
		for _, member := range []*harness.Server{m1, m3} {
			cluster := &clusterv1alpha1.Cluster{ObjectMeta: metav1.ObjectMeta{Name: member.Name}}
			hub.MustPatch(cluster, `{"spec": {"taints": [{"key": %q, "effect": "NoExecute"}]}}`, drainTaint)
			member.MustPatch(withdrawn, `{"metadata": {"finalizers": [%q]}}`, holdsFinalizer)
		}
		Expect(hub.Delete(ctx, withdrawn)).To(Succeed())
		expect(0, "withdrawn app:v1 Running", m2)
		inTheMiddle := func(g Gomega) {
			g.Expect(bindingOf("rolling")()).To(HaveField("Rollout.Phase", workv1alpha2.RolloutAwaitingApproval))
			g.Expect(bindingOf("evicted")()).To(HaveField("GracefulEvictionTasks", HaveLen(2)))
			g.Expect(awaited()).To(ContainElements("withdrawn on member1", "withdrawn on member3"))
			g.Expect(podCounts()).To(Equal(want))
		}
		Eventually(inTheMiddle, harness.Patience).Should(Succeed())
		pods := func() (map[string]string, error) { return podsOn(sandbox.Members) }
		before, err := pods()
		Expect(err).NotTo(HaveOccurred())
		stored := func() string {
			GinkgoHelper()
			return kubectl.Run("get", "--namespace", string(ns), "--output=custom-columns=NAME:.metadata.name,UID:.metadata.uid,PASSWORD:.data.password",
				"clusters,deployments,statefulsets,daemonsets,jobs,secrets,pp,op,rb,localqueues,clusterqueues,workloads")
		}
		objects := stored()
		untouched := func(mark string) {
			GinkgoHelper()
			// An edit that has arrived shows that the agents are at work.
			hub.MustPatch(ns.ConfigMap("mark", ""), `{"data": {"value": %q}}`, mark)
			for _, member := range sandbox.Members {
				Eventually(harness.Latest(member, ns.ConfigMap("mark", "")), harness.Patience).Should(HaveField("Data", HaveKeyWithValue("value", mark)), member.Name)
			}
			Eventually(unapplied, harness.Patience).WithArguments(hub).Should(BeEmpty())
			Consistently(pods, 3*time.Second, 500*time.Millisecond).Should(Equal(before))
			inTheMiddle(Default)
			Expect(stored()).To(Equal(objects))
		}

		By("upgrading the hub")
		revive := sandbox.KillHub()
		sandbox.Upgrade(programs)
		revive(ctx)
		untouched("the hub is upgraded")

		By("upgrading the pull agent")
		sandbox.EndAgent(m3, syscall.SIGTERM)()
		untouched("the agent is upgraded")

		By("letting the three finish")
		programs.Program("karmadactl").Using(hub.Kubeconfig).Run("rollout", "approve", "--namespace", string(ns), "deployment/rolling", "--revision=2")
		expect(0, "rolling app:v1 Running", m2, m3)
		expect(1, "rolling app:v2 Running", m2, m3)
		Expect(hub.Delete(ctx, noImages)).To(Succeed())
		Expect(hub.Create(ctx, registryOverride(evicted, "mirror.example.com", m2.Name))).To(Succeed())
		expect(0, "evicted app:v1 Running", m1, m3)
		expect(0, "evicted fake/app:v1 Pending", m2)
		expect(1, "evicted mirror.example.com/app:v1 Running", m2)
		for _, member := range []*harness.Server{m1, m3} {
			member.MustPatch(withdrawn, `{"metadata": {"finalizers": null}}`)
			expect(0, "withdrawn app:v1 Running", member)
		}
		Eventually(func(g Gomega) {
			g.Expect(bindingOf("rolling")()).To(HaveField("Rollout.Phase", workv1alpha2.RolloutComplete))
			g.Expect(bindingOf("evicted")()).To(HaveField("GracefulEvictionTasks", BeEmpty()))
			g.Expect(awaited()).To(BeEmpty())
			g.Expect(podCounts()).To(Equal(want))
		}, harness.Patience).Should(Succeed())
		after, err := pods()
		Expect(err).NotTo(HaveOccurred())
		for uid, state := range before {
			if want[state] > 0 {
				Expect(after).To(HaveKeyWithValue(uid, state))
			}
		}
	})
})

// unaffectedWorkloads returns a namespace of workloads that nothing moves, with what they need.
func unaffectedWorkloads() []client.Object {
	const ns = upgraded
	namespace := ns.Object()
	namespace.Labels = map[string]string{"pod-security.kubernetes.io/enforce": "baseline"}
	web, db, daemon := ns.Deployment("web", 1), ns.StatefulSet("db", 1), ns.DaemonSet("daemon")
	secret, mark := &corev1.Secret{ObjectMeta: ns.Meta("web"), StringData: map[string]string{"password": "swordfish"}}, ns.ConfigMap("mark", "")
	web.Spec.Template.Spec.Containers[0].EnvFrom = []corev1.EnvFromSource{{
		SecretRef: &corev1.SecretEnvSource{LocalObjectReference: corev1.LocalObjectReference{Name: secret.Name}},
	}}
	mirror := registryOverride(web, "mirror.example.com")
	long, queued, done := ns.LongJob("long", 3, 3), ns.LongJob("queued", 3, 3), ns.Job("done", 3, 3)
	queued.Labels = map[string]string{"kueue.x-k8s.io/queue-name": "team"}
	queued.Spec.Template.Spec.Containers[0].Resources.Requests = harness.CPU("1")
	return []client.Object{
		namespace, harness.Flavor("any", nil), harness.ClusterQueue("team", harness.Quota("any", corev1.ResourceCPU, "3")), ns.LocalQueue("team", "team"),
		mirror, tolerant(web).With(waitFor(mirror)).With(func(spec *policyv1alpha1.PropagationSpec) { spec.PropagateDeps = true }).Object(),
		tolerant(db, daemon, mark).Object(), tolerant(long, queued, done).Divided().Object(),
		secret, mark, web, db, daemon, long, queued, done,
	}
}

// tolerant starts a policy whose templates stay on a cluster that is drained.
func tolerant(templates ...client.Object) *harness.Policy {
	return harness.PolicyFor(templates...).With(func(spec *policyv1alpha1.PropagationSpec) {
		spec.Placement.ClusterTolerations = []corev1.Toleration{{Key: drainTaint, Operator: corev1.TolerationOpExists}}
	})
}

func waitFor(override client.Object) func(*policyv1alpha1.PropagationSpec) {
	return func(spec *policyv1alpha1.PropagationSpec) { spec.DependentOverrides = []string{override.GetName()} }
}

// registryOverride has the name of its Deployment. With no clusters it is for all.
func registryOverride(target *appsv1.Deployment, registry string, clusters ...string) *policyv1alpha1.OverridePolicy {
	policy := upgraded.ImageOverride(target.Name, policyv1alpha1.ImageRegistry, registry, clusters...)
	policy.Spec.ResourceSelectors = []policyv1alpha1.ResourceSelector{{APIVersion: "apps/v1", Kind: "Deployment", Name: target.Name}}
	return policy
}

// podsOn returns each pod's member, workload, image and phase, by its UID.
func podsOn(members []*harness.Server) (map[string]string, error) {
	pods := map[string]string{}
	for _, member := range members {
		var list corev1.PodList
		if err := member.List(ctx, &list, client.InNamespace(upgraded)); err != nil {
			return nil, err
		}
		for _, pod := range list.Items {
			pods[string(pod.UID)] = strings.Join([]string{member.Name, pod.Labels["app"], pod.Spec.Containers[0].Image, string(pod.Status.Phase)}, " ")
		}
	}
	return pods, nil
}

// unapplied returns the Works that no agent has applied as they are now, but for those of the copies that are leaving.
func unapplied(hub *harness.Server) (names []string, _ error) {
	var list workv1alpha1.WorkList
	err := hub.List(ctx, &list)
	leaving := func(work workv1alpha1.Work) bool {
		return work.DeletionTimestamp != nil || strings.HasPrefix(work.Name, "evicted-") && !strings.HasSuffix(work.Namespace, "member2")
	}
	for _, work := range slices.DeleteFunc(list.Items, leaving) {
		applied := meta.FindStatusCondition(work.Status.Conditions, workv1alpha1.ConditionApplied)
		if applied == nil || applied.Status != metav1.ConditionTrue || applied.ObservedGeneration != work.Generation {
			names = append(names, fmt.Sprint(work.Namespace, "/", work.Name, " ", applied, " ", work.Annotations[flotillav1alpha1.HeldAnnotation]))
		}
	}
	return names, err
}
