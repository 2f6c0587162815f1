package queueing

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	kueue "github.com/flotilla-federation/flotilla/pkg/apis/external/kueue/v1beta2"
	"github.com/flotilla-federation/flotilla/test/harness"
)

var _ = Describe("The queue's API on a hub that restarts", func() {
	start := func(flags ...string) {
		hub, ns = harness.StartHub(ctx, programs, flags...), "restart"
		create(ns.Object())
	}

	It("converts with and without the queue, and lets go of what was stored unchecked", func() {
		start()
		w := apiObject(olderAPI, "Workload", "spec: {"+onePodSet+", priority: 1, priorityClassName: high}")
		create(w)
		Expect(apiPatch(hub, w, "status: {accumulatedPastExexcutionTimeSeconds: 7}")).To(Succeed())
		crd := &apiextensionsv1.CustomResourceDefinition{}
		Expect(hub.Get(ctx, client.ObjectKey{Name: "workloads.kueue.x-k8s.io"}, crd)).To(Succeed())
		restart := func(flags ...string) {
			hub.Crash(ctx, flags...)
			Expect(apiRead(olderAPI, w)).To(And(haveAt("spec.priorityClassName", "high"), haveAt("status.accumulatedPastExexcutionTimeSeconds", "7")))
			Expect(apiRead(storedAPI, w)).To(And(haveAt("spec.priorityClassRef.name", "high"), haveAt("status.accumulatedPastExecutionTimeSeconds", "7")))
			Eventually(watchOlderWorkloads()).Should(Receive(HaveField("Object.Spec.PriorityClassName", "high")))
			Expect(hub.Log()).NotTo(ContainSubstring("conversion webhook for"))
			Expect(latest(crd)()).To(HaveField("Generation", crd.Generation))
		}

		restart("--disable=queueing")
		flavor := apiObject(olderAPI, "ResourceFlavor", `metadata: {finalizers: [example.com/held]}, spec: {nodeLabels: {a: "@"}}`)
		create(flavor)

		restart()
		Expect(apiPatch(hub, flavor, `spec: {tolerations: [{key: a}]}`)).To(Succeed())
		Expect(apiPatch(hub, flavor, `spec: {nodeLabels: {b: "@@"}}`)).To(beForbiddenAt(`"@@"`))
		Expect(hub.Delete(ctx, flavor)).To(Succeed())
		Expect(apiPatch(hub, flavor, `metadata: {finalizers: null}`)).To(Succeed())
		hub.AwaitGone(flavor)
	})

	It("is left out by --disable, and then by someone else's Kueue CRD", func() {
		leavesAlone := func(name string) {
			job := ns.Job(name, 1, 1)
			job.Labels = map[string]string{kueue.QueueLabel: "q"}
			create(job)
			Expect(job).To(And(HaveField("Spec.Suspend", HaveValue(BeFalse())), HaveField("Annotations", BeEmpty())))
			Consistently(latest(job)).Should(HaveField("ResourceVersion", job.ResourceVersion))
			pod := ns.Pod(name)
			pod.Labels = job.Labels
			create(pod)
			Expect(pod.Spec.SchedulingGates).NotTo(ContainElement(corev1.PodSchedulingGate{Name: kueue.SchedulingGate}))
		}
		start("--disable=queueing,training")
		for _, group := range []string{"kueue.x-k8s.io", "autoscaling.x-k8s.io", "kubeflow.org"} {
			Expect(servesGroup(group)).To(BeFalse(), group)
		}
		leavesAlone("first")

		theirs := ns.WidgetCRD()
		theirs.Name, theirs.Spec.Group, theirs.Spec.Versions[0].Name = "workloads.kueue.x-k8s.io", "kueue.x-k8s.io", "v1beta2"
		theirs.Spec.Names = apiextensionsv1.CustomResourceDefinitionNames{Kind: "Workload", Plural: "workloads"}
		create(theirs)
		hub.Crash(ctx)

		var crds apiextensionsv1.CustomResourceDefinitionList
		Expect(hub.List(ctx, &crds)).To(Succeed())
		var queueing []apiextensionsv1.CustomResourceDefinition
		Expect(crds.Items).To(ContainElement(HaveField("Spec.Group", BeElementOf("kueue.x-k8s.io", "autoscaling.x-k8s.io")), &queueing))
		Expect(queueing).To(ConsistOf(And(HaveField("Spec", theirs.Spec), HaveField("Labels", BeEmpty()))))
		Expect(servesGroup("kubeflow.org")).To(BeTrue())
		leavesAlone("second")
		By("not holding their Workloads to the queue's rules")
		Eventually(hub.Create).WithArguments(ctx, apiObject(storedAPI, "Workload", "spec: {}")).Should(Succeed())
	})
})
