package e2e

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	flotillav1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/flotilla/v1alpha1"
	policyv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/policy/v1alpha1"
	"github.com/flotilla-federation/flotilla/test/harness"
)

var _ = Describe("A queued job that is stopped", func() {
	BeforeEach(func() { createQueue(harness.Flavor(string(ns), nil), corev1.ResourceCPU, "10m") })

	// Each job takes the whole quota.
	askForQuota := func(pod *corev1.PodTemplateSpec) { pod.Spec.Containers[0].Resources.Requests = harness.CPU("10m") }
	plainJob := func(name string) *batchv1.Job {
		job := ns.LongJob(name, 1, 1)
		askForQuota(&job.Spec.Template)
		return job
	}

	It("keeps its checkpoint claim on the member if it is a training job, whether preempted or evicted", func() {
		labelClusters(flotillav1alpha1.TrainingControllerLabel, "true", m1, m2)
		for _, member := range []*harness.Server{m1, m2} {
			Eventually(on(hub, clusterOf(member))).Should(HaveField("Status.APIEnablements",
				ContainElement(And(HaveField("GroupVersion", "kubeflow.org/v1"), HaveField("Resources", HaveLen(2))))))
		}
		DeferCleanup(func() { kubectl.Run("delete", "tfjobs", "--all", here()) })
		claim := claimWithVolumes("checkpoints", m2)
		job := inQueue(tfJob("train", 1, "1h", askForQuota, func(pod *corev1.PodTemplateSpec) { harness.MountClaim(&pod.Spec, claim.Name) }))
		create(claim)
		policy := harness.PolicyFor(job).On(m2.Name).With(func(s *policyv1alpha1.PropagationSpec) { s.PropagateDeps = true })
		propagate(policy)
		Eventually(trainingPods(m2, job)).Should(HaveLen(2))
		awaitBound(claim, m2)
		beSameClaim := And(HaveField("UID", now(on(m2, claim)).UID), HaveField("DeletionTimestamp", BeNil()))

		By("being preempted")
		urgent := withHighPriority(inQueue(plainJob("urgent")))
		propagate(harness.PolicyFor(urgent).On(m1.Name))
		Eventually(copies(urgent)).Should(Equal("x/-/-"))
		Expect(now(copies(job))).To(Equal("-/-/-"))
		Consistently(on(m2, claim)).Should(beSameClaim)

		By("resuming beside its data, although the policy now prefers another member")
		editPolicy(policy, func(s *policyv1alpha1.PropagationSpec) {
			s.Placement.ClusterAffinity = nil
			s.Placement.ClusterAffinities = []policyv1alpha1.ClusterAffinityTerm{
				{AffinityName: "first", ClusterAffinity: policyv1alpha1.ClusterAffinity{ClusterNames: []string{m1.Name}}},
				{AffinityName: "second", ClusterAffinity: policyv1alpha1.ClusterAffinity{ClusterNames: []string{m2.Name}}},
			}
		})
		Eventually(bindingOf(job)).Should(HaveField("Spec.Placement.ClusterAffinities", HaveLen(2)))
		endJobPods(m1, urgent, 1, 0)
		Eventually(trainingPods(m2, job)).Should(HaveLen(2))
		Expect(now(copies(job))).To(Equal("-/x/-"))
		Expect(now(on(m2, claim))).To(beSameClaim)

		By("being evicted from the member")
		editPolicy(policy, func(s *policyv1alpha1.PropagationSpec) { s.Placement.ClusterAffinities = nil })
		Eventually(bindingOf(job)).Should(HaveField("Spec.Placement.ClusterAffinities", BeEmpty()))
		taintNoExecute(m2)
		Eventually(copies(job)).Should(Equal("x/-/-"))
		Consistently(on(m2, claim)).Should(beSameClaim)
	})

	Context("by its deletion, and that a member still runs,", func() {
		var policy *harness.Policy
		var allowDeletion func()
		BeforeEach(func() {
			deleted := inQueue(plainJob("twice"))
			policy = harness.PolicyFor(deleted).On(m1.Name).Divided()
			propagate(policy)
			Eventually(jobPodsOn(m1, deleted)).Should(HaveLen(1))
			allowDeletion = rejectDeletion(m1, deleted)
			remove(deleted)
		})
		createNamesake := func(job *batchv1.Job) *batchv1.Job {
			GinkgoHelper()
			job.Annotations = map[string]string{"successor": "true"}
			create(job)
			Eventually(bindingOf(job)).Should(HaveField("Spec.Resource.UID", job.UID))
			return job
		}
		beRunningNamesake := And(HaveField("Annotations", HaveKey("successor")), HaveField("Status.Active", int32(1)))

		It("leaves its quota to a new Job of the same name once it has gone", func() {
			job := createNamesake(inQueue(plainJob("twice")))
			Consistently(bindingOf(job)).Should(HaveField("Spec.Clusters", BeEmpty()))
			allowDeletion()
			Eventually(on(m1, job), harness.Patience).Should(beRunningNamesake)
		})

		It("does not block a new Job of the same name that waits for its last status from that member", func() {
			// The queue would not start it so soon.
			job := createNamesake(plainJob("twice"))
			Eventually(bindingOf(job)).Should(HaveField("Spec.Clusters", HaveLen(1)))
			editPolicy(policy, func(s *policyv1alpha1.PropagationSpec) { s.Placement.ClusterAffinity.ClusterNames = []string{m2.Name} })
			Eventually(bindingOf(job)).Should(HaveField("Spec.Runs", ConsistOf(HaveField("Stopping", true))))
			allowDeletion()
			Eventually(on(m2, job), harness.Patience).Should(beRunningNamesake)
			Expect(now(copies(job))).To(Equal("-/x/-"))
		})
	})
})
