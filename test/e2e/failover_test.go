package e2e

import (
	"syscall"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/types"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	appsv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/apps/v1alpha1"
	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
	policyv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/policy/v1alpha1"
	workv1alpha2 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha2"
	"github.com/flotilla-federation/flotilla/test/harness"
)

var _ = Describe("Failover", func() {
	type spec = policyv1alpha1.PropagationSpec
	const taintKey = "e2e.flotilla.dev/evict"
	var web *appsv1.Deployment

	evictFrom := func(member *harness.Server) {
		GinkgoHelper()
		editCluster(member, func(c *clusterv1alpha1.Cluster) {
			c.Spec.Taints = append(c.Spec.Taints, corev1.Taint{Key: taintKey, Effect: corev1.TaintEffectNoExecute})
		})
	}
	untaint := func(member *harness.Server) {
		GinkgoHelper()
		edit(hub, clusterOf(member), func(c *clusterv1alpha1.Cluster) { c.Spec.Taints = nil })
	}
	beLeaving := func(member *harness.Server, rest ...types.GomegaMatcher) types.GomegaMatcher {
		return HaveField("Spec.GracefulEvictionTasks", ConsistOf(And(append(rest, HaveField("FromCluster", member.Name))...)))
	}
	beSettled := HaveField("Spec.GracefulEvictionTasks", BeEmpty())
	turnOn := func() {
		GinkgoHelper()
		example := harness.Example("failover/automatic.yaml")
		kubectl.Run("apply", "--filename", example)
		DeferCleanup(func() { kubectl.Run("delete", "--filename", example) })
	}

	BeforeEach(func() { web = ns.Deployment("web", 4) })

	It("by the example moves replicas off a dead member, which cleans up when it returns", func() {
		turnOn()
		propagate(harness.PolicyFor(web).Weights(1, 1))
		Eventually(on(hub, web)).Should(haveReadyReplicas(4))

		resume := pause(m1)
		Eventually(on(m2, web)).Should(haveReadyReplicas(4))
		Eventually(bindingOf(web)).Should(And(beSettled, beFullyApplied(), HaveField("Spec.Clusters", HaveLen(1))))
		Eventually(on(hub, web)).Should(haveReadyReplicas(4))

		resume()
		Eventually(replicas(web)).Should(Equal("-/4/-"))
		Eventually(withdrawals).Should(BeEmpty())
	})

	It("pauses while most of the fleet is unreachable, and resumes by itself", func() {
		paused := func() ([]string, error) { return hub.Metrics("flotilla_evictions_paused") }
		turnOn()
		propagate(harness.PolicyFor(web).On(m1.Name, m3.Name).Divided().With(func(s *spec) {
			// The two members are not found dead at the same moment.
			s.Placement.ClusterTolerations = []corev1.Toleration{{Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoExecute}}
		}).Named("web"))
		Eventually(replicas(web)).Should(Equal("2/-/2"))

		pause(m1)
		pause(m2)
		Eventually(paused).WithPolling(time.Second).Should(ConsistOf("flotilla_evictions_paused 1"))
		editPolicy(harness.PolicyFor(web).Named("web"), func(s *spec) { s.Placement.ClusterTolerations = nil })
		Eventually(eventsIn(metav1.NamespaceAll, "type=Warning,reason=EvictionsPaused")).ShouldNot(BeEmpty())
		Eventually(eventsIn(ns, "type=Warning")).Should(ContainSubstring("Stays on member1"))
		Expect(now(bindingOf(web))).To(And(beSettled, HaveField("Spec.Clusters", HaveLen(2))))

		sandbox.Signal(m2, syscall.SIGCONT)
		Eventually(replicas(web, m3)).Should(Equal("4"))
		Eventually(paused).WithPolling(time.Second).Should(ConsistOf("flotilla_evictions_paused 0"))
	})

	It("keeps the last copy and its Secret until the replacement is ready", func() {
		secret := ns.Secret("token", "1")
		web = ns.Deployment("web", 3)
		web.Spec.Template.Spec.ImagePullSecrets = []corev1.LocalObjectReference{{Name: secret.Name}}
		policy := harness.PolicyFor(web).On(m1.Name).Divided().With(func(s *spec) { s.PropagateDeps = true })
		create(secret)
		propagate(policy)
		Eventually(on(hub, web)).Should(haveReadyReplicas(3))
		Eventually(copies(secret)).Should(Equal("x/-/-"))

		evictFrom(m1)
		Eventually(bindingOf(web)).Should(And(beLeaving(m1, HaveField("Reason", "TaintUntolerated")),
			haveCondition(workv1alpha2.ConditionScheduled, metav1.ConditionFalse, HaveField("Reason", workv1alpha2.ReasonNoClusterFit))))
		edit(hub, now(bindingOf(web)), func(b *workv1alpha2.ResourceBinding) {
			b.Spec.GracefulEvictionTasks[0].CreationTimestamp = &metav1.Time{Time: time.Now().Add(-time.Hour)}
		})
		Eventually(bindingOf(web)).Should(beLeaving(m1, HaveField("CreationTimestamp", BeNil())))
		Expect(now(copies(secret))).To(Equal("x/-/-"))

		unblock := blockPods(m2)
		editPolicy(policy, func(s *spec) { s.Placement.ClusterAffinity.ClusterNames = []string{m1.Name, m2.Name} })
		Eventually(copies(secret)).Should(Equal("x/x/-"))
		Eventually(replicas(web)).Should(Equal("3/3/-"))
		Consistently(replicas(web)).Should(Equal("3/3/-"))

		unblock()
		Eventually(replicas(web)).Should(Equal("-/3/-"))
		Expect(now(on(m2, web))).To(haveReadyReplicas(3))
		Eventually(copies(secret)).Should(Equal("-/x/-"))
	})

	It("returns to a cluster that recovers while nothing else fits, even under Directly", func() {
		propagate(harness.PolicyFor(web).On(m2.Name).With(func(s *spec) {
			s.Failover = &policyv1alpha1.Failover{Cluster: &policyv1alpha1.ClusterFailover{PurgeMode: policyv1alpha1.PurgeDirectly}}
		}))
		Eventually(on(hub, web)).Should(haveReadyReplicas(4))
		before := now(uids(web))

		evictFrom(m2)
		Eventually(bindingOf(web)).Should(beLeaving(m2))
		untaint(m2)
		Eventually(bindingOf(web)).Should(And(beSettled, beScheduled(), beFullyApplied()))
		Expect(now(uids(web))).To(Equal(before))
	})

	It("returns with its old share although the quota has been taken and the workload has grown", func() {
		budget, other := createQuota("200m"), meteredDeployment("other", 2)
		web = meteredDeployment("web", 2)
		propagate(harness.PolicyFor(web).On(m2.Name).Divided())
		Eventually(on(hub, web)).Should(haveReadyReplicas(2))
		before := now(uids(web))

		evictFrom(m2)
		Eventually(bindingOf(web)).Should(beLeaving(m2))
		scale(web, 3)
		propagate(harness.PolicyFor(other).On(m1.Name))
		Eventually(replicas(other)).Should(Equal("2/-/-"))
		untaint(m2)
		Eventually(bindingOf(web)).Should(And(beSettled, exceedQuotaBy("300m"), HaveField("Spec.Clusters", HaveLen(1))))
		Eventually(quotaUsed(budget)).Should(Equal("400m"))
		Consistently(replicas(web)).Should(Equal("-/2/-"))

		setQuota(budget, "500m")
		Eventually(replicas(web)).Should(Equal("-/3/-"))
		Expect(now(uids(web))).To(Equal(before))
	})

	It("leaves a Job's share where it is until another has finished, and then completes it there", func() {
		job := ns.Job("batch", 4, 4)
		blockPods(m1)
		unblock := blockPods(m2)
		propagate(harness.PolicyFor(job).Weights(1, 1))
		Eventually(copies(job)).Should(Equal("x/x/-"))

		evictFrom(m1)
		Eventually(eventsIn(ns, "")).Should(ContainSubstring("Stays on member1"))
		Expect(now(bindingOf(job))).To(And(beSettled, HaveField("Spec.Clusters", HaveLen(2))))

		unblock()
		Eventually(on(hub, job)).Should(HaveField("Status", And(HaveField("CompletionTime", Not(BeNil())), HaveField("Succeeded", BeEquivalentTo(4)))))
		Eventually(copies(job)).Should(Equal("-/x/-"))
	})

	It("waits out a toleration, and then stays away", func() {
		propagate(harness.PolicyFor(web).With(func(s *spec) {
			s.Placement.ClusterTolerations = []corev1.Toleration{
				{Key: taintKey, Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoExecute, TolerationSeconds: new(int64(2))},
			}
		}))
		Eventually(on(hub, web)).Should(haveReadyReplicas(12))
		evictFrom(m3)
		Eventually(replicas(web)).Should(Equal("4/4/-"))
		Consistently(bindingOf(web)).Should(And(beSettled, HaveField("Spec.Clusters", HaveLen(2))))
		untaint(m3)
		Eventually(replicas(web)).Should(Equal("4/4/4"))
	})

	It("under Directly starts the replacement only when the old copy is gone, with its state", func() {
		policy := harness.PolicyFor(web).On(m1.Name).With(func(s *spec) {
			s.Failover = &policyv1alpha1.Failover{Cluster: &policyv1alpha1.ClusterFailover{
				PurgeMode: policyv1alpha1.PurgeDirectly,
				StatePreservation: &policyv1alpha1.StatePreservation{
					Rules: []policyv1alpha1.StatePreservationRule{{AliasLabelName: "was-ready", JSONPath: "{.readyReplicas}"}},
				},
			}}
		})
		propagate(policy)
		Eventually(on(hub, web)).Should(haveReadyReplicas(4))
		blockPods(m2)
		finalize := func(finalizers ...string) {
			edit(m1, web, func(d *appsv1.Deployment) { d.Finalizers = finalizers })
		}
		finalize("e2e.flotilla.dev/slow")

		evictFrom(m1)
		Eventually(bindingOf(web)).Should(beLeaving(m1))
		editPolicy(policy, func(s *spec) { s.Placement.ClusterAffinity.ClusterNames = []string{m1.Name, m2.Name} })
		Eventually(on(m1, web)).Should(HaveField("DeletionTimestamp", Not(BeNil())))
		Consistently(copies(web)).Should(Equal("x/-/-"))
		finalize()
		Eventually(label(web, "was-ready")).Should(Equal("-/4/-"))
	})

	It("moves an application that stays unhealthy, and under Never keeps the old copy until told", func() {
		blockPods(m1)
		propagate(harness.PolicyFor(web).Weights(1, 1).With(func(s *spec) {
			s.PropagateDeps = true
			s.Failover = &policyv1alpha1.Failover{Application: &policyv1alpha1.ApplicationFailover{
				PurgeMode: policyv1alpha1.PurgeNever, DecisionConditions: policyv1alpha1.DecisionConditions{TolerationSeconds: new(int32(5))},
			}}
		}))
		Eventually(bindingOf(web)).Should(beLeaving(m1, HaveField("Reason", "ApplicationFailure")))
		Eventually(on(hub, web)).Should(haveReadyReplicas(4))
		Consistently(replicas(web)).Should(Equal("2/4/-"))

		edit(hub, now(bindingOf(web)), func(b *workv1alpha2.ResourceBinding) { b.Spec.GracefulEvictionTasks[0].SuppressDeletion = new(false) })
		Eventually(replicas(web)).Should(Equal("-/4/-"))
	})

	It("is undone by a WorkloadRebalancer, which reports on each workload and expires", func() {
		role := harness.ClusterRole(string(ns))
		propagate(harness.PolicyFor(role))
		Eventually(bindingOf(role)).Should(beScheduled())
		propagate(harness.PolicyFor(web).Weights(1, 1))
		Eventually(replicas(web)).Should(Equal("2/2/-"))
		evictFrom(m1)
		Eventually(replicas(web)).Should(Equal("-/4/-"))
		untaint(m1)
		awaitClustersSeen()
		Consistently(replicas(web)).Should(Equal("-/4/-"))

		referenceTo := func(obj client.Object) appsv1alpha1.Workload {
			apiVersion, kind := harness.KindOf(obj).ToAPIVersionAndKind()
			return appsv1alpha1.Workload{APIVersion: apiVersion, Kind: kind, Namespace: obj.GetNamespace(), Name: obj.GetName()}
		}
		missing := referenceTo(ns.Deployment("missing", 1))
		rebalancer := &appsv1alpha1.WorkloadRebalancer{ObjectMeta: metav1.ObjectMeta{Name: string(ns)}}
		rebalancer.Spec.Workloads = []appsv1alpha1.Workload{referenceTo(role), referenceTo(web), missing}
		create(rebalancer)
		Eventually(on(hub, rebalancer)).Should(HaveField("Status", And(
			HaveField("FinishTime", Not(BeNil())),
			HaveField("ObservedWorkloads", Equal([]appsv1alpha1.ObservedWorkload{
				{Workload: missing, Result: appsv1alpha1.ResultFailed, Reason: appsv1alpha1.ReasonBindingNotFound},
				{Workload: referenceTo(web), Result: appsv1alpha1.ResultSuccessful},
				{Workload: referenceTo(role), Result: appsv1alpha1.ResultSuccessful},
			})))))
		Expect(now(bindingOf(role)).Spec.RescheduleTriggeredAt).To(Equal(&rebalancer.CreationTimestamp))

		edit(hub, rebalancer, func(r *appsv1alpha1.WorkloadRebalancer) { r.Spec.TTLSecondsAfterFinished = new(int32(1)) })
		hub.AwaitGone(rebalancer)
		Eventually(replicas(web)).Should(Equal("2/2/-"))
	})
})
