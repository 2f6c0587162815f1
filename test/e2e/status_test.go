package e2e

import (
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	"github.com/onsi/gomega/gexec"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
	"github.com/flotilla-federation/flotilla/test/harness"
)

var _ = Describe("The status of a template", func() {
	It("holds a rollout back until the last member has finished", func() {
		web := ns.Deployment("web", 6)
		propagate(harness.PolicyFor(web).Divided())
		Eventually(on(hub, web)).Should(haveReadyReplicas(6))
		for i := range int32(5) {
			edit(m1, web, func(d *appsv1.Deployment) { d.Spec.MinReadySeconds = i % 2 })
		}
		kubectl.Run("rollout", "status", "deployment/web", here())

		resume := pause(m3)
		setImage(web, "app:v2")
		Expect(now(on(m1, web)).Generation).To(BeNumerically(">", now(on(hub, web)).Generation))
		rollout := kubectl.Start("rollout", "status", "deployment/web", here())
		available := kubectl.Start("wait", "deployment/web", here(), "--for=condition=Available", "--timeout=5m")
		Eventually(images(web, m1, m2)).Should(Equal("app:v2/app:v2"))
		for _, member := range []*harness.Server{m1, m2} {
			kubectl.Using(member.Kubeconfig).Run("rollout", "status", "deployment/web", here())
		}
		Eventually(rollout).Should(gbytes.Say("Waiting"))
		Consistently(rollout).ShouldNot(gexec.Exit())
		Expect(available).NotTo(gexec.Exit())

		resume()
		Eventually(rollout).Should(gexec.Exit(0))
		Expect(now(on(m3, web))).To(HaveField("Status.UpdatedReplicas", BeEquivalentTo(2)))
		Expect(now(images(web, m3))).To(Equal("app:v2"))
		Eventually(available).Should(gexec.Exit(0))
	})

	It("shows a Deployment whose pods never get ready", func() {
		web := ns.Deployment("web", 3)
		web.Spec.Template.Spec.Containers[0].Image = "fake/app"
		propagate(harness.PolicyFor(web).Divided())
		Eventually(on(hub, web)).Should(And(HaveField("Status.Replicas", BeEquivalentTo(3)), haveReadyReplicas(0),
			haveCondition(string(appsv1.DeploymentAvailable), metav1.ConditionFalse)))
		Eventually(bindingOf(web)).Should(And(beFullyApplied(), haveReport(m1, HaveField("Health", workv1alpha1.Unhealthy))))

		setImage(web, "app:v1")
		Eventually(bindingOf(web)).Should(HaveField("Status.AggregatedStatus", HaveEach(HaveField("Health", workv1alpha1.Healthy))))
	})

	It("sums a StatefulSet, and follows its generation", func() {
		db := ns.StatefulSet("db", 3)
		propagate(harness.PolicyFor(db).Divided())
		Eventually(on(hub, db)).Should(haveReadyReplicas(3))

		edit(hub, db, func(s *appsv1.StatefulSet) { s.Spec.Template.Spec.Containers[0].Image = "app:v2" })
		kubectl.Run("rollout", "status", "statefulset/db", here())
		Expect(now(on(hub, db))).To(And(haveReadyReplicas(3),
			HaveField("Status.UpdatedReplicas", BeEquivalentTo(3)), HaveField("Status.ObservedGeneration", BeEquivalentTo(2))))
	})

	It("sums a DaemonSet over every node", func() {
		var nodes int32
		for _, member := range sandbox.Members {
			nodes += now(on(hub, clusterOf(member))).Status.NodeSummary.ReadyNum
		}
		agent := ns.DaemonSet("agent")
		propagate(harness.PolicyFor(agent).Divided())
		Eventually(on(hub, agent)).Should(And(HaveField("Status.DesiredNumberScheduled", nodes), HaveField("Status.NumberReady", nodes)))
		kubectl.Run("rollout", "status", "daemonset/agent", here())
	})

	It("shows a Pod's phase and containers", func() {
		pod := ns.Pod("solo")
		propagate(harness.PolicyFor(pod).On(m1.Name, m2.Name))
		ready := HaveField("Ready", true)
		Eventually(on(hub, pod)).Should(And(HaveField("Status.Phase", corev1.PodRunning), HaveField("Status.ContainerStatuses", ConsistOf(ready, ready))))

		setLabel(hub, pod, "team", "shop")
		Eventually(label(pod, "team")).Should(Equal("shop/shop/-"))
	})

	It("shows the latest run of a CronJob", func() {
		nightly := &batchv1.CronJob{ObjectMeta: ns.Meta("nightly"), Spec: batchv1.CronJobSpec{
			Schedule: "@daily", Suspend: new(true), JobTemplate: batchv1.JobTemplateSpec{Spec: ns.Job("nightly", 1, 1).Spec},
		}}
		propagate(harness.PolicyFor(nightly))
		Eventually(copies(nightly)).Should(Equal("x/x/x"))

		latest := time.Now().Truncate(time.Second)
		for member, ran := range map[*harness.Server]time.Time{m1: latest.Add(-time.Hour), m2: latest} {
			before := now(on(member, nightly))
			after := before.DeepCopy()
			after.Status.LastScheduleTime = &metav1.Time{Time: ran}
			Expect(member.Status().Patch(ctx, after, client.MergeFrom(before))).To(Succeed())
		}
		Eventually(func() (*metav1.Time, error) {
			found, err := on(hub, nightly)()
			return found.Status.LastScheduleTime, err
		}).Should(HaveValue(HaveField("Time", BeTemporally("==", latest))))
	})

	It("sums a PodDisruptionBudget", func() {
		budget := &policyv1.PodDisruptionBudget{ObjectMeta: ns.Meta("web"), Spec: policyv1.PodDisruptionBudgetSpec{
			Selector: harness.Selector("web"), MinAvailable: new(intstr.FromInt32(1)),
		}}
		propagate(harness.PolicyFor(ns.Deployment("web", 3), budget).On(m1.Name, m2.Name))
		Eventually(on(hub, budget)).Should(HaveField("Status", And(
			HaveField("ExpectedPods", int32(6)), HaveField("CurrentHealthy", int32(6)),
			HaveField("DesiredHealthy", int32(2)), HaveField("DisruptionsAllowed", int32(4)))))
	})
})
