package training

import (
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	kubeflowv1 "github.com/flotilla-federation/flotilla/pkg/apis/external/kubeflow/v1"
)

var _ = Describe("Policies", func() {
	withAgent("--cluster-domain=cluster.local")

	It("restart a pod that may be restarted, and fail the job for one that may not", func() {
		job := createJob(tfJob(roles{
			"Worker": restarting(kubeflowv1.RestartExitCode, tf(1)), "PS": restarting(kubeflowv1.RestartOnFailure, tf(1)),
		}, kubeflowv1.RunPolicy{}))
		Expect(pod("j-worker-0").Spec.RestartPolicy).To(Equal(corev1.RestartPolicyNever))
		Expect(pod("j-ps-0").Spec.RestartPolicy).To(Equal(corev1.RestartPolicyOnFailure))
		before := pods()
		for name, code := range map[string]int32{"j-ps-0": 1, "j-worker-0": 137} {
			setPodStatus(exited(code), name)
			Eventually(pods).Should(HaveKeyWithValue(name, Not(Equal(before[name]))))
			Expect(statusOf(job)()).To(beIn(kubeflowv1.Restarting))
		}
		awaitEvent(job, `Warning TFJobRestarting: job j is restarting because PS replica\(s\) failed.`)
		setPodStatus(running(0))
		Eventually(statusOf(job)).Should(beIn(kubeflowv1.Running))

		setPodStatus(exited(1), "j-worker-0")
		Eventually(statusOf(job)).Should(beIn(kubeflowv1.Failed, "because 1 Worker replica(s) failed."))
		awaitEvent(job, "Normal TFJobFailed")
	})

	It("restart a pod that keeps failing, after each back-off", func() {
		createJob(tfJob(roles{"Worker": restarting(kubeflowv1.RestartExitCode, tf(1))}, kubeflowv1.RunPolicy{}))
		for range 3 {
			failed := pods()["j-worker-0"]
			setPodStatus(exited(137))
			Eventually(pods).Should(HaveKeyWithValue("j-worker-0", Not(Equal(failed))))
		}
	})

	It("end a job with its Chief, and keep the counts of the pods that are cleaned up", func() {
		job := createJob(tfJob(roles{"Chief": tf(1), "Worker": tf(2)}, kubeflowv1.RunPolicy{CleanPodPolicy: new(kubeflowv1.CleanRunning)}))
		setPodStatus(running(0))
		setPodStatus(exited(0), "j-worker-0")
		Eventually(statusOf(job)).Should(And(beIn(kubeflowv1.Running), count(counts{"Chief": {Active: 1}, "Worker": {Active: 1, Succeeded: 1}})))
		setPodStatus(exited(0), "j-chief-0")
		kubectl.Run("wait", "--for=condition=Succeeded", "tfjob/j", "--namespace", string(ns))
		awaitReplicas(2)
		Expect(services()).NotTo(HaveKey("j-worker-1"))
		Expect(statusOf(job)()).To(count(counts{"Chief": {Succeeded: 1}, "Worker": {Succeeded: 2}}))
	})

	It("wait for all workers if the job asks", func() {
		job := tfJob(roles{"Worker": tf(2)}, kubeflowv1.RunPolicy{})
		job.Spec.SuccessPolicy = new("AllWorkers")
		createJob(job)
		setPodStatus(running(0), "j-worker-1")
		setPodStatus(exited(0), "j-worker-0")
		Eventually(statusOf(job)).Should(And(beIn(kubeflowv1.Running), count(counts{"Worker": {Active: 1, Succeeded: 1}})))
		setPodStatus(exited(0), "j-worker-1")
		Eventually(statusOf(job)).Should(beIn(kubeflowv1.Succeeded))
	})

	It("suspend a job, and resume it once its old pods have gone", func() {
		worker := tf(2)
		// A pod on a node terminates until its kubelet confirms.
		worker.Template.Spec.NodeName = "node"
		job := createJob(tfJob(roles{"Worker": worker}, kubeflowv1.RunPolicy{}))
		setPodStatus(running(0))
		Eventually(statusOf(job)).Should(beIn(kubeflowv1.Running))
		before := pods()

		cluster.MustPatch(job, `{"spec":{"runPolicy":{"suspend":true}}}`)
		Eventually(statusOf(job)).Should(And(beIn(kubeflowv1.Suspended), count(counts{"Worker": {}})))
		Eventually(services).Should(BeEmpty())
		cluster.MustPatch(job, `{"spec":{"runPolicy":{"suspend":false}}}`)
		Consistently(statusOf(job)).Should(beIn(kubeflowv1.Suspended))

		for name := range before {
			old := pod(name)
			Expect(old.DeletionTimestamp).NotTo(BeNil())
			Expect(cluster.Delete(ctx, old, client.GracePeriodSeconds(0))).To(Succeed())
		}
		awaitReplicas(2)
		setPodStatus(running(0))
		Eventually(statusOf(job)).Should(And(beIn(kubeflowv1.Running), count(counts{"Worker": {Active: 2}})))
		Expect(statusOf(job)().StartTime.After(job.Status.StartTime.Time)).To(BeTrue())
		awaitEvent(job, "Normal TFJobSuspended: TFJob j is suspended.")
		awaitEvent(job, "Normal TFJobResumed: TFJob j is resumed.")
	})

	It("let dynamic workers come, fail and go", func() {
		job := tfJob(roles{"Worker": tf(2), "PS": tf(1)}, kubeflowv1.RunPolicy{})
		job.Spec.EnableDynamicWorker = true
		createJob(job)
		before := pods()
		cluster.MustPatch(job, `{"spec":{"tfReplicaSpecs":{"Worker":{"replicas":3}}}}`)
		awaitReplicas(4)
		Expect(environment("j-worker-2")).To(HaveKeyWithValue("TF_CONFIG", fmt.Sprintf(
			`{"cluster":{"worker":{"2":"j-worker-2.%[1]s.svc.cluster.local:2222"},"ps":["j-ps-0.%[1]s.svc.cluster.local:2222"]},"task":{"type":"worker","index":2}}`, ns)))
		setPodStatus(running(0))
		setPodStatus(exited(1), "j-worker-2")
		Eventually(statusOf(job)).Should(And(beIn(kubeflowv1.Running), count(counts{"Worker": {Active: 2, Failed: 1}, "PS": {Active: 1}})))
		cluster.MustPatch(job, `{"spec":{"tfReplicaSpecs":{"Worker":{"replicas":2}}}}`)
		awaitReplicas(3)
		Expect(pods()).To(Equal(before))
	})

	It("run a PyTorchJob by the same life cycle", func() {
		job := create(&kubeflowv1.PyTorchJob{ObjectMeta: ns.Meta("j"), Spec: kubeflowv1.PyTorchJobSpec{
			PyTorchReplicaSpecs: roles{"Master": role("pytorch", 1), "Worker": role("pytorch", 2)},
			RunPolicy:           kubeflowv1.RunPolicy{CleanPodPolicy: new(kubeflowv1.CleanAll)},
		}})
		awaitReplicas(3)
		Expect(environment("j-worker-1")).To(And(
			HaveKeyWithValue("MASTER_ADDR", "j-master-0"), HaveKeyWithValue("MASTER_PORT", "23456"),
			HaveKeyWithValue("WORLD_SIZE", "3"), HaveKeyWithValue("RANK", "2"),
		))
		setPodStatus(corev1.PodStatus{Phase: corev1.PodRunning})
		setPodStatus(corev1.PodStatus{Phase: corev1.PodSucceeded}, "j-master-0")
		awaitEvent(job, "Normal PyTorchJobSucceeded")
		awaitReplicas(0)
		Expect(cluster.Get(ctx, client.ObjectKeyFromObject(job), job)).To(Succeed())
		Expect(job.Status).To(And(beIn(kubeflowv1.Succeeded), count(counts{"Master": {Succeeded: 1}, "Worker": {Succeeded: 2}})))
	})
})
