package e2e

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/flotilla-federation/flotilla/test/harness"
)

// gadgetCRD has two versions with different fields, and stores the one that is named.
func gadgetCRD(stored, conversion string) *unstructured.Unstructured {
	return fromYAML(`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: gadgets.NS.example.com}, spec: {
  group: NS.example.com, scope: Namespaced, names: {kind: Gadget, plural: gadgets}, conversion: {%s}, versions: [
    {name: v1beta1, served: true, storage: %t, subresources: {status: {}}, schema: {openAPIV3Schema: {type: object, properties: {spec: {type: object, properties: {
      size: {type: string}, colour: {type: string}}}}}}},
    {name: v1, served: true, storage: %t, subresources: {status: {}}, schema: {openAPIV3Schema: {type: object, properties: {spec: {type: object, required: [mode], properties: {
      size: {type: integer}, mode: {type: string, default: fast}}}}}}}]}}`, conversion, stored == "v1beta1", stored == "v1")
}

var _ = Describe("A kind whose conversion webhook only members have", func() {
	It("is written and read in any version, and reaches members as written", func() {
		create(gadgetCRD("v1", "strategy: Webhook, webhook: {conversionReviewVersions: [v1], clientConfig: {service: {namespace: NS, name: convert}}}"))
		// A sandbox runs no webhook, so the member keeps the older version whole by storing that.
		createOn(m1, gadgetCRD("v1beta1", "strategy: None"))
		gadget := func(version, spec string) *unstructured.Unstructured {
			return fromYAML(`{apiVersion: NS.example.com/%s, kind: Gadget, metadata: {namespace: NS, name: one}, spec: {%s}}`, version, spec)
		}
		apply := func(obj *unstructured.Unstructured) harness.Result {
			return kubectl.Reading(harness.YAML(obj)).Try("apply", "--server-side", "-f", "-")
		}
		spec := func(server *harness.Server, obj *unstructured.Unstructured) func() (string, error) {
			return across(obj, func(g *unstructured.Unstructured) any { return g.Object["spec"] }, server)
		}
		older, newer := gadget("v1beta1", "size: large, colour: red"), gadget("v1", "size: 3")
		create(harness.PolicyFor(newer).On(m1.Name).Object())
		Eventually(apply).WithArguments(older).Should(HaveField("Code", 0))
		Expect(spec(hub, older)()).To(Equal("map[colour:red size:large]"))
		Expect(copies(newer, hub)()).To(Equal("x"))
		Eventually(spec(m1, older)).Should(Equal("map[colour:red size:large]"))
		Expect(apply(gadget("v1beta1", "size: 3")).Stderr).To(ContainSubstring("must be of type string"))

		By("a label by way of the other version")
		kubectl.Run("label", "gadgets.v1."+string(ns)+".example.com", "one", "tier=gold", here())
		Eventually(label(older, "tier", m1)).Should(Equal("gold"))
		Expect(spec(m1, older)()).To(Equal("map[colour:red size:large]"))

		By("an override for the other version")
		kubectl.Reading("---\n"+planOverride("OverridePolicy", "size", "apiVersion: "+newer.GetAPIVersion()+", kind: Gadget", m1.Name,
			"plaintext: [{path: /spec/size, operator: replace, value: 1}]")).Run("create", "-f", "-")
		Eventually(bindingOf(older)).Should(beHeldFor("use one version for both"))
		kubectl.Run("delete", "overridepolicy", "size", here())

		By("an edit that would mix the two")
		Expect(kubectl.Fail("patch", "gadgets.v1."+string(ns)+".example.com", "one", here(), "--type=merge", "--patch", `{"spec": {"size": 3}}`)).
			To(And(ContainSubstring("spec.colour"), ContainSubstring("edit it in "+older.GetAPIVersion())))

		By("moving the manifest to the other version")
		Expect(apply(newer)).To(HaveField("Code", 0))
		Expect(spec(hub, newer)()).To(Equal("map[size:3]"))
		Eventually(bindingOf(newer)).Should(HaveField("Spec.Resource.APIVersion", newer.GetAPIVersion()))
		Eventually(worksOf(newer)).Should(ConsistOf(HaveField("Spec.Workload.Manifests", ConsistOf(HaveField("Raw", ContainSubstring(`"spec":{"size":3}`))))))
		remove(newer)
		Eventually(bindingsOf(newer)).Should(BeEmpty())
	})
})
