package e2e

import (
	"fmt"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/types"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
	configv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/config/v1alpha1"
	policyv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/policy/v1alpha1"
	workv1alpha2 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha2"
	"github.com/flotilla-federation/flotilla/test/harness"
)

// extendedResource is an extended resource that only the running spec knows of.
func extendedResource() corev1.ResourceName {
	return corev1.ResourceName("e2e.flotilla.dev/" + string(ns))
}

// setNodeCapacity sets a node's amount of a resource, or removes it for "null".
func setNodeCapacity(member *harness.Server, node *corev1.Node, name corev1.ResourceName, amount any) error {
	return member.Status().Patch(ctx, node, harness.MergePatch(`{"status":{"capacity":{%[1]q:%[2]v},"allocatable":{%[1]q:%[2]v}}}`, name, amount))
}

// addCapacity gives a member's first, second... node that much of extendedResource, and returns once the hub has seen it.
func addCapacity(member *harness.Server, counts ...int64) {
	GinkgoHelper()
	var sum int64
	for i, count := range counts {
		node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprintf("%s-node%d", member.Name, i+1)}}
		Expect(setNodeCapacity(member, node, extendedResource(), count)).To(Succeed())
		DeferCleanup(setNodeCapacity, member, node, extendedResource(), "null")
		sum += count
	}
	probeCapacity(member, sizedDeployment("probe-"+member.Name, int32(sum)), HaveField("Spec.Clusters", HaveLen(1)))
}

// probeCapacity has the hub schedule a Deployment on a member without sending it there. It returns the binding once
// that matches, and deletes the Deployment.
func probeCapacity(member *harness.Server, probe *appsv1.Deployment, match types.GomegaMatcher) *workv1alpha2.ResourceBinding {
	GinkgoHelper()
	policy := harness.PolicyFor(probe).On(member.Name).With(byAvailableReplicas).With(func(spec *policyv1alpha1.PropagationSpec) {
		spec.Suspension = &policyv1alpha1.Suspension{Dispatching: new(true)}
	})
	propagate(policy)
	Eventually(bindingOf(probe)).Should(match)
	binding := now(bindingOf(probe))
	remove(probe, policy.Object())
	Eventually(bindingsOf(probe)).Should(BeEmpty())
	return binding
}

// allocated observes how much of extendedResource the hub counts a member's pods to use.
func allocated(member *harness.Server) func() int64 {
	return func() int64 {
		return now(on(hub, clusterOf(member))).Status.ResourceSummary.Allocated.Name(extendedResource(), resource.DecimalSI).Value()
	}
}

// sizedDeployment builds a Deployment whose pods each need one of extendedResource.
func sizedDeployment(name string, count int32) *appsv1.Deployment {
	d := ns.Deployment(name, count)
	d.Spec.Template.Spec.Containers[0].Resources.Limits = corev1.ResourceList{extendedResource(): resource.MustParse("1")}
	return d
}

func byAvailableReplicas(spec *policyv1alpha1.PropagationSpec) {
	spec.Placement.ReplicaScheduling = &policyv1alpha1.ReplicaScheduling{
		ReplicaSchedulingType: policyv1alpha1.Divided, WeightPreference: &policyv1alpha1.WeightPreference{DynamicWeight: "AvailableReplicas"},
	}
}

func aggregated(spec *policyv1alpha1.PropagationSpec) {
	spec.Placement.ReplicaScheduling = &policyv1alpha1.ReplicaScheduling{
		ReplicaSchedulingType: policyv1alpha1.Divided, ReplicaDivisionPreference: policyv1alpha1.Aggregated,
	}
}

func termOn(name string, member *harness.Server) policyv1alpha1.ClusterAffinityTerm {
	return policyv1alpha1.ClusterAffinityTerm{AffinityName: name, ClusterAffinity: policyv1alpha1.ClusterAffinity{ClusterNames: []string{member.Name}}}
}

func waitForCapacity() types.GomegaMatcher {
	return haveCondition(workv1alpha2.ConditionScheduled, metav1.ConditionFalse, HaveField("Message", ContainSubstring("free capacity")))
}

