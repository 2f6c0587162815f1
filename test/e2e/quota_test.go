package e2e

import (
	"strconv"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/types"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
	policyv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/policy/v1alpha1"
	workv1alpha2 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha2"
	"github.com/flotilla-federation/flotilla/test/harness"
)

type federatedQuota = policyv1alpha1.FederatedResourceQuota

const quotaDenial = `admission webhook "resourcebinding.karmada.io" denied the request`

// createQuota creates a quota that the hub enforces.
func createQuota(cpu string) *federatedQuota {
	GinkgoHelper()
	budget := &federatedQuota{ObjectMeta: ns.Meta("budget"), Spec: policyv1alpha1.QuotaSpec{Overall: harness.CPU(cpu)}}
	create(budget)
	setQuota(budget, cpu)
	return budget
}

func setQuota(budget *federatedQuota, cpu string) {
	GinkgoHelper()
	edit(hub, budget, func(q *federatedQuota) { q.Spec.Overall = harness.CPU(cpu) })
	Eventually(across(budget, func(q *federatedQuota) any { return q.Status.Overall.Cpu() }, hub)).Should(Equal(cpu))
}

func quotaUsed(budget *federatedQuota) func() (string, error) {
	return across(budget, func(q *federatedQuota) any { return q.Status.OverallUsed.Cpu() }, hub)
}

// meteredDeployment requests 100m for each replica.
func meteredDeployment(name string, count int32) *appsv1.Deployment {
	web := ns.Deployment(name, count)
	web.Spec.Template.Spec.Containers[0].Resources.Requests = harness.CPU("100m")
	return web
}

func exceedQuotaBy(cpu string) types.GomegaMatcher {
	return haveCondition(workv1alpha2.ConditionScheduled, metav1.ConditionFalse, HaveField("Reason", workv1alpha2.ReasonQuotaExceeded),
		HaveField("Message", And(ContainSubstring(quotaDenial), ContainSubstring("cpu is short by %s ", cpu))))
}

