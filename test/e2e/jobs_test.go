package e2e

import (
	"fmt"
	"slices"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/types"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	policyv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/policy/v1alpha1"
	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
	"github.com/flotilla-federation/flotilla/test/harness"
)

// shares shows each copy's parallelism and completions, as in "2 of 4".
func shares(job *batchv1.Job, servers ...*harness.Server) func() (string, error) {
	return across(job, func(j *batchv1.Job) any { return fmt.Sprint(*j.Spec.Parallelism, " of ", *j.Spec.Completions) }, servers...)
}

func beCompleteWith(succeeded int) types.GomegaMatcher {
	return And(haveCondition(string(batchv1.JobComplete), metav1.ConditionTrue), HaveField("Status.Succeeded", BeEquivalentTo(succeeded)))
}

// finish ends a member's two running pods of a Job, as their node would.
func finish(member *harness.Server, job *batchv1.Job, phase corev1.PodPhase) {
	GinkgoHelper()
	running := HaveField("Status.Phase", corev1.PodRunning)
	Eventually(jobPodsOn(member, job)).Should(ConsistOf(running, running))
	for _, pod := range now(jobPodsOn(member, job)) {
		ended := pod.DeepCopy()
		ended.Status.Phase = phase
		// The first failure can make the Job controller delete the other pod.
		Expect(client.IgnoreNotFound(member.Status().Patch(ctx, ended, client.MergeFrom(&pod)))).To(Succeed())
	}
}

var _ = Describe("A divided Job", func() {
	It("shares out parallelism and completions, and completes on the hub", func() {
		job := ns.Job("batch", 6, 6)
		propagate(harness.PolicyFor(job).Weights(1, 2, 3))
		Eventually(shares(job)).Should(Equal("1 of 1/2 of 2/3 of 3"))
		Eventually(on(hub, job)).Should(beCompleteWith(6))
		kubectl.Run("wait", "job/batch", here(), "--for=condition=Complete")
	})

	It("keeps its completions through a new label and a new parallelism", func() {
		job := ns.LongJob("batch", 10, 20)
		propagate(harness.PolicyFor(job).Weight(m3.Name, 5).Weight(m1.Name, 2).Weight(m2.Name, 3))
		Eventually(shares(job)).Should(Equal("2 of 4/3 of 6/5 of 10"))
		before := now(uids(job))

		setLabel(hub, job, "team", "data")
		Eventually(label(job, "team")).Should(Equal("data/data/data"))

		edit(hub, job, func(j *batchv1.Job) { j.Spec.Parallelism = new(int32(5)) })
		Eventually(shares(job)).Should(BeElementOf("1 of 4/2 of 6/2 of 10", "1 of 4/1 of 6/3 of 10"))
		Expect(now(uids(job))).To(Equal(before))
	})

	It("runs a single completion once", func() {
		job := ns.Job("batch", 3, 1)
		propagate(harness.PolicyFor(job).Divided())
		Eventually(on(hub, job)).Should(beCompleteWith(1))
		Expect(slices.Concat(now(jobPodsOn(m1, job)), now(jobPodsOn(m2, job)), now(jobPodsOn(m3, job)))).To(HaveLen(1))
	})

	It("completes only with its last member, which started first", func() {
		job := ns.LongJob("batch", 4, 4)
		policy := harness.PolicyFor(job).Weights(1, 1).With(func(spec *policyv1alpha1.PropagationSpec) {
			spec.Suspension = &policyv1alpha1.Suspension{DispatchingOnClusters: &policyv1alpha1.SuspendedClusters{ClusterNames: []string{m1.Name}}}
		})
		propagate(policy)
		Eventually(on(m2, job)).Should(HaveField("Status.StartTime", Not(BeNil())))
		started := now(on(m2, job)).Status.StartTime.Time
		// Start times are whole seconds.
		Eventually(time.Now).Should(BeTemporally(">", started.Add(time.Second)))
		editPolicy(policy, func(spec *policyv1alpha1.PropagationSpec) { spec.Suspension = nil })
		Eventually(shares(job)).Should(Equal("2 of 2/2 of 2/-"))

		finish(m1, job, corev1.PodSucceeded)
		Eventually(on(m1, job)).Should(beCompleteWith(2))
		Eventually(on(hub, job)).Should(HaveField("Status.Succeeded", BeEquivalentTo(2)))
		Consistently(on(hub, job)).ShouldNot(haveCondition(string(batchv1.JobComplete), metav1.ConditionTrue))

		finish(m2, job, corev1.PodSucceeded)
		Eventually(on(hub, job)).Should(beCompleteWith(4))
		Expect(now(on(hub, job)).Status.StartTime.Time).To(BeTemporally("==", started))
	})

	It("fails with its first member, and stops on the others", func() {
		job := ns.LongJob("batch", 4, 4)
		job.Spec.BackoffLimit = new(int32(0))
		propagate(harness.PolicyFor(job).Weights(1, 1))
		Eventually(on(hub, job)).Should(HaveField("Status.Active", BeEquivalentTo(4)))

		finish(m2, job, corev1.PodFailed)
		Eventually(on(hub, job)).Should(And(
			haveCondition(string(batchv1.JobFailureTarget), metav1.ConditionTrue),
			haveCondition(string(batchv1.JobFailed), metav1.ConditionTrue),
			HaveField("Status.Active", BeZero())))
		Eventually(bindingOf(job)).Should(haveReport(m2, HaveField("Health", workv1alpha1.Unhealthy)))
		Eventually(jobPodsOn(m1, job)).Should(BeEmpty())
		Expect(now(shares(job))).To(Equal("0 of 2/2 of 2/-"))
	})
})
