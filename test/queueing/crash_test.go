package queueing

import (
	"errors"
	"fmt"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	kueue "github.com/flotilla-federation/flotilla/pkg/apis/external/kueue/v1beta2"
	"github.com/flotilla-federation/flotilla/pkg/queueing/workload"
	"github.com/flotilla-federation/flotilla/test/harness"
)

var _ = Describe("A hub that is killed", func() {
	var killed *harness.Hub
	BeforeEach(func() { killed = harness.StartHub(ctx, programs) })
	on(&killed)

	It("neither loses nor doubles a reservation, and rewrites nothing", func() {
		const quota, submitted = 120, 160
		queue := createQueue("main", "0")
		for i := range submitted {
			submit(fmt.Sprintf("w%03d", i), "main", "1", 0)
		}
		// holders returns the name and version of each Workload that has quota.
		holders := func() sets.Set[string] {
			var all kueue.WorkloadList
			Expect(hub.List(ctx, &all)).To(Succeed())
			held := sets.New[string]()
			for _, w := range all.Items {
				if workload.HoldsQuota(&w) {
					held.Insert(w.Name + "@" + w.ResourceVersion)
				}
			}
			Expect(held.Len()).To(BeNumerically("<=", quota))
			return held
		}

		By("killing it while it writes reservations")
		edit(queue, func(q *kueue.ClusterQueue) {
			q.Spec.ResourceGroups[0] = harness.Quota(uniqueName("cpu"), corev1.ResourceCPU, fmt.Sprint(quota))
		})
		var before sets.Set[string]
		Eventually(func() int { before = holders(); return before.Len() }).WithPolling(time.Millisecond).ShouldNot(BeZero())
		hub.Crash(ctx)
		Eventually(holders).Should(HaveLen(quota))
		Expect(before.Difference(holders())).To(BeEmpty())

		By("killing it at rest, with a Workload at the head that would take any quota that looked free")
		submitPending("urgent", "main", "1", 9)
		local := ns.LocalQueue("main", "")
		Eventually(latest(queue)).Should(haveCounts(submitted-quota+1, quota, quota))
		Eventually(latest(local)).Should(haveCounts(submitted-quota+1, quota, quota))
		var all kueue.WorkloadList
		Eventually(func() ([]kueue.Workload, error) { err := hub.List(ctx, &all); return all.Items, err }).
			Should(HaveEach(Or(haveCondition(kueue.Admitted, metav1.ConditionTrue), haveMessage(kueue.QuotaReserved, ContainSubstring("1 more than is free")))))
		versions := func() map[string]string {
			Expect(errors.Join(hub.List(ctx, &all), hub.Get(ctx, client.ObjectKeyFromObject(queue), queue), hub.Get(ctx, client.ObjectKeyFromObject(local), local))).To(Succeed())
			versions := map[string]string{queue.Name: queue.ResourceVersion, local.Name: local.ResourceVersion}
			for _, w := range all.Items {
				versions[w.Name] = w.ResourceVersion
			}
			return versions
		}
		atRest := versions()
		hub.Crash(ctx)
		Eventually(metricsWith(queue.Name)).Should(ContainElement(float64(quota)))
		Consistently(versions, 2*time.Second).Should(Equal(atRest))
	})
})
