package queueing

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	batchv1 "k8s.io/api/batch/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	kueue "github.com/flotilla-federation/flotilla/pkg/apis/external/kueue/v1beta2"
	"github.com/flotilla-federation/flotilla/pkg/queueing/workload"
)

var _ = Describe("A queued Job", func() {
	on(&manual)
	BeforeEach(func() { jobQueue("10") })

	It("waits, starts, gives back the pods it no longer needs, and finishes", func() {
		job := jobInQueue("life", 3, 4)
		job.Labels[kueue.MaxExecutionTimeLabel] = "600"
		job.Annotations = map[string]string{kueue.ProvisioningParameterPrefix + "p": "v"}
		create(job)
		Expect(job).To(And(jobIsQueued, jobWaits))
		w := jobWorkload(job)
		Eventually(latest(w)).Should(And(
			HaveField("Spec.QueueName", "jobs"),
			HaveField("Spec.MaximumExecutionTimeSeconds", HaveValue(BeEquivalentTo(600))),
			HaveField("Spec.PodSets", HaveExactElements(And(HaveField("Name", "main"), HaveField("Count", int32(3))))),
			HaveField("Labels", HaveKeyWithValue(kueue.JobUIDLabel, string(job.UID))),
			HaveField("Annotations", HaveKeyWithValue(kueue.ProvisioningParameterPrefix+"p", "v")),
			HaveField("Finalizers", ConsistOf(kueue.InUseFinalizer)),
			Satisfy(func(w *kueue.Workload) bool { return metav1.IsControlledBy(w, job) }),
		))

		By("starting, although it has a start time")
		editStatus(job, func(job *batchv1.Job) { job.Status.StartTime = new(metav1.Now()) })
		reserve(w, uniqueName("jobs"), uniqueName("jobs"))
		Eventually(latest(job)).Should(And(jobRuns, HaveField("Spec.Template.Spec.Tolerations", ConsistOf(jobToleration))))

		editStatus(job, func(job *batchv1.Job) { job.Status.Succeeded, job.Status.Active = 3, 1 })
		Eventually(latest(w)).Should(HaveField("Status.ReclaimablePods", ConsistOf(kueue.ReclaimablePod{Name: "main", Count: 2})))

		completeJob(job)
		Eventually(latest(w)).Should(And(haveCondition(kueue.Finished, metav1.ConditionTrue, kueue.ReasonSucceeded), HaveField("Finalizers", BeEmpty())))
		Eventually(eventsOf(job)).Should(ContainElements(
			"Normal CreatedWorkload: Created Workload: "+string(ns)+"/"+w.Name,
			"Normal Started: Admitted by clusterQueue "+uniqueName("jobs"),
			HavePrefix("Normal FinishedWorkload"),
		))

		By("getting no second Workload")
		Expect(hub.Delete(ctx, w)).To(Succeed())
		Consistently(hub.Get).WithArguments(ctx, client.ObjectKeyFromObject(w), w).Should(Satisfy(apierrors.IsNotFound))
		Expect(latest(job)()).To(jobRuns)
	})

	It("keeps its quota after an eviction until its pods are gone, and then starts again", func() {
		job := jobInQueue("evicted", 2, 2)
		w := startJob(job)
		evictJob(w)
		Eventually(latest(job)).Should(jobIsSuspended)
		Consistently(latest(w)).Should(Satisfy(workload.Reserved))
		endJobPods(job)
		Eventually(latest(w)).Should(HaveField("Status.Admission", BeNil()))
		Expect(latest(job)()).To(jobWaits)
		Eventually(eventsOf(job)).Should(ContainElement("Normal Stopped: By test"))

		reserve(w, uniqueName("jobs"), uniqueName("jobs"))
		Eventually(latest(job)).Should(jobRuns)
	})

	DescribeTable("stops first, and then queues again", func(count int32, disturb func(*batchv1.Job, *kueue.Workload)) {
		job := jobInQueue("again", 2, 9)
		w := startJob(job)
		first := w.UID
		disturb(job, w)
		Eventually(latest(job)).Should(jobIsSuspended)
		Expect(latest(w)()).To(And(HaveField("UID", first), Satisfy(workload.Reserved)))
		endJobPods(job)
		Eventually(latest(w)).Should(And(HaveField("UID", Not(Equal(first))), HaveField("Spec.PodSets", HaveExactElements(
			And(HaveField("Count", count), HaveField("Template.Spec.NodeSelector", BeEmpty()))))))
		Expect(latest(job)()).To(jobWaits)
	},
		Entry("when its Workload is deleted", int32(2), func(_ *batchv1.Job, w *kueue.Workload) { Expect(hub.Delete(ctx, w)).To(Succeed()) }),
		Entry("when its parallelism is raised", int32(5), func(job *batchv1.Job, _ *kueue.Workload) {
			edit(job, func(job *batchv1.Job) { job.Spec.Parallelism = new(int32(5)) })
		}),
	)

	It("is restored even if its Workload is gone at once", func() {
		job := jobInQueue("stripped", 1, 1)
		w := startJob(job)
		edit(w, func(w *kueue.Workload) { w.Finalizers = nil })
		Expect(hub.Delete(ctx, w)).To(Succeed())
		Eventually(latest(job)).Should(jobIsSuspended)
		endJobPods(job)
		Eventually(latest(job)).Should(jobWaits)
	})

	It("passes edits on while it waits, and leaves the queue with its label", func() {
		job := jobInQueue("edited", 2, 9)
		create(job)
		w := jobWorkload(job)
		edit(w, func(w *kueue.Workload) { w.Spec.Priority = new(int32(7)) })
		edit(job, func(job *batchv1.Job) { job.Spec.Parallelism, job.Labels[kueue.QueueLabel] = new(int32(4)), "other" })
		Eventually(latest(w)).Should(And(HaveField("UID", w.UID), HaveField("Spec.QueueName", "other"),
			HaveField("Spec.Priority", HaveValue(BeEquivalentTo(7))), HaveField("Spec.PodSets", ConsistOf(HaveField("Count", int32(4))))))

		edit(job, func(job *batchv1.Job) { job.Labels, job.Spec.Suspend = nil, new(false) })
		Expect(job).NotTo(Or(jobIsQueued, jobIsSuspended))
		hub.AwaitGone(w)
	})

	DescribeTable("takes its Workload with it", func(policy metav1.DeletionPropagation) {
		job := jobInQueue("deleted", 1, 1)
		w := startJob(job)
		Expect(hub.Delete(ctx, job, client.PropagationPolicy(policy))).To(Succeed())
		hub.AwaitGone(job)

		By("and a successor of its name waits for quota of its own")
		successor := jobInQueue("deleted", 1, 1)
		create(successor)
		Eventually(latest(w)).Should(And(HaveField("Labels", HaveKeyWithValue(kueue.JobUIDLabel, string(successor.UID))), Not(Satisfy(workload.Reserved))))
		Expect(latest(successor)()).To(jobWaits)
		Expect(hub.Delete(ctx, successor, client.PropagationPolicy(policy))).To(Succeed())
		hub.AwaitGone(successor, w)
	},
		Entry("in the background", metav1.DeletePropagationBackground),
		Entry("in the foreground", metav1.DeletePropagationForeground),
		Entry("when it is orphaned", metav1.DeletePropagationOrphan),
	)

	It("fails to start on a flavor that contradicts it, and queues again once it is mended", func() {
		job := jobInQueue("conflict", 1, 1)
		job.Spec.Template.Spec.NodeSelector = map[string]string{"pool": "web"}
		create(job)
		w := jobWorkload(job)
		reserve(w, uniqueName("jobs"), uniqueName("jobs"))
		Eventually(latest(w)).Should(And(haveCondition(kueue.Finished, metav1.ConditionTrue, kueue.ReasonFailedToStart), HaveField("Finalizers", BeEmpty())))
		Eventually(eventsOf(job)).Should(ContainElement(And(HavePrefix("Warning FailedToStart"), ContainSubstring("pool"))))
		edit(job, func(job *batchv1.Job) { job.Spec.Template.Spec.NodeSelector = nil })
		Expect(job).To(jobIsSuspended)
		Eventually(latest(w)).ShouldNot(Satisfy(workload.Finished))
	})

	It("is taken up after a restart as it was left", func() {
		running, stopping, orphan := jobInQueue("running", 1, 1), jobInQueue("stopping", 1, 1), jobInQueue("orphan", 1, 1)
		kept, evicted, abandoned := startJob(running), startJob(stopping), startJob(orphan)
		evictJob(evicted)
		Eventually(latest(stopping)).Should(jobIsSuspended)

		By("changing things while no queue is looking")
		older := jobInQueue("older", 1, 1)
		func() {
			defer hub.Crash(ctx, "--disable=queue-scheduler")
			hub.Crash(ctx, "--disable=queueing")
			create(older)
			Expect(hub.Delete(ctx, orphan, client.PropagationPolicy(metav1.DeletePropagationOrphan))).To(Succeed())
			hub.AwaitGone(orphan)
			Expect(latest(abandoned)()).To(HaveField("OwnerReferences", BeEmpty()))
		}()

		hub.AwaitGone(abandoned)
		Consistently(latest(running)).Should(HaveField("ResourceVersion", running.ResourceVersion))
		Expect(latest(kept)()).To(Satisfy(workload.MayRun))
		Expect(latest(evicted)()).To(Satisfy(workload.Reserved))
		endJobPods(stopping)
		Eventually(latest(evicted)).Should(HaveField("Status.Admission", BeNil()))
		Expect(latest(stopping)()).To(jobWaits)

		edit(older, func(job *batchv1.Job) { job.Labels["team"] = "a" })
		Expect(older).NotTo(Or(jobIsQueued, jobIsSuspended))
		hub.AwaitGone(jobWorkload(older))
	})

	It("waits for its priority class, and says so", func() {
		byLabel, byPods := jobInQueue("by-label", 1, 1), jobInQueue("by-pods", 1, 1)
		byLabel.Labels[kueue.PriorityClassLabel] = uniqueName("high")
		byLabel.Spec.Template.Spec.PriorityClassName, byPods.Spec.Template.Spec.PriorityClassName = uniqueName("pods"), uniqueName("pods")
		create(byLabel, byPods)
		Eventually(eventsOf(byLabel)).Should(ContainElement(And(HavePrefix("Warning"), ContainSubstring(uniqueName("high")))))
		Eventually(eventsOf(byPods)).Should(ContainElement(And(HavePrefix("Warning"), ContainSubstring(uniqueName("pods")))))
		create(&kueue.WorkloadPriorityClass{ObjectMeta: metav1.ObjectMeta{Name: uniqueName("high")}, Value: 100})
		Eventually(latest(jobWorkload(byLabel))).Should(HaveField("Spec.Priority", HaveValue(BeEquivalentTo(100))))
		create(&schedulingv1.PriorityClass{ObjectMeta: metav1.ObjectMeta{Name: uniqueName("pods")}, Value: 5})
		Eventually(latest(jobWorkload(byPods))).Should(HaveField("Spec.Priority", HaveValue(BeEquivalentTo(5))))
	})
})

