package queueing

import (
	"errors"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	kueue "github.com/flotilla-federation/flotilla/pkg/apis/external/kueue/v1beta2"
)

var _ = Describe("A Workload", func() {
	on(&scheduled)
	checkIs := func(state kueue.CheckState) OmegaMatcher {
		return HaveField("Status.AdmissionChecks", ConsistOf(HaveField("State", state)))
	}
	setActive := func(w *kueue.Workload, active bool) { edit(w, func(w *kueue.Workload) { w.Spec.Active = &active }) }

	It("holds quota while the checks for its flavor are open, and is admitted once they are Ready", func() {
		queue := createQueue("main", "1", withCheck("mine", uniqueName("cpu")), withCheck("other", uniqueName("gpu")))
		w := submit("w", "main", "1", 0)
		Eventually(latest(queue)).Should(haveCounts(0, 1, 0))
		Eventually(latest(w)).Should(checkIs(kueue.CheckPending))
		answerCheck(w, kueue.CheckReady, nil)
		Eventually(latest(w)).Should(beAdmitted)
		Eventually(latest(queue)).Should(haveCounts(0, 1, 1))
	})

	It("gives up its quota for as long as a Retry says", func() {
		createQueue("main", "1", withCheck("check"))
		w := submit("w", "main", "1", 0)
		answerCheck(w, kueue.CheckRetry, new(int32(2)))
		answered := w.Status.AdmissionChecks[0].LastTransitionTime.Time
		Eventually(latest(w)).Should(And(haveCondition(kueue.Evicted, metav1.ConditionFalse), checkIs(kueue.CheckPending)))
		Expect(latest(w)()).To(And(
			HaveField("Status.SchedulingStats.Evictions", ConsistOf(HaveField("Reason", kueue.ReasonAdmissionCheck))),
			HaveField("Status.Conditions", ContainElement(And(
				HaveField("Type", kueue.QuotaReserved), HaveField("Status", metav1.ConditionTrue),
				HaveField("LastTransitionTime.Time", BeTemporally(">=", answered.Add(2*time.Second))),
			))),
		))
	})

	It("is deactivated by a rejection, and asks again when it is reactivated", func() {
		createQueue("main", "1", withCheck("check"))
		w := submit("w", "main", "1", 0)
		answerCheck(w, kueue.CheckRejected, nil)
		Eventually(latest(w)).Should(And(beEvicted(kueue.ReasonDeactivated), HaveField("Spec.Active", HaveValue(BeFalse())),
			haveMessage(kueue.Evicted, ContainSubstring("Rejected: By test"))))
		setActive(w, true)
		Eventually(latest(w)).Should(And(haveCondition(kueue.QuotaReserved, metav1.ConditionTrue), checkIs(kueue.CheckPending)))
	})

	It("loses its admission when a client applies QuotaReserved=False", func() {
		createQueue("main", "1")
		w := submitAdmitted("w", "main", "1", 0)
		deleteLocalQueue("main")
		const cleared = `status: "False", reason: ByTest, message: "", lastTransitionTime: "2000-01-01T00:00:00Z"`
		status := apiObject(olderAPI, "Workload", "status: {conditions: [{type: QuotaReserved, "+cleared+"}, {type: Admitted, "+cleared+"}]}")
		status.SetName(w.Name)
		Expect(hub.Status().Apply(ctx, client.ApplyConfigurationFromUnstructured(status), client.FieldOwner("test"), client.ForceOwnership)).To(Succeed())
		Eventually(latest(w)).Should(And(HaveField("Status.Admission", BeNil()), haveCondition(kueue.QuotaReserved, metav1.ConditionFalse, kueue.ReasonInadmissible)))
	})

	It("leaves its place to others while it is inactive", func() {
		createQueue("main", "1")
		w := submitAdmitted("w", "main", "1", 9)
		setActive(w, false)
		other := submitAdmitted("other", "main", "1", 0)
		Expect(latest(w)()).To(beEvicted(kueue.ReasonDeactivated))
		setActive(w, true)
		finishWorkload(other)
		Eventually(latest(w)).Should(beAdmitted)
	})

	It("is deactivated when its execution time is over", func() {
		createQueue("main", "1")
		w := submit("w", "main", "1", 0, func(w *kueue.Workload) { w.Spec.MaximumExecutionTimeSeconds = new(int32(1)) })
		Eventually(latest(w)).Should(And(beEvicted(kueue.ReasonDeactivated), HaveField("Spec.Active", HaveValue(BeFalse())),
			haveMessage(kueue.Evicted, ContainSubstring("maximum execution time"))))
	})

	It("counts while it is being deleted, and loses the in-use finalizer", func() {
		createQueue("main", "1")
		const foreign = "example.org/keep"
		w := submitAdmitted("w", "main", "1", 0, func(w *kueue.Workload) { w.Finalizers = []string{foreign, kueue.InUseFinalizer} })
		Expect(hub.Delete(ctx, w)).To(Succeed())
		Eventually(latest(w)).Should(HaveField("Finalizers", ConsistOf(foreign)))
		next := submitPending("next", "main", "1", 0)
		edit(w, func(w *kueue.Workload) { w.Finalizers = nil })
		Eventually(latest(next)).Should(beAdmitted)
	})

	It("blocks nobody if the API server rejects its reservation", func() {
		policy, binding := ns.AdmissionPolicy(`object.metadata.name != "refused" || !has(object.status.admission)`, "By test",
			[]string{"workloads/status"}, admissionv1.Update)
		create(policy, binding)
		DeferCleanup(func() { Expect(errors.Join(hub.Delete(ctx, binding), hub.Delete(ctx, policy))).To(Succeed()) })
		rejected, other := submit("refused", "main", "1", 9), submit("other", "main", "1", 0)
		Eventually(func(g Gomega) error {
			w, err := latest(rejected)()
			g.Expect(err).NotTo(HaveOccurred())
			w.Status.Admission = &kueue.Admission{ClusterQueue: "any", PodSetAssignments: []kueue.PodSetAssignment{{Name: kueue.DefaultPodSet}}}
			return hub.Status().Update(ctx, w, client.DryRunAll)
		}).Should(MatchError(ContainSubstring("By test")))

		createQueue("main", "1")
		Eventually(latest(other)).Should(beAdmitted)
		Eventually(eventsOf(rejected)).Should(ContainElement(And(HavePrefix("Warning ReservationRefused: "), ContainSubstring("By test"))))
	})
})

var _ = Describe("With no scheduler, a Workload", func() {
	on(&manual)

	It("gets no condition until a client reserves for it, which counts in the queue", func() {
		queue := createQueue("main", "1")
		w := submit("w", "main", "1", 0)
		Eventually(latest(queue)).Should(haveCounts(1, 0, 0))
		Consistently(latest(w)).Should(HaveField("Status.Conditions", BeEmpty()))
		reserve(w, queue.Name, uniqueName("cpu"))
		Eventually(latest(w)).Should(beAdmitted)
		Eventually(latest(queue)).Should(haveCounts(0, 1, 1))
	})
})
