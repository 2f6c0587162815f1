package queueing

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	watchapi "k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	kueue "github.com/flotilla-federation/flotilla/pkg/apis/external/kueue/v1beta2"
	"github.com/flotilla-federation/flotilla/pkg/queueing/workload"
	"github.com/flotilla-federation/flotilla/test/harness"
)

var _ = Describe("The scheduler", Label("bare"), func() {
	on(&scheduled)

	It("admits in one write, and records Events", func() {
		bareQueue("main", "2")
		watch, err := hub.Watch(ctx, &kueue.WorkloadList{}, client.InNamespace(ns))
		Expect(err).NotTo(HaveOccurred())
		defer watch.Stop()
		w := bareSubmit("w", "main", "2", 0)
		Eventually(watch.ResultChan()).Should(Receive(HaveField("Object.Status.Conditions", BeEmpty())))
		var next watchapi.Event
		Eventually(watch.ResultChan()).Should(Receive(&next))
		Expect(next.Object).To(bareRunning)
		Eventually(eventsOf(w)).Should(ConsistOf(HavePrefix("Normal Admitted: "), HavePrefix("Normal QuotaReserved: ")))
		Consistently(watch.ResultChan()).ShouldNot(Receive())
	})

	It("lets small Workloads pass with BestEffortFIFO, and keeps saying what the large one is short of", func() {
		bareQueue("main", "10")
		first := bareRun("first", "main", "5", 0)
		large := bareWait("large", "main", "8", 0)
		Expect(latest(large)()).To(bareSaying(kueue.QuotaReserved, And(ContainSubstring("cpu"), ContainSubstring("3 more than is free"))))
		Eventually(eventsOf(large)).Should(ConsistOf(HavePrefix("Normal Pending: ")))
		bareRun("small", "main", "2", 0)
		Eventually(latest(large)).Should(bareSaying(kueue.QuotaReserved, ContainSubstring("5 more than is free")))
		bareFinish(first)
		Eventually(latest(large)).Should(bareRunning)
	})

	It("blocks behind the head with StrictFIFO, which a higher priority overtakes", func() {
		bareQueue("main", "4", func(spec *kueue.ClusterQueueSpec) { spec.QueueingStrategy = kueue.StrictFIFO })
		bareRun("first", "main", "2", 0)
		large := bareWait("large", "main", "3", 0)
		small := bareWait("small", "main", "1", 0)
		bareRun("urgent", "main", "1", 1)
		Expect(latest(small)()).To(bareWaiting)
		Expect(hub.Delete(ctx, large)).To(Succeed())
		Eventually(latest(small)).Should(bareRunning)
	})

	It("keeps the order of Workloads from the same second, whatever they say of their arrival", func() {
		queue := bareQueue("main", "2", func(spec *kueue.ClusterQueueSpec) { spec.QueueingStrategy = kueue.StrictFIFO })
		early := func(w *kueue.Workload) {
			w.Annotations = map[string]string{workload.ArrivalAnnotation: "2000-01-01T00:00:00Z"}
		}
		bareRun("running", "main", "1", 0)
		head := bareSubmit("c", "main", "2", 0)
		behind := []*kueue.Workload{bareSubmit("b", "main", "1", 0), bareSubmit("a", "main", "1", 0, early)}
		arrival := workload.Arrival(behind[0])
		edit(behind[0], early)
		Expect(workload.Arrival(behind[0])).To(Equal(arrival))
		for _, w := range behind {
			Eventually(latest(w)).Should(bareSaying(kueue.QuotaReserved, ContainSubstring("/"+head.Name+" is first")))
		}
		Eventually(latest(queue)).Should(bareCounts(3, 1, 1))
	})

	It("tries flavors in order, and skips one whose taint or labels do not suit", func() {
		spot, large := harness.Flavor(own("spot"), nil), harness.Flavor(own("large"), map[string]string{"size": "large"})
		spot.Spec.NodeTaints = []corev1.Taint{{Key: "spot", Effect: corev1.TaintEffectNoSchedule}}
		small := harness.Flavor(own("small"), map[string]string{"size": "small"})
		create(spot, large, small)
		bareQueue("main", "9", func(spec *kueue.ClusterQueueSpec) {
			flavors := &spec.ResourceGroups[0].Flavors
			*flavors = nil
			for _, flavor := range []*kueue.ResourceFlavor{spot, large, small} {
				*flavors = append(*flavors, harness.Quota(flavor.Name, corev1.ResourceCPU, "2").Flavors...)
			}
		})
		flavorOf := func(name string, pod func(*corev1.PodSpec)) string {
			w, err := latest(bareRun(name, "main", "1", 0, func(w *kueue.Workload) { pod(&w.Spec.PodSets[0].Template.Spec) }))()
			Expect(err).NotTo(HaveOccurred())
			return w.Status.Admission.PodSetAssignments[0].Flavors[corev1.ResourceCPU]
		}
		tolerant := func(pod *corev1.PodSpec) {
			pod.Tolerations = []corev1.Toleration{{Key: "spot", Operator: corev1.TolerationOpExists}}
		}
		Expect(flavorOf("plain", func(*corev1.PodSpec) {})).To(Equal(large.Name))
		Expect(flavorOf("choosy", func(pod *corev1.PodSpec) { pod.NodeSelector = small.Spec.NodeLabels })).To(Equal(small.Name))
		Expect(flavorOf("first", tolerant)).To(Equal(spot.Name))
		Expect(flavorOf("second", tolerant)).To(Equal(spot.Name))
		Expect(flavorOf("too-late", tolerant)).To(Equal(large.Name))
	})

	It("gives all pod sets quota or none, and takes back that of reclaimable pods", func() {
		queue := bareQueue("main", "4")
		first := bareRun("first", "main", "1", 0, func(w *kueue.Workload) { w.Spec.PodSets[0].Count = 2 })
		both := bareWait("both", "main", "1", 0, func(w *kueue.Workload) {
			w.Spec.PodSets = append(w.Spec.PodSets, harness.PodSet("workers", 2, corev1.ResourceCPU, "1"))
		})
		Expect(latest(both)()).To(HaveField("Status.ResourceRequests", ContainElement(
			kueue.PodSetRequest{Name: "workers", Resources: corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("2")}})))
		Eventually(latest(queue)).Should(bareCounts(1, 1, 1))
		editStatus(first, func(w *kueue.Workload) {
			w.Status.ReclaimablePods = []kueue.ReclaimablePod{{Name: kueue.DefaultPodSet, Count: 1}}
		})
		Eventually(latest(both)).Should(And(bareRunning, HaveField("Status.Admission.PodSetAssignments", HaveLen(2))))
	})

	It("follows the labels and the LimitRanges of a namespace", func() {
		limits := &corev1.LimitRange{ObjectMeta: metav1.ObjectMeta{Namespace: string(ns), Name: "small"}, Spec: corev1.LimitRangeSpec{
			Limits: []corev1.LimitRangeItem{{Type: corev1.LimitTypeContainer, Max: corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("1")}}},
		}}
		create(limits)
		bareQueue("main", "4", func(spec *kueue.ClusterQueueSpec) {
			spec.NamespaceSelector.MatchLabels = map[string]string{"team": "a"}
		})
		small, large := bareSubmit("small", "main", "1", 0), bareSubmit("large", "main", "2", 0)
		Eventually(latest(small)).Should(bareSaying(kueue.QuotaReserved, MatchRegexp("(?i)namespace")))
		edit(ns.Object(), func(n *corev1.Namespace) { n.Labels["team"] = "a" })
		Eventually(latest(small)).Should(bareRunning)
		Eventually(latest(large)).Should(bareSaying(kueue.QuotaReserved, ContainSubstring("LimitRange")))
		Expect(hub.Delete(ctx, limits)).To(Succeed())
		Eventually(latest(large)).Should(bareRunning)
	})

	It("borrows within the limits of both sides, and reports how much", func() {
		limit := func(borrowing, lending *resource.Quantity) func(*kueue.ClusterQueueSpec) {
			return func(spec *kueue.ClusterQueueSpec) {
				quota := &spec.ResourceGroups[0].Flavors[0].Resources[0]
				quota.BorrowingLimit, quota.LendingLimit = borrowing, lending
			}
		}
		lender := bareQueue("lender", "6", bareInCohort, limit(nil, new(resource.MustParse("2"))))
		borrower := bareQueue("borrower", "1", bareInCohort, limit(new(resource.MustParse("3")), nil))
		bareRun("a", "borrower", "3", 0)
		b, c := bareWait("b", "borrower", "1", 1), bareWait("c", "borrower", "1", 0)
		edit(lender, func(q *kueue.ClusterQueue) { limit(nil, nil)(&q.Spec) })
		Eventually(latest(b)).Should(bareRunning)
		usage := ConsistOf(HaveField("Resources", ConsistOf(kueue.ResourceUsage{Name: corev1.ResourceCPU, Total: resource.MustParse("4"), Borrowed: resource.MustParse("3")})))
		Eventually(latest(borrower)).Should(And(bareCounts(1, 2, 2), HaveField("Status.FlavorsReservation", usage), HaveField("Status.FlavorsUsage", usage)))
		Expect(latest(c)()).To(bareWaiting)
	})

	Describe("preempting", func() {
		It("takes the fewest of lower priority in its own queue, who return later", func() {
			bareQueue("main", "2", barePreemption(kueue.Preemption{WithinClusterQueue: kueue.PreemptLowerPriority}))
			low, middle := bareRun("low", "main", "1", 1), bareRun("middle", "main", "1", 2)
			high := bareRun("high", "main", "1", 3)
			Expect(latest(low)()).To(bareEvicted(kueue.ReasonPreempted))
			Expect(latest(middle)()).To(bareRunning)
			Eventually(eventsOf(low)).Should(ContainElement(And(HavePrefix("Normal Preempted: "), ContainSubstring("high"))))
			bareFinish(high)
			Eventually(latest(low)).Should(And(bareRunning, haveCondition(kueue.Evicted, metav1.ConditionFalse)))
		})

		It("takes a newer one of equal priority only if the policy says so", func() {
			queue := bareQueue("main", "2", barePreemption(kueue.Preemption{WithinClusterQueue: kueue.PreemptLowerPriority}))
			first := bareRun("first", "main", "1", 0)
			older := bareWait("older", "main", "2", 0)
			newer := bareRun("newer", "main", "1", 0)
			bareFinish(first)
			Consistently(latest(newer)).Should(bareRunning)
			edit(queue, func(q *kueue.ClusterQueue) {
				q.Spec.Preemption.WithinClusterQueue = kueue.PreemptLowerOrNewerEqualPriority
			})
			Eventually(latest(older)).Should(bareRunning)
			Expect(latest(newer)()).To(bareEvicted(kueue.ReasonPreempted))
		})

		It("reclaims what it has lent from lower priorities, or from any", func() {
			owner := bareQueue("owner", "2", bareInCohort, barePreemption(kueue.Preemption{ReclaimWithinCohort: kueue.PreemptLowerPriority}))
			bareQueue("guest", "0", bareInCohort)
			low, high := bareRun("low", "guest", "1", 1), bareRun("high", "guest", "1", 9)
			bareRun("a", "owner", "1", 5)
			Expect(latest(low)()).To(bareEvicted(kueue.ReasonPreempted))
			b := bareWait("b", "owner", "1", 5)
			edit(owner, func(q *kueue.ClusterQueue) { q.Spec.Preemption.ReclaimWithinCohort = kueue.PreemptAny })
			Eventually(latest(b)).Should(bareRunning)
			Expect(latest(high)()).To(bareEvicted(kueue.ReasonPreempted))
		})

		It("borrows at the cost of those up to the threshold", func() {
			bareQueue("shared", "2", bareInCohort)
			bareQueue("guest", "0", bareInCohort)
			bareQueue("pushy", "0", bareInCohort, barePreemption(kueue.Preemption{
				ReclaimWithinCohort: kueue.PreemptLowerPriority,
				BorrowWithinCohort:  &kueue.BorrowWithinCohort{Policy: kueue.PreemptLowerPriority, MaxPriorityThreshold: new(int32(1))},
			}))
			low, above := bareRun("low", "guest", "1", 1), bareRun("above", "guest", "1", 2)
			bareRun("a", "pushy", "1", 5)
			Expect(latest(low)()).To(bareEvicted(kueue.ReasonPreempted))
			bareWait("b", "pushy", "1", 5)
			Expect(latest(above)()).To(bareRunning)
		})
	})
})