// replicasByCluster sums the placements of the spec's namespace.
func replicasByCluster() (map[string]int32, error) {
	bindings, err := bindingsIn(string(ns))
	sums := map[string]int32{}
	for _, b := range bindings {
		for _, target := range b.Spec.Clusters {
			sums[target.Name] += target.Replicas
		}
	}
	return sums, err
}

var _ = Describe("Placement by capacity", func() {
	It("divides by available capacity, and moves nothing on scaling or after a crash", func() {
		addCapacity(m1, 3, 3, 3)
		addCapacity(m2, 6)
		addCapacity(m3, 3)
		web, late := sizedDeployment("web", 12), sizedDeployment("late", 13)
		propagate(harness.PolicyFor(web).With(byAvailableReplicas))
		Eventually(replicas(web)).Should(Equal("6/4/2"))
		scale(web, 6)
		Eventually(replicas(web)).Should(Equal("3/2/1"))
		// The waiting binding's verdicts would change while these pods are still going.
		for i, member := range sandbox.Members {
			Eventually(allocated(member)).Should(BeEquivalentTo(3 - i))
		}
		propagate(harness.PolicyFor(late).With(byAvailableReplicas))
		Eventually(bindingOf(late)).Should(waitForCapacity())
		waiting := now(bindingOf(late)).ResourceVersion

		sandbox.CrashHub(ctx)
		awaitClustersSeen()
		Consistently(bindingOf(late)).Should(HaveField("ResourceVersion", waiting))
		Expect(now(replicas(web))).To(Equal("3/2/1"))
		scale(late, 12)
		Eventually(replicas(late)).Should(Equal("6/4/2"))
		Eventually(on(hub, late)).Should(haveReadyReplicas(12))
	})

	It("counts no fragments of nodes, and no more than a member's quota allows", func() {
		addCapacity(m1, 1, 1, 1)
		addCapacity(m2, 4)
		quota := &corev1.ResourceQuota{ObjectMeta: ns.Meta("pods"), Spec: corev1.ResourceQuotaSpec{Hard: corev1.ResourceList{"pods": resource.MustParse("1")}}}
		createOn(m2, quota)
		// The hub has seen the quota once it has no capacity for a second pod.
		Eventually(func() *workv1alpha2.ResourceBinding {
			return probeCapacity(m2, sizedDeployment("probe", 2), Or(beScheduled(), waitForCapacity()))
		}).Should(waitForCapacity())
		web := sizedDeployment("web", 2)
		web.Spec.Template.Spec.Containers[0].Resources.Limits[extendedResource()] = resource.MustParse("2")
		propagate(harness.PolicyFor(web).Spread(policyv1alpha1.SpreadByCluster, 1, 2).With(aggregated))
		Eventually(bindingOf(web)).Should(haveCondition(workv1alpha2.ConditionScheduled, metav1.ConditionFalse,
			HaveField("Reason", workv1alpha2.ReasonSchedulerError), HaveField("Message", ContainSubstring("no enough resource"))))
		Expect(m2.Delete(ctx, quota)).To(Succeed())
		Eventually(replicas(web)).Should(Equal("-/2/-"))
	})

	It("gives no cluster more than it holds when many applications are evicted at once", func() {
		addCapacity(m1, 15)
		var apps []client.Object
		for i := range 15 {
			apps = append(apps, sizedDeployment(fmt.Sprint("app", i), 1))
		}
		policy := harness.PolicyFor(apps...).With(aggregated)
		propagate(policy)
		Eventually(replicasByCluster).Should(Equal(map[string]int32{m1.Name: 15}))
		addCapacity(m2, 10)
		addCapacity(m3, 10)

		// With no pods on the members, only reservations can tell that a cluster is full.
		editPolicy(policy, func(spec *policyv1alpha1.PropagationSpec) {
			spec.Suspension = &policyv1alpha1.Suspension{DispatchingOnClusters: &policyv1alpha1.SuspendedClusters{ClusterNames: []string{m2.Name, m3.Name}}}
		})
		editCluster(m1, func(c *clusterv1alpha1.Cluster) {
			c.Spec.Taints = []corev1.Taint{{Key: "e2e.flotilla.dev/drain", Effect: corev1.TaintEffectNoExecute}}
		})
		Eventually(replicasByCluster).ShouldNot(HaveKey(m1.Name))
		placed := now(replicasByCluster)
		Expect(placed).To(HaveEach(BeNumerically("<=", 10)))
		Expect(placed[m2.Name] + placed[m3.Name]).To(BeEquivalentTo(15))
	})

	It("puts all components of a workload on one cluster that has capacity for them", func() {
		addCapacity(m1, 4)
		addCapacity(m2, 3, 2)
		crd, first, second := ns.WidgetCRD(), ns.Widget("first"), ns.Widget("second")
		propagate(harness.PolicyFor(crd))
		create(&configv1alpha1.ResourceInterpreterCustomization{ObjectMeta: metav1.ObjectMeta{Name: string(ns)}, Spec: configv1alpha1.CustomizationSpec{
			Target: configv1alpha1.Target{APIVersion: first.GetAPIVersion(), Kind: first.GetKind()},
			Customizations: configv1alpha1.Customizations{ComponentResource: &configv1alpha1.Script{LuaScript: fmt.Sprintf(`function GetComponents(obj)
				return {
					{name = "leader", replicas = 1, replicaRequirements = {resourceRequest = {[%[1]q] = "3"}}},
					{name = "worker", replicas = 2, replicaRequirements = {resourceRequest = {[%[1]q] = "1"}}},
				}
			end`, extendedResource())}},
		}})
		Eventually(func() error { return hub.Create(ctx, first) }).Should(Succeed())
		create(harness.PolicyFor(first).On("none").Object())
		Eventually(bindingOf(first)).Should(HaveField("Spec.Components", HaveLen(2)))

		propagate(harness.PolicyFor(second).Spread(policyv1alpha1.SpreadByCluster, 1, 1).With(aggregated))
		Eventually(bindingOf(second)).Should(HaveField("Spec.Clusters", Equal([]workv1alpha2.TargetCluster{{Name: m2.Name}})))
		propagate(harness.PolicyFor(ns.Widget("third")).Spread(policyv1alpha1.SpreadByCluster, 1, 1).With(aggregated))
		Eventually(bindingOf(ns.Widget("third"))).Should(haveCondition(workv1alpha2.ConditionScheduled, metav1.ConditionFalse,
			HaveField("Message", ContainSubstring("no enough resource"))))
	})

	It("fills an overflow tier last and drains it first", func() {
		addCapacity(m1, 5)
		addCapacity(m2, 20)
		web, term := sizedDeployment("web", 8), termOn("own", m1)
		term.OverflowAffinities = []policyv1alpha1.OverflowAffinity{{AffinityName: "rented", ClusterAffinity: termOn("", m2).ClusterAffinity}}
		propagate(harness.PolicyFor(web).With(byAvailableReplicas).With(func(spec *policyv1alpha1.PropagationSpec) {
			spec.Placement.ClusterAffinities = []policyv1alpha1.ClusterAffinityTerm{term}
		}))
		Eventually(replicas(web)).Should(Equal("5/3/-"))
		scale(web, 4)
		Eventually(replicas(web)).Should(Equal("4/-/-"))
	})

	It("stays on a later term until it is told to reschedule", func() {
		web := ns.Deployment("web", 1)
		policy := harness.PolicyFor(web).With(func(spec *policyv1alpha1.PropagationSpec) {
			spec.Placement.ClusterAffinities = []policyv1alpha1.ClusterAffinityTerm{termOn("first", m4), termOn("second", m2)}
		})
		propagate(policy)
		Eventually(bindingOf(web)).Should(HaveField("Status.SchedulerObservingAffinityName", "second"))
		editPolicy(policy, func(spec *policyv1alpha1.PropagationSpec) { spec.Placement.ClusterAffinities[0] = termOn("first", m1) })
		Eventually(bindingOf(web)).Should(HaveField("Spec.Placement.ClusterAffinities", ContainElement(termOn("first", m1))))
		deleted := now(bindingOf(web))
		remove(deleted)
		Eventually(bindingOf(web)).Should(And(HaveField("UID", Not(Equal(deleted.UID))), HaveField("Status.SchedulerObservingAffinityName", "second")))
		Expect(now(replicas(web))).To(Equal("-/1/-"))

		trigger := time.Now().Truncate(time.Second)
		edit(hub, deleted, func(b *workv1alpha2.ResourceBinding) { b.Spec.RescheduleTriggeredAt = &metav1.Time{Time: trigger} })
		Eventually(replicas(web)).Should(Equal("1/-/-"))
		Eventually(bindingOf(web)).Should(And(
			HaveField("Status.SchedulerObservingAffinityName", "first"), HaveField("Status.LastScheduledTime.Time", BeTemporally(">", trigger))))
	})

	It("keeps an anti-affinity group apart, and gives a cluster that it frees to the one that waits", func() {
		var group []client.Object
		for i := range 4 {
			shard := ns.Deployment(fmt.Sprint("shard", i), 1)
			shard.Labels = map[string]string{"db": "orders"}
			group = append(group, shard)
		}
		create(group...)
		create(harness.PolicyFor(group...).Spread(policyv1alpha1.SpreadByCluster, 1, 1).With(func(spec *policyv1alpha1.PropagationSpec) {
			spec.Placement.WorkloadAffinity = &policyv1alpha1.WorkloadAffinity{AntiAffinity: &policyv1alpha1.WorkloadGroup{GroupByLabelKey: "db"}}
		}).Object())
		apart := map[string]int32{m1.Name: 1, m2.Name: 1, m3.Name: 1}
		all := func() ([]workv1alpha2.ResourceBinding, error) { return bindingsIn(string(ns)) }
		Eventually(all).Should(ConsistOf(beScheduled(), beScheduled(), beScheduled(), fitNowhere()))
		Expect(now(replicasByCluster)).To(Equal(apart))
		for _, shard := range group {
			if len(now(bindingOf(shard)).Spec.Clusters) > 0 {
				remove(shard)
				break
			}
		}
		Eventually(all).Should(ConsistOf(beScheduled(), beScheduled(), beScheduled()))
		Expect(now(replicasByCluster)).To(Equal(apart))
	})

	It("keeps an affinity group together when all of it is placed at once", func() {
		var group []client.Object
		for i := range 6 {
			part := ns.Deployment(fmt.Sprint("part", i), 1)
			part.Labels = map[string]string{"suite": "shop"}
			group = append(group, part)
		}
		create(group...)
		create(harness.PolicyFor(group...).Divided().With(func(spec *policyv1alpha1.PropagationSpec) {
			spec.Placement.WorkloadAffinity = &policyv1alpha1.WorkloadAffinity{Affinity: &policyv1alpha1.WorkloadGroup{GroupByLabelKey: "suite"}}
		}).Object())
		Eventually(replicasByCluster).Should(ConsistOf(int32(6)))
		Expect(now(bindingOf(group[0])).Spec.WorkloadAffinityGroups).To(HaveField("AffinityGroup", "suite=shop"))
	})

	It("waits for a priority class, and gives freed capacity to the highest priority", func() {
		addCapacity(m1, 2)
		holder, urgent := sizedDeployment("holder", 2), sizedDeployment("urgent", 2)
		propagate(harness.PolicyFor(holder).On(m1.Name))
		Eventually(on(hub, holder)).Should(haveReadyReplicas(2))
		ordinary := []client.Object{sizedDeployment("a", 2), sizedDeployment("b", 2), sizedDeployment("z", 2)}
		propagate(harness.PolicyFor(ordinary...).With(byAvailableReplicas))
		propagate(harness.PolicyFor(urgent).With(byAvailableReplicas).With(func(spec *policyv1alpha1.PropagationSpec) {
			spec.SchedulePriority = &policyv1alpha1.SchedulePriority{PriorityClassSource: "KubePriorityClass", PriorityClassName: string(ns)}
		}))
		Eventually(eventsIn(ns, "reason=ApplyPolicyFailed")).Should(ContainSubstring("PriorityClass"))
		Expect(now(bindingsOf(urgent))).To(BeEmpty())
		create(&schedulingv1.PriorityClass{ObjectMeta: metav1.ObjectMeta{Name: string(ns)}, Value: 1000})
		Eventually(bindingOf(urgent)).Should(And(waitForCapacity(), HaveField("Spec.SchedulePriority.Priority", int32(1000))))

		remove(holder)
		Eventually(on(hub, urgent)).Should(haveReadyReplicas(2))
		for _, other := range ordinary {
			Eventually(bindingOf(other)).Should(waitForCapacity())
		}
	})
})
