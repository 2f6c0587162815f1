package gitops

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	flotillav1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/flotilla/v1alpha1"
	policyv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/policy/v1alpha1"
	"github.com/flotilla-federation/flotilla/test/harness"
)

func leastAdvanced(policy client.Object) client.Object {
	policy.SetAnnotations(map[string]string{flotillav1alpha1.StatusCountsAnnotation: flotillav1alpha1.LeastAdvanced})
	return policy
}

// badImageOn returns an override under which no new pod of the namespace gets ready on one cluster.
func badImageOn(cluster string) *policyv1alpha1.OverridePolicy {
	return ns.ImageOverride("mirror", policyv1alpha1.ImageRepository, "fake/app", cluster)
}

func ready(set *appsv1.StatefulSet) func() (string, error) {
	return across(set, func(s *appsv1.StatefulSet) any { return min(s.Status.UpdatedReplicas, s.Status.ReadyReplicas) })
}

var _ = Describe("Flux's health check", func() {
	It("passes once every member runs its share of divided workloads", func() {
		web, db, agent := ns.Deployment("web", 6), ns.StatefulSet("db", 3), ns.DaemonSet("agent")
		budget := &policyv1.PodDisruptionBudget{ObjectMeta: ns.Meta("web"), Spec: policyv1.PodDisruptionBudgetSpec{
			Selector: harness.Selector("web"), MaxUnavailable: new(intstr.FromInt32(1)),
		}}
		templates := []client.Object{web, db, agent, budget, ns.Service("web"), ns.Pod("probe"), ns.LongJob("batch", 3, 3)}
		all := append(templates, harness.PolicyFor(templates...).Divided().Object())
		deliver := func() {
			GinkgoHelper()
			Expect(flux.apply(flux.of(all...))).NotTo(BeEmpty())
			Expect(flux.health(flux.of(all...), patiently)).To(Succeed())
		}

		deliver()
		Expect(running(web)()).To(Equal("2 app:v1/2 app:v1/2 app:v1"))
		Expect(ready(db)()).To(Equal("1/1/1"))
		Expect(across(agent, func(d *appsv1.DaemonSet) any { return d.Status.NumberAvailable })()).To(Equal("3/3/3"))

		By("a new version")
		web.Spec.Replicas, web.Spec.Template.Spec.Containers[0].Image = new(int32(3)), "app:v2"
		db.Spec.Template.Spec.Containers[0].Image = "app:v2"
		deliver()
		Expect(running(web)()).To(Equal("1 app:v2/1 app:v2/1 app:v2"))
		Expect(across(db, func(s *appsv1.StatefulSet) any {
			return s.Spec.Template.Spec.Containers[0].Image == "app:v2" && s.Status.CurrentRevision == s.Status.UpdateRevision
		})()).To(Equal("true/true/true"))

		By("no replicas")
		web.Spec.Replicas = new(int32(0))
		deliver()
		Expect(running(web)()).To(Equal("0 app:v2/0 app:v2/0 app:v2"))
	})

	It("passes for duplicated workloads only with the counts of the least advanced member", func() {
		web, db := ns.Deployment("web", 2), ns.StatefulSet("db", 2)
		policy := harness.PolicyFor(web, db).Duplicated().Object()
		flux.apply(flux.of(policy, web, db))
		Eventually(on(hub, web)).Should(HaveField("Status.AvailableReplicas", BeEquivalentTo(6)))
		flux.expectInProgress(web)

		all := flux.of(leastAdvanced(policy), web, db)
		flux.apply(all)
		Expect(flux.health(all, patiently)).To(Succeed())
		Expect(running(web)()).To(Equal("2 app:v1/2 app:v1/2 app:v1"))
		Expect(ready(db)()).To(Equal("2/2/2"))
	})

	It("does not pass while one member has a bad image, and passes once that is put right", func() {
		divided, duplicated := ns.Deployment("divided", 3), ns.Deployment("duplicated", 1)
		mirror := badImageOn("member3")
		// Flux sends the override after the Deployments.
		wait := func(spec *policyv1alpha1.PropagationSpec) { spec.DependentOverrides = []string{mirror.Name} }
		all := []client.Object{
			mirror, divided, harness.PolicyFor(divided).Divided().With(wait).Object(),
			duplicated, leastAdvanced(harness.PolicyFor(duplicated).With(wait).Object()),
		}
		flux.apply(flux.of(all...))
		for _, deployment := range []*appsv1.Deployment{divided, duplicated} {
			Eventually(running(deployment)).Should(Equal("1 app:v1/1 app:v1/rolling"))
			flux.expectInProgress(deployment)
		}

		mirror.Spec.OverrideRules[0].Overriders.ImageOverrider[0].Value = "mirrored"
		flux.apply(flux.of(all...))
		Expect(flux.health(flux.of(all...), patiently)).To(Succeed())
		Expect(running(divided)()).To(Equal("1 app:v1/1 app:v1/1 mirrored:v1"))
		Expect(running(duplicated)()).To(Equal("1 app:v1/1 app:v1/1 mirrored:v1"))
	})

	It("fails when a member's Deployment passes its progress deadline", func() {
		web := ns.Deployment("web", 3)
		web.Spec.ProgressDeadlineSeconds, web.Spec.Template.Spec.Containers[0].Image = new(int32(1)), "fake/app:v1"
		all := flux.of(web, harness.PolicyFor(web).Divided().Object())
		flux.apply(all)
		Expect(flux.health(all, patiently)).To(MatchError(And(HavePrefix("failed early"), ContainSubstring("web status: 'Failed'"))))
	})
})
