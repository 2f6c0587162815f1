package e2e

import (
	"fmt"
	"net/http"
	"sync/atomic"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/uuid"
	"sigs.k8s.io/controller-runtime/pkg/client"

	flotillav1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/flotilla/v1alpha1"
	policyv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/policy/v1alpha1"
	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
	"github.com/flotilla-federation/flotilla/test/harness"
)

// unnamedOn observes the Events about copies that the hub does not remember.
func unnamedOn(member *harness.Server) func() (string, error) {
	return eventsIn(metav1.NamespaceDefault, "reason=UnnamedCopy,involvedObject.name="+member.Name)
}

func rejoinSpecs() {
	records := func() string {
		return kubectl.Run("get", "configmaps", "--namespace=karmada-system", "--selector=flotilla.dev/left-on="+m4.Name, "--output=name")
	}

	It("has no record after a complete unjoin", func() {
		kubectl.Run("delete", "configmaps", "--namespace=karmada-system", "--selector=flotilla.dev/left-on="+m4.Name)
		joinSpare()
		config := ns.ConfigMap("config", "1")
		propagate(harness.PolicyFor(config).On(m4.Name))
		Eventually(copies(config, m4)).Should(Equal("x"))
		karmadactl.Run(joinArgs("unjoin", m4.Name, m4)...)
		Expect(records()).To(BeEmpty())
	})

	It("has what was left while it was away taken back or withdrawn, but keeps data and what the hub has forgotten", func() {
		var away atomic.Bool
		joinSpareBehind(func(w http.ResponseWriter, _ *http.Request) bool {
			gone := away.Load()
			if gone {
				w.WriteHeader(http.StatusBadGateway)
			}
			return gone
		})
		web, wanted, deleted, preserved := ns.Deployment("web", 4), ns.ConfigMap("wanted", "1"), ns.Secret("deleted", "1"), ns.ConfigMap("preserved", "1")
		data := ns.Claim("data")
		data.Spec.VolumeName = "disk"
		propagate(harness.PolicyFor(web).On(m1.Name, m4.Name).Divided())
		propagate(harness.PolicyFor(wanted, deleted, data).On(m1.Name, m4.Name))
		propagate(harness.PolicyFor(preserved).On(m4.Name).With(func(spec *policyv1alpha1.PropagationSpec) { spec.PreserveResourcesOnDeletion = new(true) }))
		Eventually(replicas(web, m1, m4)).Should(Equal("2/2"))
		for _, obj := range []client.Object{wanted, deleted, preserved, data} {
			Eventually(bindingOf(obj)).Should(beFullyApplied())
		}
		Expect(m4.Status().Patch(ctx, data.DeepCopy(), client.RawPatch("application/merge-patch+json", []byte(`{"status":{"phase":"Bound"}}`)))).To(Succeed())
		// This is what a hub that was restored from a backup finds of an object that was created since.
		placed, forgotten := now(on(m4, wanted)), ns.ConfigMap("forgotten", "1")
		forgotten.Labels, forgotten.Annotations = placed.Labels, placed.Annotations
		forgotten.Annotations[workv1alpha1.TemplateUIDAnnotation] = string(uuid.NewUUID())
		createOn(m4, forgotten)

		away.Store(true)
		awaitUnready(m4)
		karmadactl.Run("unjoin", m4.Name)
		Expect(records()).NotTo(BeEmpty())
		Eventually(replicas(web, m1, m4)).Should(Equal("4/2"))
		remove(deleted, preserved, data)
		Eventually(copies(deleted, m1, m4)).Should(Equal("-/x"))
		sandbox.CrashHub(ctx)

		joinSpare()
		Eventually(replicas(web, m1, m4)).Should(Equal("4/-"))
		Eventually(copies(deleted, m4)).Should(Equal("-"))
		Eventually(label(preserved, flotillav1alpha1.PreservedLabel, m4)).Should(Equal("true"))
		Eventually(withdrawals).Should(ContainElement(And(HaveField("Spec.Resource.Name", data.Name),
			HaveField("Spec.Entries", ContainElement(And(HaveField("Cluster", m4.Name), HaveField("Retained", Not(BeEmpty()))))))))
		Expect(now(on(m4, data)).DeletionTimestamp).To(BeNil())
		Eventually(bindingOf(wanted)).Should(And(beFullyApplied(), haveReport(m4)))
		Expect(now(on(m4, wanted)).UID).To(Equal(placed.UID))
		Eventually(unnamedOn(m4)).Should(ContainSubstring("ConfigMap %s/forgotten", ns))
		Expect(now(copies(forgotten, m4))).To(Equal("x"))
	})

	It("has what --preserve left taken back, or withdrawn if its replicas run elsewhere", func() {
		joinSpare()
		web, wanted, deleted, unselected := ns.Deployment("web", 4), ns.ConfigMap("wanted", "1"), ns.ConfigMap("deleted", "1"), ns.ConfigMap("unselected", "1")
		setLabel(hub, clusterOf(m4), "site", string(ns))
		propagate(harness.PolicyFor(web).On(m1.Name, m4.Name).Divided())
		propagate(harness.PolicyFor(wanted, deleted).On(m1.Name, m4.Name))
		propagate(harness.PolicyFor(unselected).OnLabel("site", string(ns)))
		Eventually(replicas(web, m1, m4)).Should(Equal("2/2"))
		identities := func() string {
			return fmt.Sprint(now(uids(wanted, m4)), now(uids(deleted, m4)), now(uids(unselected, m4)))
		}
		for _, obj := range []client.Object{wanted, deleted, unselected} {
			Eventually(copies(obj, m4)).Should(Equal("x"))
		}
		before := identities()

		karmadactl.Run(joinArgs("unjoin", m4.Name, m4, "--preserve")...)
		Eventually(replicas(web, m1, m4)).Should(Equal("4/2"))
		remove(deleted)
		edit(hub, wanted, func(c *corev1.ConfigMap) { c.Data["value"] = "2" })
		Eventually(joinObjects, harness.Patience).Should(BeEmpty())

		joinSpare()
		Eventually(replicas(web, m1, m4)).Should(Equal("4/-"))
		Eventually(on(m4, wanted)).Should(And(
			HaveField("Data", HaveKeyWithValue("value", "2")), HaveField("Labels", Not(HaveKey(flotillav1alpha1.PreservedLabel)))))
		setLabel(hub, clusterOf(m4), "site", string(ns))
		Eventually(label(unselected, workv1alpha1.ManagedLabel, m4)).Should(Equal("true"))
		Expect(now(label(deleted, flotillav1alpha1.PreservedLabel, m4))).To(Equal("true"))
		Expect(identities()).To(Equal(before))
	})
}
