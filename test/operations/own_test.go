package operations

import (
	"net/http"
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/discovery"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	"github.com/flotilla-federation/flotilla/test/harness"
)

// rejectEverything is an admission policy that acts on the hub, since no policy claims it.
const rejectEverything = `
{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicy, metadata: {name: none}, spec: {validations: [{expression: "false"}],
  matchConstraints: {resourceRules: [{apiGroups: ["*"], apiVersions: ["*"], operations: ["*"], resources: ["*/*"]}]}}}
---
{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicyBinding, metadata: {name: none}, spec: {policyName: none, validationActions: [Deny]}}
`

var _ = Describe("A new hub", Ordered, func() {
	var etcd *harness.Etcd
	var hub *harness.Hub
	var flags []string
	BeforeAll(func() {
		etcd = harness.StartEtcd(programs, 1)
		flags = append(etcd.HubFlags(), "--leader-elect=false")
		hub = harness.StartHub(ctx, programs, flags...)
	})

	It("holds nothing that a policy could select", func() {
		lists, err := discovery.NewDiscoveryClientForConfigOrDie(hub.Config).ServerPreferredResources()
		Expect(err).NotTo(HaveOccurred())
		var own, templates []object.Key
		for _, list := range lists {
			for _, resource := range slices.DeleteFunc(list.APIResources, func(r metav1.APIResource) bool { return !slices.Contains(r.Verbs, "watch") }) {
				all := &unstructured.UnstructuredList{Object: map[string]any{"apiVersion": list.GroupVersion, "kind": resource.Kind + "List"}}
				Expect(hub.List(ctx, all)).To(Succeed())
				for _, item := range all.Items {
					if key := object.KeyOf(&item); object.Reserved(key, item.GetLabels()) {
						own = append(own, key)
					} else {
						templates = append(templates, key)
					}
				}
			}
		}
		Expect(templates).To(BeEmpty())
		Expect(own).To(ContainElements(HaveField("Name", "cluster-admin"), HaveField("Name", "workloads.kueue.x-k8s.io")))
	})

	It("is not ready without one of its CRDs, and installs it again past a policy that rejects everything", func() {
		const crd = "withdrawals.flotilla.dev"
		programs.Program("kubectl").Using(hub.Kubeconfig).Reading(rejectEverything).Run("apply", "-f", "-")
		Expect(etcd.Client().Delete(ctx, "/registry/apiextensions.k8s.io/customresourcedefinitions/"+crd)).To(HaveField("Deleted", BeEquivalentTo(1)))
		Eventually(harness.Fetch).WithArguments(ctx, hub.Config, "/readyz").Should(HaveField("Code", http.StatusInternalServerError))
		Expect(harness.Fetch(ctx, hub.Config, "/readyz/flotilla")).To(HaveField("Body", ContainSubstring(crd+" is gone")))

		hub.Crash(ctx, flags...)
		Eventually(hub.Create).WithArguments(ctx, harness.Namespace("refused").Object(), client.DryRunAll).Should(MatchError(ContainSubstring("denied request")))
	})
})