var _ = Describe("A quota that the hub enforces", func() {
	It("keeps the old shares until it allows more, and always lets usage fall", func() {
		budget, web := createQuota("500m"), meteredDeployment("web", 4)
		propagate(harness.PolicyFor(web).Weights(1, 1))
		Eventually(quotaUsed(budget)).Should(Equal("400m"))

		scale(web, 8)
		Eventually(bindingOf(web)).Should(exceedQuotaBy("300m"))
		setImage(web, "app:v2")
		Eventually(images(web)).Should(Equal("app:v2/app:v2/-"))
		Expect(now(replicas(web))).To(Equal("2/2/-"))

		setQuota(budget, "800m")
		Eventually(replicas(web)).Should(Equal("4/4/-"))
		Eventually(bindingOf(web)).Should(beScheduled())

		setQuota(budget, "100m")
		scale(web, 6)
		Eventually(replicas(web)).Should(Equal("3/3/-"))
		Eventually(quotaUsed(budget)).Should(Equal("600m"))
	})

	It("lets no larger request or duplicated count reach members, also after a restart", func() {
		budget, web, api := createQuota("400m"), meteredDeployment("web", 1), meteredDeployment("api", 2)
		policy := harness.PolicyFor(api).Weights(1, 1)
		propagate(harness.PolicyFor(web).On(m1.Name, m2.Name))
		propagate(policy)
		Eventually(quotaUsed(budget)).Should(Equal("400m"))
		Eventually(replicas(web)).Should(Equal("1/1/-"))
		Eventually(replicas(api)).Should(Equal("1/1/-"))

		scale(web, 2)
		Eventually(bindingOf(web)).Should(And(exceedQuotaBy("200m"), haveCondition(workv1alpha2.ConditionHeld, metav1.ConditionTrue)))
		Eventually(eventsIn(ns, "reason=ApplyPolicyFailed")).Should(ContainSubstring("200m"))
		editPolicy(policy, func(spec *policyv1alpha1.PropagationSpec) { spec.Placement.ReplicaScheduling = nil })
		Eventually(bindingOf(api)).Should(exceedQuotaBy("400m"))
		edit(hub, web, func(d *appsv1.Deployment) {
			d.Spec.Template.Spec.Containers[0].Resources.Requests = harness.CPU("200m")
		})
		Eventually(bindingOf(web)).Should(exceedQuotaBy("600m"))

		sandbox.CrashHub(ctx)
		requests := across(web, func(d *appsv1.Deployment) any { return d.Spec.Template.Spec.Containers[0].Resources.Requests.Cpu() })
		Consistently(func() []string {
			return []string{now(replicas(web)), now(requests), now(replicas(api)), now(quotaUsed(budget))}
		}).Should(Equal([]string{"1/1/-", "100m/100m/-", "1/1/-", "400m"}))

		remove(budget)
		Eventually(requests).Should(Equal("200m/200m/-"))
		Eventually(replicas(api)).Should(Equal("2/2/2"))
	})

	It("lets a workload that waits to grow fail over at the size that it has", func() {
		budget, web := createQuota("400m"), meteredDeployment("web", 4)
		propagate(harness.PolicyFor(web).Weights(1, 1))
		Eventually(replicas(web)).Should(Equal("2/2/-"))
		Eventually(quotaUsed(budget)).Should(Equal("400m"))
		scale(web, 8)
		Eventually(bindingOf(web)).Should(exceedQuotaBy("400m"))

		editCluster(m1, func(c *clusterv1alpha1.Cluster) {
			c.Spec.Taints = []corev1.Taint{{Key: "e2e.flotilla.dev/drain", Effect: corev1.TaintEffectNoExecute}}
		})
		Eventually(replicas(web, m2)).Should(Equal("4"))
		Expect(now(bindingOf(web))).To(And(exceedQuotaBy("400m"), HaveField("Spec.Clusters", HaveLen(1))))
		Expect(now(quotaUsed(budget))).To(Equal("400m"))
	})

	It("admits as many of a burst as fit, and another when one goes", func() {
		budget := createQuota("300m")
		for i := range 10 {
			create(meteredDeployment("web"+strconv.Itoa(i), 1))
		}
		create(harness.PolicyFor(ns.Deployment("", 0)).WholeKind().On(m1.Name).Object())
		expectWaiting := func(count int) (placed []workv1alpha2.ResourceBinding) {
			Eventually(func(g Gomega) {
				var waiting []workv1alpha2.ResourceBinding
				all, err := bindingsIn(string(ns))
				g.Expect(all, err).To(And(ContainElement(beScheduled(), &placed), ContainElement(exceedQuotaBy("100m"), &waiting)))
				g.Expect(placed).To(HaveLen(3))
				g.Expect(waiting).To(And(HaveLen(count), HaveEach(HaveField("Spec.Clusters", BeEmpty()))))
			}).Should(Succeed())
			return placed
		}
		remove(ns.Deployment(expectWaiting(7)[0].Spec.Resource.Name, 0))
		expectWaiting(6)
		Eventually(quotaUsed(budget)).Should(Equal("300m"))
	})

	It("gives a finished Job's share to the next", func() {
		budget, first, second := createQuota("100m"), ns.Job("first", 1, 1), ns.Job("second", 1, 1)
		first.Spec.Template.Spec.Containers[0].Resources.Requests = harness.CPU("100m")
		second.Spec.Template.Spec.Containers[0].Resources.Requests = harness.CPU("100m")
		propagate(harness.PolicyFor(first, second).On(m1.Name))
		Eventually(on(hub, first)).Should(HaveField("Status.Succeeded", BeEquivalentTo(1)))
		Eventually(on(hub, second)).Should(HaveField("Status.Succeeded", BeEquivalentTo(1)))
		Eventually(quotaUsed(budget)).Should(Equal("0"))
	})

	It("binds another scheduler, and the templates that it places", func() {
		budget, web := createQuota("300m"), meteredDeployment("web", 2)
		propagate(harness.PolicyFor(web).With(func(spec *policyv1alpha1.PropagationSpec) { spec.SchedulerName = "mine" }))
		Eventually(bindingsOf(web)).Should(HaveLen(1))
		place := func(clusters string, options ...client.PatchOption) error {
			patch := client.RawPatch("application/merge-patch+json", []byte(`{"spec": {"clusters": [`+clusters+`]}}`))
			return hub.Patch(ctx, now(bindingOf(web)), patch, options...)
		}
		const one, two = `{"name": "member1", "replicas": 2}`, `{"name": "member1", "replicas": 2}, {"name": "member2", "replicas": 2}`
		rejected := And(Satisfy(apierrors.IsForbidden), MatchError(ContainSubstring(quotaDenial)))
		Expect(place(two)).To(rejected)
		Expect(place(two, client.DryRunAll)).To(rejected)
		Expect(place(one)).To(Succeed())
		Eventually(replicas(web)).Should(Equal("2/-/-"))
		Eventually(quotaUsed(budget)).Should(Equal("200m"))

		scale(web, 4)
		Eventually(bindingOf(web)).Should(beHeldFor("cpu is short by 100m"))
		Expect(now(replicas(web))).To(Equal("2/-/-"))
		setQuota(budget, "400m")
		Eventually(replicas(web)).Should(Equal("4/-/-"))
	})
})
