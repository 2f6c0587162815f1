package e2e

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	policyv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/policy/v1alpha1"
	"github.com/flotilla-federation/flotilla/test/harness"
)

var _ = Describe("What the hub needs", func() {
	It("cannot be deleted, nor broken by an edit", func() {
		const clusters, records = "clusters.cluster.karmada.io", "--namespace=" + object.SystemNamespace
		patch := func(body string, what ...string) []string {
			return append([]string{"patch", "--type=merge", "--patch", body}, what...)
		}
		for _, command := range [][]string{
			{"delete", "crd", clusters},
			{"delete", "crd", "workloads.kueue.x-k8s.io"},
			{"delete", "--raw", "/apis/apiextensions.k8s.io/v1/customresourcedefinitions?fieldSelector=metadata.name%3D" + clusters},
			patch(`{"spec": {"names": {"shortNames": ["c"]}}}`, "crd", clusters),
			patch(`{"status": {"acceptedNames": {"kind": "Other"}}}`, "crd", clusters, "--subresource=status"),
			patch(`{"metadata": {"ownerReferences": [{"apiVersion": "v1", "kind": "Namespace", "name": "none", "uid": "0"}]}}`, "crd", clusters),
			{"label", "crd", "workloads.kueue.x-k8s.io", "app.kubernetes.io/managed-by-"},
			{"delete", "apiservice", "v1alpha1.work.karmada.io"},
			patch(`{"spec": {"service": {"namespace": "default", "name": "other"}}}`, "apiservice", "v1alpha1.policy.karmada.io"),
			{"delete", "namespace", object.SystemNamespace},
			{"delete", "namespace", object.ClusterNamespace},
			{"delete", "namespace", "karmada-es-member3"},
			{"delete", "secret", "member1", "--namespace=" + object.ClusterNamespace},
			{"delete", "configmap", "cluster-info", "--namespace=kube-public"},
			{"delete", "configmap", object.EpochConfigMap, records},
			patch(`{"data": {"epoch": "none"}}`, "configmap", object.EpochConfigMap, records),
		} {
			Expect(kubectl.Fail(command...)).To(MatchRegexp("it cannot be deleted: |only the hub may change its "), "%v", command)
		}
		kubectl.Run("annotate", "crd", clusters, "example.com/note=kept", "--dry-run=server")
		spare := harness.Namespace(object.ClusterNamespace).Secret(string(ns), "")
		create(spare)
		remove(spare)
	})
})

var _ = Describe("A CRD with a protected object", func() {
	It("cannot be deleted, nor can that object go with its collection", func() {
		crd, widget := ns.WidgetCRD(), ns.Widget("kept")
		create(crd)
		widget.SetLabels(map[string]string{policyv1alpha1.DeletionProtectedLabel: policyv1alpha1.ProtectedAlways})
		Eventually(hub.Create).WithArguments(ctx, widget).Should(Succeed())
		Expect(hub.Delete(ctx, crd)).To(MatchError(ContainSubstring("its objects would go with it")))
		Expect(hub.DeleteAllOf(ctx, widget, inNamespace())).To(MatchError(ContainSubstring("is protected")))

		setLabel(hub, widget, policyv1alpha1.DeletionProtectedLabel, "Never")
		remove(crd)
	})
})

var _ = Describe("A user's object in a namespace of Kubernetes'", func() {
	It("is propagated if a selector asks for its label, but not for its kind alone", func() {
		const system = harness.Namespace(metav1.NamespaceSystem)
		picked, other := system.ConfigMap(string(ns), "1"), system.ConfigMap(string(ns)+"-other", "1")
		picked.Labels = map[string]string{"chart": string(ns)}
		wide := harness.PolicyFor(other).WholeKind().ClusterWide().Object()
		Expect(kubectl.Reading(harness.YAML(wide)).Try("create", "-f", "-").Stderr).To(ContainSubstring("selected only by name or by a label"))
		DeferCleanup(remove, wide)
		create(harness.PolicyFor(picked).Labelled("chart", string(ns)).ClusterWide().Object())
		Expect(planned(1, harness.YAML(other))).To(ContainSubstring("by name or by a label"))
		create(other, picked)
		Eventually(values(picked)).Should(Equal("1/1/1"))
		Expect(bindingsOf(other)()).To(BeEmpty())

		By("a namespace of the user's own with such a name")
		flannel := "kube-" + ns
		propagate(harness.PolicyFor(flannel.Object()))
		settings := flannel.ConfigMap("settings", "2")
		propagate(harness.PolicyFor(settings))
		Eventually(values(settings)).Should(Equal("2/2/2"))
	})
})
