package queueing

import (
	"errors"
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	kueue "github.com/flotilla-federation/flotilla/pkg/apis/external/kueue/v1beta2"
	"github.com/flotilla-federation/flotilla/test/harness"
)

var _ = Describe("A queue", func() {
	on(&scheduled)
	inactive := func(reason string) OmegaMatcher { return haveCondition(kueue.Active, metav1.ConditionFalse, reason) }
	inadmissible := haveCondition(kueue.QuotaReserved, metav1.ConditionFalse, kueue.ReasonInadmissible)

	It("says what it lacks, and admits once it has it", func() {
		w := submit("w", "main", "1", 0)
		Eventually(latest(w)).Should(And(inadmissible, haveMessage(kueue.QuotaReserved, ContainSubstring("LocalQueue"))))
		local := ns.LocalQueue("main", uniqueName("main"))
		create(local)
		Eventually(latest(local)).Should(inactive("ClusterQueueDoesNotExist"))

		queue := harness.ClusterQueue(uniqueName("main"), harness.Quota(uniqueName("cpu"), corev1.ResourceCPU, "1"))
		queue.Spec.AdmissionChecksStrategy = &kueue.AdmissionChecksStrategy{AdmissionChecks: []kueue.AdmissionCheckRule{{Name: uniqueName("check")}}}
		create(queue)
		Eventually(latest(queue)).Should(inactive("FlavorNotFound"))
		Eventually(latest(local)).Should(inactive("ClusterQueueIsInactive"))
		create(harness.Flavor(uniqueName("cpu"), nil))
		Eventually(latest(queue)).Should(inactive("CheckNotFoundOrInactive"))
		Eventually(latest(w)).Should(And(inadmissible, HaveField("Status.AdmissionChecks", HaveLen(1))))
		withCheck("check")
		Eventually(latest(queue)).Should(haveCondition(kueue.Active, metav1.ConditionTrue, "Ready"))

		cpus := func(n string) OmegaMatcher {
			return ConsistOf(HaveField("Resources", ConsistOf(HaveField("Total", Satisfy(resource.MustParse(n).Equal)))))
		}
		Eventually(latest(local)).Should(And(haveCounts(0, 1, 0), HaveField("Status.FlavorsReservation", cpus("1")), HaveField("Status.FlavorsUsage", cpus("0"))))
		edit(queue, func(q *kueue.ClusterQueue) { q.Spec.AdmissionChecksStrategy = nil })
		Eventually(latest(local)).Should(And(haveCounts(0, 1, 1), HaveField("Status.FlavorsUsage", cpus("1"))))
	})

	DescribeTable("cancels reservations on Hold, and evicts on HoldAndDrain", func(reason string, stop func(kueue.StopPolicy)) {
		createQueue("main", "2", withCheck("check"))
		admitted, reserved := submit("admitted", "main", "1", 0), submit("reserved", "main", "1", 0)
		answerCheck(admitted, kueue.CheckReady, nil)
		Eventually(latest(admitted)).Should(beAdmitted)
		Eventually(latest(reserved)).Should(haveCondition(kueue.QuotaReserved, metav1.ConditionTrue))

		stop(kueue.Hold)
		Eventually(latest(reserved)).Should(And(inadmissible, HaveField("Status.Admission", BeNil())))
		Eventually(latest(ns.LocalQueue("main", ""))).Should(And(haveCounts(1, 1, 1), haveCondition(kueue.Active, metav1.ConditionFalse)))
		stop(kueue.HoldAndDrain)
		Eventually(latest(admitted)).Should(beEvicted(reason))
		stop(kueue.StopNone)
		Eventually(latest(ns.LocalQueue("main", ""))).Should(haveCounts(0, 2, 0))
	},
		Entry("as a ClusterQueue", kueue.ReasonClusterQueueStopped, func(policy kueue.StopPolicy) {
			edit(harness.ClusterQueue(uniqueName("main")), func(q *kueue.ClusterQueue) { q.Spec.StopPolicy = &policy })
		}),
		Entry("as a LocalQueue", kueue.ReasonLocalQueueStopped, func(policy kueue.StopPolicy) {
			edit(ns.LocalQueue("main", ""), func(q *kueue.LocalQueue) { q.Spec.StopPolicy = &policy })
		}),
	)

	It("stays, with its flavor and its check, until no quota is reserved in it", func() {
		queue := createQueue("main", "2", withCheck("check"))
		flavor, check := harness.Flavor(uniqueName("cpu"), nil), &kueue.AdmissionCheck{ObjectMeta: metav1.ObjectMeta{Name: uniqueName("check")}}
		w := submit("w", "main", "1", 0)
		answerCheck(w, kueue.CheckReady, nil)
		Expect(errors.Join(hub.Delete(ctx, flavor), hub.Delete(ctx, check), hub.Delete(ctx, queue))).To(Succeed())
		Eventually(latest(queue)).Should(inactive("Terminating"))
		Eventually(latest(submit("late", "main", "1", 0))).Should(inadmissible)
		held := HaveField("Finalizers", ConsistOf(kueue.InUseFinalizer))
		Expect(latest(flavor)()).To(held)
		Expect(latest(check)()).To(held)
		finishWorkload(w)
		hub.AwaitGone(queue, flavor, check)
	})

	It("has gauges for as long as it exists", func() {
		queue := createQueue("main", "1")
		gauges := func(inadmissible, reserving float64) OmegaMatcher {
			return And(
				HaveKeyWithValue(fmt.Sprintf(`kueue_pending_workloads{cluster_queue=%q,status="active"}`, queue.Name), 0.0),
				HaveKeyWithValue(fmt.Sprintf(`kueue_pending_workloads{cluster_queue=%q,status="inadmissible"}`, queue.Name), inadmissible),
				HaveKeyWithValue(fmt.Sprintf(`kueue_reserving_active_workloads{cluster_queue=%q}`, queue.Name), reserving),
			)
		}
		Eventually(metricsWith(queue.Name)).Should(gauges(0, 0))
		running := submitAdmitted("running", "main", "1", 0)
		submit("waiting", "main", "2", 0)
		Eventually(metricsWith(queue.Name)).Should(And(gauges(1, 1),
			HaveKeyWithValue(fmt.Sprintf(`flotilla_queue_admissions_total{cluster_queue=%q}`, queue.Name), 1.0)))
		finishWorkload(running)
		Expect(hub.Delete(ctx, queue)).To(Succeed())
		Eventually(metricsWith(queue.Name)).Should(BeEmpty())
	})
})
