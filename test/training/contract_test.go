package training

import (
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	kubeflowv1 "github.com/flotilla-federation/flotilla/pkg/apis/external/kubeflow/v1"
	"github.com/flotilla-federation/flotilla/test/harness"
)

func fourAndTwo(policy kubeflowv1.CleanPodPolicy) *kubeflowv1.TFJob {
	return tfJob(roles{"Worker": tf(4), "PS": tf(2)}, kubeflowv1.RunPolicy{CleanPodPolicy: &policy})
}

// declareSuccess ends a job whatever its pods say.
func declareSuccess(job *kubeflowv1.TFJob, at time.Time) {
	GinkgoHelper()
	harness.EditStatus(cluster.Server, job, func(job *kubeflowv1.TFJob) {
		job.Status.CompletionTime = new(metav1.NewTime(at))
		job.Status.Conditions = append(job.Status.Conditions, kubeflowv1.JobCondition{
			Type: kubeflowv1.Succeeded, Status: corev1.ConditionTrue, LastUpdateTime: metav1.Now(), LastTransitionTime: metav1.Now(),
		})
	})
}

var _ = Describe("A TFJob", func() {
	withAgent()

	It("can be created, read and deleted, and takes its pods and Services with it", func() {
		first, second := tfJob(roles{"Worker": tf(1)}, kubeflowv1.RunPolicy{}), tfJob(roles{"Worker": tf(2), "PS": tf(3)}, kubeflowv1.RunPolicy{})
		second.Name = "k"
		create(first)
		create(second)
		awaitReplicas(6)
		Eventually(kubectl.Run).WithArguments("get", "tfjob", "j", "--namespace", string(ns)).Should(MatchRegexp(`j +Created`))
		setPodStatus(running(0))
		Eventually(statusOf(second)).Should(count(counts{"Worker": {Active: 2}, "PS": {Active: 3}}))

		Expect(cluster.Delete(ctx, first)).To(Succeed())
		Expect(cluster.Delete(ctx, second, client.PropagationPolicy(metav1.DeletePropagationForeground))).To(Succeed())
		cluster.AwaitGone(first)
		cluster.AwaitGone(second)
		awaitReplicas(0)
		Expect(agentRelay.requests()).To(HaveKeyWithValue("create pods", 6))
	})

	It("passes its template's labels and annotations to its pods", func() {
		worker := tf(1)
		worker.Template.Labels, worker.Template.Annotations = map[string]string{"label1": "1"}, map[string]string{"annotation1": "1"}
		job := createJob(tfJob(roles{"worker": worker}, kubeflowv1.RunPolicy{}))
		created := pod("j-worker-0")
		Expect(created.Labels).To(HaveKeyWithValue("label1", "1"))
		Expect(created.Annotations).To(HaveKeyWithValue("annotation1", "1"))
		Expect(metav1.IsControlledBy(created, job)).To(BeTrue())
		awaitEvent(job, "Normal SuccessfulCreatePod: Created pod: j-worker-0")
		awaitEvent(job, "Normal SuccessfulCreateService: Created service: j-worker-0")
	})

	DescribeTable("that succeeds while its pods run", func(policy kubeflowv1.CleanPodPolicy) {
		job := createJob(fourAndTwo(policy))
		setPodStatus(running(0))
		Eventually(statusOf(job)).Should(count(counts{"Worker": {Active: 4}, "PS": {Active: 2}}))
		declareSuccess(job, time.Now())
		awaitReplicas(0)
		awaitEvent(job, "Normal SuccessfulDeletePod")
		awaitEvent(job, "Normal SuccessfulDeleteService")
	},
		Entry("loses them under the policy All", kubeflowv1.CleanAll),
		Entry("loses them under the policy Running", kubeflowv1.CleanRunning),
	)

	DescribeTable("whose pods have all succeeded", func(policy kubeflowv1.CleanPodPolicy) {
		job := createJob(fourAndTwo(policy))
		setPodStatus(exited(0), "j-ps-0", "j-ps-1", "j-worker-3", "j-worker-2", "j-worker-1", "j-worker-0")
		Eventually(statusOf(job)).Should(And(beIn(kubeflowv1.Succeeded), count(counts{"Worker": {Succeeded: 4}, "PS": {Succeeded: 2}})))
		expectSteadyReplicas(6)
	},
		Entry("keeps them under the policy Running", kubeflowv1.CleanRunning),
		Entry("keeps them under the policy None, and stays without a TTL", kubeflowv1.CleanNone),
	)

	It("keeps its pods while it runs with no deadline", func() {
		job := createJob(fourAndTwo(kubeflowv1.CleanAll))
		setPodStatus(running(0))
		Eventually(statusOf(job)).Should(beIn(kubeflowv1.Running))
		expectSteadyReplicas(6)
	})

	It("fails at its deadline with no other change, and loses its pods", func() {
		job := fourAndTwo(kubeflowv1.CleanAll)
		job.Spec.RunPolicy.ActiveDeadlineSeconds = new(int64(2))
		create(job)
		awaitEvent(job, "SuccessfulCreatePod")
		setPodStatus(running(0))
		Eventually(statusOf(job)).Should(beIn(kubeflowv1.Failed, "Job j has failed because it was active longer than specified deadline"))
		awaitReplicas(0)
		status := statusOf(job)()
		Expect(status.CompletionTime.Sub(status.StartTime.Time)).To(BeNumerically(">=", 2*time.Second))
	})

	It("fails when its restarts reach the back-off limit, and loses its pods", func() {
		job := fourAndTwo(kubeflowv1.CleanAll)
		job.Spec.TFReplicaSpecs["Worker"], job.Spec.RunPolicy.BackoffLimit = restarting(kubeflowv1.RestartOnFailure, tf(4)), new(int32(4))
		createJob(job)
		setPodStatus(running(1), "j-ps-0", "j-ps-1", "j-worker-0", "j-worker-1", "j-worker-2")
		Eventually(statusOf(job)).Should(And(beIn(kubeflowv1.Running), count(counts{"Worker": {Active: 3}, "PS": {Active: 2}})))
		setPodStatus(running(1), "j-worker-3")
		Eventually(statusOf(job)).Should(beIn(kubeflowv1.Failed, "Job j has failed because it has reached the specified backoff limit"))
		awaitReplicas(0)
	})

	DescribeTable("is deleted when its TTL has run out", func(code int32, want kubeflowv1.ReplicaStatus) {
		job := tfJob(roles{"Worker": tf(1)}, kubeflowv1.RunPolicy{TTLSecondsAfterFinished: new(int32(3)), CleanPodPolicy: new(kubeflowv1.CleanNone)})
		// The finalizer keeps the status, and the time of the deletion, for the spec to read.
		job.Finalizers = []string{"example.com/hold"}
		createJob(job)
		setPodStatus(exited(code))
		Eventually(func() (*metav1.Time, error) {
			err := cluster.Get(ctx, client.ObjectKeyFromObject(job), job)
			return job.DeletionTimestamp, err
		}).ShouldNot(BeNil())
		Expect(job.Status).To(count(counts{"Worker": want}))
		Expect(job.DeletionTimestamp.Sub(job.Status.CompletionTime.Time)).To(BeNumerically(">=", 3*time.Second))
		cluster.MustPatch(job, `{"metadata":{"finalizers":null}}`)
		cluster.AwaitGone(job)
	},
		Entry("after a success", int32(0), kubeflowv1.ReplicaStatus{Succeeded: 1}),
		Entry("after a failure", int32(1), kubeflowv1.ReplicaStatus{Failed: 1}),
	)

	DescribeTable("is deleted at once", func(ttl int32, ago time.Duration) {
		job := createJob(tfJob(roles{"Worker": tf(1)}, kubeflowv1.RunPolicy{TTLSecondsAfterFinished: &ttl}))
		declareSuccess(job, time.Now().Add(-ago))
		cluster.AwaitGone(job)
	},
		Entry("with a TTL of 180, a day after its end", int32(180), 24*time.Hour),
		Entry("with a TTL of 0, at its end", int32(0), time.Duration(0)),
	)
})
