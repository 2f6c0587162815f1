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

var _ = Describe("The scheduler", func() {
	on(&scheduled)

	It("admits in one write, and records Events", func() {
		createQueue("main", "2")
		watch, err := hub.Watch(ctx, &kueue.WorkloadList{}, client.InNamespace(ns))
		Expect(err).NotTo(HaveOccurred())
		defer watch.Stop()
		w := submit("w", "main", "2", 0)
		Eventually(watch.ResultChan()).Should(Receive(HaveField("Object.Status.Conditions", BeEmpty())))
		var next watchapi.Event
		Eventually(watch.ResultChan()).Should(Receive(&next))
		Expect(next.Object).To(beAdmitted)
		Eventually(eventsOf(w)).Should(ConsistOf(HavePrefix("Normal Admitted: "), HavePrefix("Normal QuotaReserved: ")))
		Consistently(watch.ResultChan()).ShouldNot(Receive())
	})

	It("lets small Workloads pass with BestEffortFIFO, and keeps saying what the large one is short of", func() {
		createQueue("main", "10")
		first := submitAdmitted("first", "main", "5", 0)
		large := submitPending("large", "main", "8", 0)
		Expect(latest(large)()).To(haveMessage(kueue.QuotaReserved, And(ContainSubstring("cpu"), ContainSubstring("3 more than is free"))))
		Eventually(eventsOf(large)).Should(ConsistOf(HavePrefix("Normal Pending: ")))
		submitAdmitted("small", "main", "2", 0)
		Eventually(latest(large)).Should(haveMessage(kueue.QuotaReserved, ContainSubstring("5 more than is free")))
		finishWorkload(first)
		Eventually(latest(large)).Should(beAdmitted)
	})

	It("blocks behind the head with StrictFIFO, which a higher priority overtakes", func() {
		createQueue("main", "4", func(spec *kueue.ClusterQueueSpec) { spec.QueueingStrategy = kueue.StrictFIFO })
		submitAdmitted("first", "main", "2", 0)
		large := submitPending("large", "main", "3", 0)
		small := submitPending("small", "main", "1", 0)
		submitAdmitted("urgent", "main", "1", 1)
		Expect(latest(small)()).To(bePending)
		Expect(hub.Delete(ctx, large)).To(Succeed())
		Eventually(latest(small)).Should(beAdmitted)
	})

	It("keeps the order of Workloads from the same second, whatever they say of their arrival", func() {
		queue := createQueue("main", "2", func(spec *kueue.ClusterQueueSpec) { spec.QueueingStrategy = kueue.StrictFIFO })
		early := func(w *kueue.Workload) {
			w.Annotations = map[string]string{workload.ArrivalAnnotation: "2000-01-01T00:00:00Z"}
		}
		submitAdmitted("running", "main", "1", 0)
		head := submit("c", "main", "2", 0)
		behind := []*kueue.Workload{submit("b", "main", "1", 0), submit("a", "main", "1", 0, early)}
		arrival := workload.Arrival(behind[0])
		edit(behind[0], early)
		Expect(workload.Arrival(behind[0])).To(Equal(arrival))
		for _, w := range behind {
			Eventually(latest(w)).Should(haveMessage(kueue.QuotaReserved, ContainSubstring("/"+head.Name+" is first")))
		}
		Eventually(latest(queue)).Should(haveCounts(3, 1, 1))
	})

	It("tries flavors in order, and skips one whose taint or labels do not suit", func() {
		spot, large := harness.Flavor(uniqueName("spot"), nil), harness.Flavor(uniqueName("large"), map[string]string{"size": "large"})
		spot.Spec.NodeTaints = []corev1.Taint{{Key: "spot", Effect: corev1.TaintEffectNoSchedule}}
		small := harness.Flavor(uniqueName("small"), map[string]string{"size": "small"})
		create(spot, large, small)
		createQueue("main", "9", func(spec *kueue.ClusterQueueSpec) {
			flavors := &spec.ResourceGroups[0].Flavors
			*flavors = nil
			for _, flavor := range []*kueue.ResourceFlavor{spot, large, small} {
				*flavors = append(*flavors, harness.Quota(flavor.Name, corev1.ResourceCPU, "2").Flavors...)
			}
		})
		flavorOf := func(name string, pod func(*corev1.PodSpec)) string {
			w, err := latest(submitAdmitted(name, "main", "1", 0, func(w *kueue.Workload) { pod(&w.Spec.PodSets[0].Template.Spec) }))()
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
		queue := createQueue("main", "4")
		first := submitAdmitted("first", "main", "1", 0, func(w *kueue.Workload) { w.Spec.PodSets[0].Count = 2 })
		both := submitPending("both", "main", "1", 0, func(w *kueue.Workload) {
			w.Spec.PodSets = append(w.Spec.PodSets, harness.PodSet("workers", 2, corev1.ResourceCPU, "1"))
		})
		Expect(latest(both)()).To(HaveField("Status.ResourceRequests", ContainElement(
			kueue.PodSetRequest{Name: "workers", Resources: harness.CPU("2")})))
		Eventually(latest(queue)).Should(haveCounts(1, 1, 1))
		editStatus(first, func(w *kueue.Workload) {
			w.Status.ReclaimablePods = []kueue.ReclaimablePod{{Name: kueue.DefaultPodSet, Count: 1}}
		})
		Eventually(latest(both)).Should(And(beAdmitted, HaveField("Status.Admission.PodSetAssignments", HaveLen(2))))
	})

	It("follows the labels and the LimitRanges of a namespace", func() {
		limits := &corev1.LimitRange{ObjectMeta: metav1.ObjectMeta{Namespace: string(ns), Name: "small"}, Spec: corev1.LimitRangeSpec{
			Limits: []corev1.LimitRangeItem{{Type: corev1.LimitTypeContainer, Max: harness.CPU("1")}},
		}}
		create(limits)
		createQueue("main", "4", func(spec *kueue.ClusterQueueSpec) {
			spec.NamespaceSelector.MatchLabels = map[string]string{"team": "a"}
		})
		small, large := submit("small", "main", "1", 0), submit("large", "main", "2", 0)
		Eventually(latest(small)).Should(haveMessage(kueue.QuotaReserved, MatchRegexp("(?i)namespace")))
		edit(ns.Object(), func(n *corev1.Namespace) { n.Labels["team"] = "a" })
		Eventually(latest(small)).Should(beAdmitted)
		Eventually(latest(large)).Should(haveMessage(kueue.QuotaReserved, ContainSubstring("LimitRange")))
		Expect(hub.Delete(ctx, limits)).To(Succeed())
		Eventually(latest(large)).Should(beAdmitted)
	})

	It("borrows within the limits of both sides, and reports how much", func() {
		limit := func(borrowing, lending *resource.Quantity) func(*kueue.ClusterQueueSpec) {
			return func(spec *kueue.ClusterQueueSpec) {
				quota := &spec.ResourceGroups[0].Flavors[0].Resources[0]
				quota.BorrowingLimit, quota.LendingLimit = borrowing, lending
			}
		}
		lender := createQueue("lender", "6", inCohort, limit(nil, new(resource.MustParse("2"))))
		borrower := createQueue("borrower", "1", inCohort, limit(new(resource.MustParse("3")), nil))
		submitAdmitted("a", "borrower", "3", 0)
		b, c := submitPending("b", "borrower", "1", 1), submitPending("c", "borrower", "1", 0)
		edit(lender, func(q *kueue.ClusterQueue) { limit(nil, nil)(&q.Spec) })
		Eventually(latest(b)).Should(beAdmitted)
		usage := ConsistOf(HaveField("Resources", ConsistOf(kueue.ResourceUsage{Name: corev1.ResourceCPU, Total: resource.MustParse("4"), Borrowed: resource.MustParse("3")})))
		Eventually(latest(borrower)).Should(And(haveCounts(1, 2, 2), HaveField("Status.FlavorsReservation", usage), HaveField("Status.FlavorsUsage", usage)))
		Expect(latest(c)()).To(bePending)
	})

	Describe("preempting", func() {
		It("takes the fewest of lower priority in its own queue, who return later", func() {
			createQueue("main", "2", withPreemption(kueue.Preemption{WithinClusterQueue: kueue.PreemptLowerPriority}))
			low, middle := submitAdmitted("low", "main", "1", 1), submitAdmitted("middle", "main", "1", 2)
			high := submitAdmitted("high", "main", "1", 3)
			Expect(latest(low)()).To(beEvicted(kueue.ReasonPreempted))
			Expect(latest(middle)()).To(beAdmitted)
			Eventually(eventsOf(low)).Should(ContainElement(And(HavePrefix("Normal Preempted: "), ContainSubstring("high"))))
			finishWorkload(high)
			Eventually(latest(low)).Should(And(beAdmitted, haveCondition(kueue.Evicted, metav1.ConditionFalse)))
		})

		It("takes a newer one of equal priority only if the policy says so", func() {
			queue := createQueue("main", "2", withPreemption(kueue.Preemption{WithinClusterQueue: kueue.PreemptLowerPriority}))
			first := submitAdmitted("first", "main", "1", 0)
			older := submitPending("older", "main", "2", 0)
			newer := submitAdmitted("newer", "main", "1", 0)
			finishWorkload(first)
			Consistently(latest(newer)).Should(beAdmitted)
			edit(queue, func(q *kueue.ClusterQueue) {
				q.Spec.Preemption.WithinClusterQueue = kueue.PreemptLowerOrNewerEqualPriority
			})
			Eventually(latest(older)).Should(beAdmitted)
			Expect(latest(newer)()).To(beEvicted(kueue.ReasonPreempted))
		})

		It("reclaims what it has lent from lower priorities, or from any", func() {
			owner := createQueue("owner", "2", inCohort, withPreemption(kueue.Preemption{ReclaimWithinCohort: kueue.PreemptLowerPriority}))
			createQueue("guest", "0", inCohort)
			low, high := submitAdmitted("low", "guest", "1", 1), submitAdmitted("high", "guest", "1", 9)
			submitAdmitted("a", "owner", "1", 5)
			Expect(latest(low)()).To(beEvicted(kueue.ReasonPreempted))
			b := submitPending("b", "owner", "1", 5)
			edit(owner, func(q *kueue.ClusterQueue) { q.Spec.Preemption.ReclaimWithinCohort = kueue.PreemptAny })
			Eventually(latest(b)).Should(beAdmitted)
			Expect(latest(high)()).To(beEvicted(kueue.ReasonPreempted))
		})

		It("borrows at the cost of those up to the threshold", func() {
			createQueue("shared", "2", inCohort)
			createQueue("guest", "0", inCohort)
			createQueue("pushy", "0", inCohort, withPreemption(kueue.Preemption{
				ReclaimWithinCohort: kueue.PreemptLowerPriority,
				BorrowWithinCohort:  &kueue.BorrowWithinCohort{Policy: kueue.PreemptLowerPriority, MaxPriorityThreshold: new(int32(1))},
			}))
			low, above := submitAdmitted("low", "guest", "1", 1), submitAdmitted("above", "guest", "1", 2)
			submitAdmitted("a", "pushy", "1", 5)
			Expect(latest(low)()).To(beEvicted(kueue.ReasonPreempted))
			submitPending("b", "pushy", "1", 5)
			Expect(latest(above)()).To(beAdmitted)
		})
	})
})
