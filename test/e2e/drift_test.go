package e2e

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	workv1alpha2 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha2"
	"github.com/flotilla-federation/flotilla/test/harness"
)

var _ = Describe("An edit on a member that clashes with the template", func() {
	It("is undone, and the member's other fields stay", func() {
		service, web := ns.Service("web"), ns.Deployment("web", 1)
		port := intstr.FromInt32(80)
		web.Spec.Template.Spec.Containers[0].LivenessProbe = &corev1.Probe{ProbeHandler: corev1.ProbeHandler{HTTPGet: &corev1.HTTPGetAction{Port: port}}}
		propagate(harness.PolicyFor(service, web).On(m1.Name, m3.Name))
		Eventually(bindingOf(service)).Should(beFullyApplied())
		Eventually(bindingOf(web)).Should(beFullyApplied())

		for _, member := range []*harness.Server{m1, m3} {
			address := now(on(member, service)).Spec.ClusterIP
			edit(member, service, func(s *corev1.Service) { s.Spec.Ports[0].Port, s.Spec.ExternalIPs = 81, []string{"192.0.2.1"} })
			Eventually(on(member, service)).Should(HaveField("Spec", And(
				HaveField("Ports", ConsistOf(HaveField("Port", BeEquivalentTo(80)))), HaveField("ExternalIPs", HaveLen(1)), HaveField("ClusterIP", address))))

			edit(member, web, func(d *appsv1.Deployment) {
				app := &d.Spec.Template.Spec.Containers[0]
				app.LivenessProbe.ProbeHandler, app.WorkingDir = corev1.ProbeHandler{TCPSocket: &corev1.TCPSocketAction{Port: port}}, "/local"
			})
			Eventually(on(member, web)).Should(HaveField("Spec.Template.Spec.Containers", ConsistOf(And(
				HaveField("LivenessProbe.TCPSocket", BeNil()), HaveField("LivenessProbe.HTTPGet", Not(BeNil())), HaveField("WorkingDir", "/local")))))
		}
	})

	It("is undone if the clash is with what the member then defaulted", func() {
		web := ns.Deployment("web", 1)
		web.Spec.Strategy.Type = appsv1.RecreateDeploymentStrategyType
		propagate(harness.PolicyFor(web).On(m1.Name))
		Eventually(bindingOf(web)).Should(beFullyApplied())
		rolling := `{"apiVersion":"apps/v1","kind":"Deployment","spec":{"strategy":{"type":"RollingUpdate"}}}`
		Expect(m1.Patch(ctx, web.DeepCopy(), client.RawPatch("application/apply-patch+yaml", []byte(rolling)), client.FieldOwner("local"), client.ForceOwnership)).To(Succeed())
		Eventually(on(m1, web)).Should(HaveField("Spec.Strategy", web.Spec.Strategy))
	})

	It("is not blamed for a template that the member rejects in any case", func() {
		config := ns.ConfigMap("config", "1")
		propagate(harness.PolicyFor(config).On(m1.Name))
		Eventually(bindingOf(config)).Should(beFullyApplied())
		edit(m1, config, func(c *corev1.ConfigMap) { c.Data["local"], c.Immutable = "yes", new(true) })
		before := now(on(m1, config))

		edit(hub, config, func(c *corev1.ConfigMap) { c.Data["value"] = "2" })
		Eventually(bindingOf(config)).Should(And(
			haveCondition(workv1alpha2.ConditionFullyApplied, metav1.ConditionFalse), haveReport(m1, HaveField("AppliedMessage", ContainSubstring("immutable")))))
		Expect(now(on(m1, config)).ResourceVersion).To(Equal(before.ResourceVersion))
	})
})