var _ = Describe("A queued Job under the scheduler", func() {
	on(&scheduled)

	It("runs with the pods that fit, gets its parallelism back when it is held, and makes way when it ends", func() {
		jobQueue("3")
		job := jobInQueue("partial", 8, 5)
		job.Annotations = map[string]string{kueue.MinParallelismAnnotation: "2"}
		create(job)
		Eventually(latest(job)).Should(And(jobRuns, HaveField("Spec.Parallelism", HaveValue(BeEquivalentTo(3)))))

		By("being given its first parallelism again, as by its manifest")
		edit(job, func(job *batchv1.Job) { job.Spec.Parallelism = new(int32(8)) })
		Expect(job).To(And(jobRuns, HaveField("Spec.Parallelism", HaveValue(BeEquivalentTo(3)))))

		w := jobWorkload(job)
		edit(w, func(w *kueue.Workload) { w.Spec.Active = new(false) })
		Eventually(latest(job)).Should(And(jobWaits, HaveField("Spec.Parallelism", HaveValue(BeEquivalentTo(8)))))
		edit(w, func(w *kueue.Workload) { w.Spec.Active = new(true) })
		Eventually(latest(job)).Should(jobRuns)

		next := jobInQueue("next", 2, 2)
		create(next)
		Eventually(latest(jobWorkload(next))).Should(haveCondition(kueue.QuotaReserved, metav1.ConditionFalse))
		By("giving back no more than it has")
		editStatus(job, func(job *batchv1.Job) { job.Status.Succeeded = 2 })
		Eventually(latest(w)).Should(HaveField("Status.ReclaimablePods", HaveLen(1)))
		Consistently(latest(next)).Should(jobWaits)
		completeJob(job)
		Eventually(latest(next)).Should(jobRuns)
	})
})
