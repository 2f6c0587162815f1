package e2e

import (
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	policyv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/policy/v1alpha1"
	"github.com/flotilla-federation/flotilla/test/harness"
)

var _ = Describe("A kind that appears while the hub runs", func() {
	It("is propagated by an older policy, as soon as a member has its API", func() {
		crd, widget := ns.WidgetCRD(), ns.Widget("first")
		widgets := harness.PolicyFor(widget).WholeKind()
		create(widgets.Object(), crd)
		widget.Object["size"] = "small"
		Eventually(func() error { return hub.Create(ctx, widget) }).Should(Succeed())
		Eventually(bindingOf(widget)).Should(And(fitNowhere(), haveVerdict(m1, false, HaveField("Message", ContainSubstring("Widget")))))

		create(harness.PolicyFor(crd).On(m1.Name, m3.Name).Object())
		sizes := across(widget, func(w *unstructured.Unstructured) any { return w.Object["size"] })
		Eventually(sizes).Should(Equal("small/-/small"))
		edit(hub, widget, func(w *unstructured.Unstructured) { w.Object["size"] = "large" })
		Eventually(sizes).Should(Equal("large/-/large"))

		By("showing in the binding only the counts and conditions of a copy, and what a state preservation rule reads")
		edit(m1, widget, func(w *unstructured.Unstructured) {
			w.Object["status"] = map[string]any{"mood": "fine", "password": "hunter2", "readyReplicas": int64(2)}
		})
		Eventually(bindingOf(widget)).Should(haveReport(m1, HaveField("Status", HaveValue(HaveField("Raw", MatchJSON(`{"readyReplicas":2}`))))))
		editPolicy(widgets, func(spec *policyv1alpha1.PropagationSpec) {
			Expect(yaml.Unmarshal([]byte(`cluster: {statePreservation: {rules: [{aliasLabelName: mood, jsonPath: "{.mood}"}]}}`), &spec.Failover)).To(Succeed())
		})
		Eventually(bindingOf(widget)).Should(haveReport(m1, HaveField("Status", HaveValue(HaveField("Raw", MatchJSON(`{"mood":"fine","readyReplicas":2}`))))))

		By("going with its CRD")
		remove(crd)
		Eventually(copies(crd)).Should(Equal("-/-/-"))
		Eventually(bindingsOf(widget)).Should(BeEmpty())
		Eventually(withdrawals).Should(BeEmpty())
	})

	It("loses its copies with its CRD, though the hub is killed meanwhile", func() {
		crd := ns.WidgetCRD()
		createOn(m1, ns.WidgetCRD())
		create(harness.PolicyFor(ns.Widget("any")).WholeKind().On(m1.Name).Object(), crd)
		const count = 60
		for i := range count {
			Eventually(func() error { return hub.Create(ctx, ns.Widget(fmt.Sprint("w", i))) }).Should(Succeed())
		}
		onMember := func() ([]unstructured.Unstructured, error) {
			var list unstructured.UnstructuredList
			list.SetGroupVersionKind(ns.Widget("").GroupVersionKind())
			err := m1.List(ctx, &list)
			return list.Items, err
		}
		Eventually(onMember).Should(HaveLen(count))

		remove(crd)
		sandbox.CrashHub(ctx)
		Eventually(onMember).Should(BeEmpty())
		Eventually(bindingsIn).WithArguments(string(ns)).Should(BeEmpty())
	})
})
