package e2e

import (
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"

	flotillav1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/flotilla/v1alpha1"
	policyv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/policy/v1alpha1"
	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
	workv1alpha2 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha2"
	"github.com/flotilla-federation/flotilla/test/harness"
)

var _ = Describe("Members' HPAs", func() {
	const retain = workv1alpha1.RetainReplicasLabel
	scaleOn := func(member *harness.Server, web *appsv1.Deployment, count int32) {
		GinkgoHelper()
		edit(member, web, func(d *appsv1.Deployment) { d.Spec.Replicas = &count })
	}
	// totals observes the template's count and the binding's shares, as in "4 [2 2]".
	totals := func(web *appsv1.Deployment) func() string {
		return func() string {
			var shares []int32
			for _, target := range now(bindingOf(web)).Spec.Clusters {
				shares = append(shares, target.Replicas)
			}
			return fmt.Sprint(*now(on(hub, web)).Spec.Replicas, shares)
		}
	}

	It("decide the count of a divided Deployment, until they go", func() {
		web := ns.Deployment("web", 4)
		hpa := &autoscalingv2.HorizontalPodAutoscaler{ObjectMeta: ns.Meta("web"), Spec: autoscalingv2.HorizontalPodAutoscalerSpec{
			ScaleTargetRef: autoscalingv2.CrossVersionObjectReference{APIVersion: "apps/v1", Kind: "Deployment", Name: "web"}, MaxReplicas: 10,
		}}
		policy := harness.PolicyFor(web, hpa).On(m1.Name, m2.Name).Weights(5, 1)
		propagate(policy)
		Eventually(label(web, retain)).Should(Equal("true/true/-"))
		Expect(now(replicas(web))).To(Equal("3/1/-"))
		Expect(now(on(m1, web)).Annotations).NotTo(HaveKey(flotillav1alpha1.AutoscaledAnnotation))
		before := now(uids(web))

		scaleOn(m2, web, 4)
		Eventually(totals(web)).Should(Equal("7 [3 4]"))

		By("also while a cluster waits at an earlier revision")
		editPolicy(policy, withCanary(0, true))
		Eventually(bindingOf(web)).Should(beInPhase(workv1alpha2.RolloutComplete))
		setImage(web, "app:v2")
		Eventually(bindingOf(web)).Should(beInPhase(workv1alpha2.RolloutAwaitingApproval))
		scaleOn(m2, web, 5)
		Eventually(totals(web)).Should(Equal("8 [3 5]"))
		editPolicy(policy, func(spec *policyv1alpha1.PropagationSpec) { spec.Rollout = nil })
		setImage(web, "app:v3")
		Eventually(images(web)).Should(Equal("app:v3/app:v3/-"))

		By("keeping a cluster that the weights would drop")
		scaleOn(m1, web, 1)
		scaleOn(m2, web, 1)
		Eventually(totals(web)).Should(Equal("2 [1 1]"))
		kubectl.Run("rollout", "status", "deployment/web", here())
		Consistently(on(hub, web)).Should(HaveField("Generation", now(on(hub, web)).Generation))
		Expect(now(uids(web))).To(Equal(before))

		By("following the hub down to one cluster, and growing into the other again")
		scale(web, 1)
		Eventually(replicas(web)).Should(Equal("1/-/-"))
		Eventually(totals(web)).Should(Equal("1 [1]"))
		scaleOn(m1, web, 6)
		Eventually(totals(web)).Should(Equal("7 [6 1]"))
		scaleOn(m1, web, 1)

		By("handing the count back as it is")
		scaleOn(m2, web, 2)
		Eventually(totals(web)).Should(Equal("3 [1 2]"))
		remove(hpa)
		Eventually(label(web, retain)).Should(Equal("//-"))
		Expect(now(on(hub, web)).Annotations).NotTo(HaveKey(flotillav1alpha1.AutoscaledAnnotation))
		Expect(now(replicas(web))).To(Equal("1/2/-"))
		scale(web, 5)
		Eventually(replicas(web)).Should(Equal("3/2/-"))
	})

	It("leave the count of a duplicated Deployment alone, and a label that the user wrote", func() {
		web, api := ns.Deployment("web", 1), ns.Deployment("api", 1)
		api.Labels = map[string]string{retain: "true"}
		hpaOf := func(name string) *autoscalingv1.HorizontalPodAutoscaler {
			return &autoscalingv1.HorizontalPodAutoscaler{ObjectMeta: ns.Meta(name), Spec: autoscalingv1.HorizontalPodAutoscalerSpec{
				ScaleTargetRef: autoscalingv1.CrossVersionObjectReference{APIVersion: "apps/v1", Kind: "Deployment", Name: name},
				MinReplicas:    new(int32(2)), MaxReplicas: 10,
			}}
		}
		propagate(harness.PolicyFor(web, api, hpaOf("web"), hpaOf("api")).On(m1.Name, m2.Name))
		Eventually(label(web, retain)).Should(Equal("true/true/-"))
		Eventually(on(hub, web)).Should(haveReadyReplicas(4))
		Consistently(totals(web)).Should(Equal("1 [1 1]"))

		remove(hpaOf("api"), hpaOf("web"))
		Eventually(replicas(web)).Should(Equal("1/1/-"))
		Expect(now(on(hub, api)).Labels).To(HaveKeyWithValue(retain, "true"))
	})
})
