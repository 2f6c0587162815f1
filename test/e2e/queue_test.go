package e2e

import (
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	kueue "github.com/flotilla-federation/flotilla/pkg/apis/external/kueue/v1beta2"
	policyv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/policy/v1alpha1"
	workv1alpha2 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha2"
	"github.com/flotilla-federation/flotilla/pkg/queueing/jobs"
	"github.com/flotilla-federation/flotilla/test/harness"
)

var _ = Describe("The queue and the fleet", func() {
	type spec = policyv1alpha1.PropagationSpec

	It("holds a Job until finished work frees quota, says what is short, and then divides it 1:2:3", func() {
		createQueue(harness.Flavor(string(ns), nil), corev1.ResourceCPU, "60m")
		first, second, settings := inQueue(ns.LongJob("first", 2, 2)), inQueue(ns.LongJob("second", 6, 6)), ns.ConfigMap("settings", "1")
		for _, job := range []*batchv1.Job{first, second} {
			job.Spec.Template.Spec.Containers[0].Resources.Requests = harness.CPU("10m")
		}
		harness.UseConfigMap(&second.Spec.Template.Spec, settings.Name)
		propagate(harness.PolicyFor(first).On(m1.Name))
		Eventually(completionShares(first)).Should(Equal("2/-/-"))
		create(settings)
		propagate(harness.PolicyFor(second).Weights(1, 2, 3).With(func(s *spec) { s.PropagateDeps = true }))

		Eventually(workloadOf(second)).Should(haveCondition(kueue.QuotaReserved, metav1.ConditionFalse,
			HaveField("Message", MatchRegexp(`needs 60m cpu .*20m`))))
		name := now(workloadOf(second)).Name
		Eventually(bindingOf(second)).Should(beQueued("the Workload " + name + " waits for quota in the queue " + teamQueue))
		Expect(kubectl.Run("get", "workloads", here(), "--output=wide")).To(And(
			MatchRegexp(`NAME +QUEUE +RESERVED IN +ADMITTED`), MatchRegexp(`job-first-\w+ +team +%s +True`, ns),
			MatchRegexp(`%s +team .*needs 60m cpu .*20m`, name)))

		By("following no object that depends on it, and no hand edit of its binding")
		service := ns.Service("needy")
		create(customizationOf(service, luaScripts{DependencyInterpretation: luaScript(
			`function GetDependencies(obj) return {{apiVersion = "batch/v1", kind = "Job", namespace = obj.metadata.namespace, name = "second"}} end`)}))
		propagate(harness.PolicyFor(service).With(func(s *spec) { s.PropagateDeps = true }))
		Eventually(bindingOf(service)).Should(HaveField("Annotations", HaveKeyWithValue(workv1alpha2.DependenciesAnnotation, ContainSubstring("second"))))
		edit(hub, now(bindingOf(second)), func(b *workv1alpha2.ResourceBinding) {
			b.Spec.Clusters = []workv1alpha2.TargetCluster{{Name: m2.Name, Replicas: 6}}
		})
		Consistently(func() string { return now(copies(second)) + " " + now(copies(settings)) }).Should(Equal("-/-/- -/-/-"))
		Eventually(bindingOf(second)).Should(beQueued(name))
		Eventually(withdrawals).Should(BeEmpty())

		endJobPods(m1, first, 2, 0)
		Eventually(workloadOf(first)).Should(haveTrueCondition(kueue.Finished))
		Eventually(completionShares(second)).Should(Equal("1/2/3"))
		Eventually(copies(settings)).Should(Equal("x/x/x"))
		Expect(now(workloadOf(second)).Status.Admission.PodSetAssignments).To(ConsistOf(HaveField("Count", HaveValue(BeEquivalentTo(6)))))
		Expect(now(label(second, kueue.QueueLabel))).To(Equal("//"))
		Expect(now(copies(first))).To(Equal("x/-/-"))
	})

	It("places by the flavor, whose selector and tolerations reach the pods, and stops the rest of a Job that fails", func() {
		createGPUQueue("4")
		addGPUs(m1, 1)
		addGPUs(m3, 2, 1)
		job := gpuJob("train", 4)
		job.Spec.BackoffLimit = new(int32(0))
		propagate(harness.PolicyFor(job).Weights(1, 2, 3))

		Eventually(completionShares(job)).Should(Equal("1/-/3"))
		Eventually(bindingOf(job)).Should(haveVerdictByRule("flavor", "has no node of the flavor "+string(ns), m2))
		Eventually(jobPodsOn(m3, job)).Should(And(HaveLen(3), HaveEach(And(
			inPhase(corev1.PodRunning), HaveField("Spec.NodeSelector", Equal(gpuFlavor().Spec.NodeLabels)),
			HaveField("Spec.Tolerations", ContainElement(gpuToleration))))))

		endJobPods(m1, job, 1, 1)
		Eventually(workloadOf(job)).Should(haveCondition(kueue.Finished, metav1.ConditionTrue, HaveField("Reason", kueue.ReasonFailed)))
		Expect(now(copies(job))).To(Equal("x/-/-"))
		Expect(now(jobPodsOn(m3, job))).To(BeEmpty())
	})

	It("divides the part of a Job that was admitted, and holds an override that asks for more", func() {
		createQueue(harness.Flavor(string(ns), nil), corev1.ResourceCPU, "30m")
		job := inQueue(ns.LongJob("part", 6, 6))
		job.Annotations = map[string]string{kueue.MinParallelismAnnotation: "2"}
		job.Spec.Template.Spec.Containers[0].Resources.Requests = harness.CPU("10m")
		parallelism := across(job, func(j *batchv1.Job) any { return *j.Spec.Parallelism })
		propagate(harness.PolicyFor(job).Weights(1, 2))
		Eventually(parallelism).Should(Equal("1/2/-"))
		Expect(now(completionShares(job))).To(Equal("2/4/-"))

		create(overridePolicy("wider", `plaintext: [{path: /spec/parallelism, operator: replace, value: 4}]`, m2.Name))
		Eventually(bindingOf(job)).Should(beHeldFor("(wider) raise the copy's cpu from 20m to 40m and pods from 2 to 4"))
		Expect(now(parallelism)).To(Equal("1/2/-"))
	})

	It("runs the example's Jobs in turn, each divided 1:2:3, also if it is applied again", func() {
		file := harness.Example("queueing/two-jobs.yaml")
		first, second := &batchv1.Job{ObjectMeta: ns.Meta("first")}, &batchv1.Job{ObjectMeta: ns.Meta("second")}
		DeferCleanup(func() { kubectl.Run("delete", "--filename", file, here()) })
		create(runForLong())
		kubectl.Run("apply", "--filename", file, here())
		Eventually(func() string { return now(copies(first)) + now(copies(second)) }).Should(ContainSubstring("x"))
		// Workloads of the same second may be admitted in either order.
		if now(copies(first)) == "-/-/-" {
			first, second = second, first
		}
		Eventually(completionShares(first)).Should(Equal("1/2/3"))
		Eventually(workloadOf(second)).Should(waitForQuota)
		before := now(uids(first))
		kubectl.Run("apply", "--filename", file, here())
		Consistently(copies(second)).Should(Equal("-/-/-"))

		for _, job := range []*batchv1.Job{first, second} {
			for i, member := range sandbox.Members {
				endJobPods(member, job, i+1, 0)
			}
			Eventually(on(hub, job)).Should(And(haveTrueCondition(string(batchv1.JobComplete)), HaveField("Status.Succeeded", BeEquivalentTo(6))))
			Expect(now(on(m1, job)).Annotations).NotTo(HaveKey(jobs.RunAnnotation))
		}
		Expect(now(uids(first))).To(Equal(before))
	})

	Context("with a Job on two members", func() {
		var low *batchv1.Job
		var lowPolicy *harness.Policy
		var queue *kueue.ClusterQueue

		BeforeEach(func() {
			queue = createGPUQueue("4")
			addGPUs(m1, 4)
			addGPUs(m2, 2)
			low = gpuJob("low", 4)
			lowPolicy = harness.PolicyFor(low).Weights(1, 1).With(func(s *spec) { s.PreserveResourcesOnDeletion = new(true) })
			propagate(lowPolicy)
			Eventually(on(hub, low)).Should(HaveField("Status.Active", BeEquivalentTo(4)))
			// The policy would leave its pods on the GPUs.
			DeferCleanup(func() {
				for _, member := range []*harness.Server{m1, m2} {
					Expect(member.DeleteAllOf(ctx, &batchv1.Job{}, inNamespace(), client.PropagationPolicy(metav1.DeletePropagationBackground))).To(Succeed())
				}
			})
		})
		preempt := func() *batchv1.Job {
			GinkgoHelper()
			high := withHighPriority(gpuJob("high", 4))
			propagate(harness.PolicyFor(high).On(m1.Name))
			Eventually(bindingOf(low)).Should(beQueued("was evicted (Preempted), and keeps its quota"))
			Eventually(copies(low, m1)).Should(Equal("-"))
			Consistently(func(g Gomega) {
				g.Expect(now(workloadOf(low))).To(haveTrueCondition(kueue.QuotaReserved))
				g.Expect(now(workloadOf(high))).NotTo(haveTrueCondition(kueue.QuotaReserved))
			}, 2*time.Second).Should(Succeed())
			return high
		}

		It("frees a preempted Job's quota only when members confirm, and resumes it with its remainder", func() {
			endJobPods(m1, low, 2, 0)
			Eventually(on(hub, low)).Should(HaveField("Status.Succeeded", BeEquivalentTo(2)))
			resume := pause(m2)
			high := preempt()

			resume()
			Eventually(workloadOf(high)).Should(haveTrueCondition(kueue.Admitted))
			Expect(now(jobPodsOn(m2, low))).To(BeEmpty())
			Eventually(bindingOf(low)).Should(beQueued("stopped after an eviction (Preempted)"))
			Eventually(on(hub, low)).Should(HaveField("Status", And(HaveField("Active", BeZero()), HaveField("Succeeded", BeEquivalentTo(2)))))

			endJobPods(m1, high, 4, 0)
			Eventually(completionShares(low)).Should(Equal("1/1/-"))
			endJobPods(m1, low, 1, 0)
			endJobPods(m2, low, 1, 0)
			Eventually(workloadOf(low)).Should(haveTrueCondition(kueue.Finished))
			Expect(now(on(hub, low))).To(And(haveTrueCondition(string(batchv1.JobComplete)), HaveField("Status.Succeeded", BeEquivalentTo(4))))
		})

		It("frees the quota when a silent member is declared lost, which cleans up when it returns", func() {
			resume := pause(m2)
			high := preempt()
			awaitUnready(m2)
			Expect(now(workloadOf(low))).To(haveTrueCondition(kueue.QuotaReserved))

			undo := taintNoExecute(m2)
			Eventually(copies(high, m1)).Should(Equal("x"))
			Expect(now(workloadOf(low))).To(waitForQuota)
			undo()
			resume()
			Eventually(copies(low)).Should(Equal("-/-/-"))
		})

		It("keeps a deleted Job's quota until its members confirm", func() {
			editPolicy(lowPolicy, func(s *spec) { s.PreserveResourcesOnDeletion = nil })
			Eventually(bindingOf(low)).Should(HaveField("Spec.PreserveResourcesOnDeletion", BeNil()))
			next := gpuJob("next", 1)
			propagate(harness.PolicyFor(next).On(m1.Name))
			Eventually(workloadOf(next)).Should(waitForQuota)
			resume := pause(m2)
			remove(low)
			Eventually(copies(low, m1)).Should(Equal("-"))
			Consistently(workloadOf(next), 2*time.Second).Should(waitForQuota)

			resume()
			Eventually(workloadOf(next)).Should(haveTrueCondition(kueue.Admitted))
			Expect(now(jobPodsOn(m2, low))).To(BeEmpty())
		})

		It("neither loses nor doubles a reservation when the hub is killed, and touches no copy", func() {
			next := gpuJob("next", 1)
			propagate(harness.PolicyFor(next))
			Eventually(workloadOf(next)).Should(waitForQuota)
			Eventually(bindingOf(next)).Should(beQueued("waits for quota"))
			Eventually(on(hub, low)).Should(HaveField("Status.Ready", HaveValue(BeEquivalentTo(4))))
			Eventually(on(hub, queue)).Should(And(
				HaveField("Status.ReservingWorkloads", BeEquivalentTo(1)), HaveField("Status.PendingWorkloads", BeEquivalentTo(1))))
			snapshot := func() []any {
				state := []any{now(on(hub, queue)).Status}
				for _, job := range []*batchv1.Job{low, next} {
					state = append(state, now(resourceVersions(job)), now(workloadOf(job)).ResourceVersion, now(bindingOf(job)).Spec)
				}
				return state
			}
			before := snapshot()

			sandbox.CrashHub(ctx)
			Eventually(worksOf(low)).Should(And(HaveLen(2), HaveEach(HaveField("Status.ManifestStatuses", HaveLen(1)))))
			Consistently(snapshot, 2*time.Second).Should(Equal(before))

			By("stopping it when it is deactivated, although its dispatching is suspended and its policy gone")
			editPolicy(lowPolicy, func(s *spec) { s.Suspension = &policyv1alpha1.Suspension{Dispatching: new(true)} })
			Eventually(bindingOf(low)).Should(haveTrueCondition(workv1alpha2.ConditionHeld))
			remove(lowPolicy.Object())
			Eventually(bindingOf(low)).Should(beHeldFor("no policy"))
			edit(hub, now(workloadOf(low)), func(w *kueue.Workload) { w.Spec.Active = new(false) })
			Eventually(copies(next)).Should(ContainSubstring("x"))
			Expect(now(copies(low))).To(Equal("-/-/-"))
		})
	})
})
