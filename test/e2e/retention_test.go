package e2e

import (
	"fmt"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	flotillav1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/flotilla/v1alpha1"
	policyv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/policy/v1alpha1"
	"github.com/flotilla-federation/flotilla/test/harness"
)

// claimWithVolumes returns a claim for which each of the members has a volume.
func claimWithVolumes(name string, members ...*harness.Server) *corev1.PersistentVolumeClaim {
	GinkgoHelper()
	claim := ns.Claim(name)
	for _, member := range members {
		createOn(member, &corev1.PersistentVolume{
			ObjectMeta: metav1.ObjectMeta{Name: string(ns) + "-" + name},
			Spec: corev1.PersistentVolumeSpec{
				Capacity: claim.Spec.Resources.Requests, AccessModes: claim.Spec.AccessModes, ClaimRef: &corev1.ObjectReference{Namespace: string(ns), Name: name},
				PersistentVolumeSource: corev1.PersistentVolumeSource{HostPath: &corev1.HostPathVolumeSource{Path: "/" + name}},
			},
		})
	}
	return claim
}

func awaitBound(claim *corev1.PersistentVolumeClaim, member *harness.Server) (uid string) {
	GinkgoHelper()
	Eventually(on(member, claim)).Should(HaveField("Status.Phase", corev1.ClaimBound))
	return now(uids(claim, member))
}

// retentions observes an object's Withdrawal, as "CLUSTER CAUSE: REASON" for each entry.
func retentions(obj client.Object) func() (string, error) {
	return func() (string, error) {
		var list flotillav1alpha1.WithdrawalList
		err := hub.List(ctx, &list)
		var lines []string
		for _, w := range list.Items {
			if ref := w.Spec.Resource; ref.Kind == harness.KindOf(obj).Kind && ref.Namespace == obj.GetNamespace() && ref.Name == obj.GetName() {
				for _, entry := range w.Spec.Entries {
					lines = append(lines, fmt.Sprintf("%s %s: %s", entry.Cluster, entry.Cause, entry.Retained))
				}
			}
		}
		return strings.Join(lines, "\n"), err
	}
}

func moveTo(policy *harness.Policy, member *harness.Server) {
	GinkgoHelper()
	editPolicy(policy, func(spec *policyv1alpha1.PropagationSpec) {
		spec.Placement.ClusterAffinity.ClusterNames = []string{member.Name}
	})
}

var _ = Describe("A copy that holds something", func() {
	It("is retained when its parent lets go of it, taken back in place, and deleted with its template", func() {
		claim, db := claimWithVolumes("data", m3), ns.Deployment("db", 1)
		harness.MountClaim(&db.Spec.Template.Spec, claim.Name)
		again := db.DeepCopy()
		create(claim)
		propagate(harness.PolicyFor(db).On(m3.Name).With(func(spec *policyv1alpha1.PropagationSpec) { spec.PropagateDeps = true }))
		uid := awaitBound(claim, m3)

		remove(db)
		Eventually(retentions(claim)).Should(Equal("member3 Dependency: it is a bound claim"))
		Eventually(eventsIn(ns, "reason=CopyRetained")).Should(ContainSubstring("member3"))
		Eventually(hub.Metrics).WithArguments(`flotilla_cluster_works{cluster="member3",state="retained"}`).Should(ConsistOf(MatchRegexp(` [1-9]`)))

		create(again)
		Eventually(on(hub, again)).Should(haveReadyReplicas(1))
		Eventually(withdrawals).Should(BeEmpty())
		Expect(now(uids(claim, m3))).To(Equal(uid))

		remove(again)
		Eventually(retentions(claim)).Should(HaveSuffix("bound claim"))
		remove(claim)
		Eventually(copies(claim)).Should(Equal("-/-/-"))
		Eventually(withdrawals).Should(BeEmpty())
	})

	It("keeps running with what it uses if it is protected", func() {
		web, service, config, unused := ns.Deployment("web", 1), ns.Service("web"), ns.ConfigMap("config", "1"), ns.ConfigMap("unused", "1")
		web.Labels = map[string]string{policyv1alpha1.DeletionProtectedLabel: policyv1alpha1.ProtectedAlways}
		harness.UseConfigMap(&web.Spec.Template.Spec, config.Name)
		policy := harness.PolicyFor(web, service, config, unused).On(m1.Name)
		propagate(policy)
		Eventually(on(hub, web)).Should(haveReadyReplicas(1))
		for _, template := range policy.Templates {
			Eventually(bindingOf(template)).Should(beFullyApplied())
		}
		uid := now(uids(web, m1))

		moveTo(policy, m2)
		Eventually(retentions(web)).Should(And(HavePrefix("member1 Placement"), HaveSuffix("deletion-protected")))
		Eventually(retentions(config)).Should(HaveSuffix("uses it"))
		Eventually(retentions(service)).Should(HaveSuffix("uses it"))
		Eventually(copies(unused)).Should(Equal("-/x/-"))
		Expect(now(uids(web, m1))).To(Equal(uid))
		Expect(now(replicas(web))).To(Equal("1/1/-"))

		setLabel(hub, web, policyv1alpha1.DeletionProtectedLabel, "")
		remove(web)
		Eventually(copies(web)).Should(Equal("-/-/-"))
		Eventually(copies(config)).Should(Equal("-/x/-"))
		Eventually(withdrawals).Should(BeEmpty())
	})

	It("stops, and leaves the claims that it owns", func() {
		claim, db := claimWithVolumes("data-db-0", m1, m2), ns.StatefulSet("db", 1)
		db.Spec.VolumeClaimTemplates = []corev1.PersistentVolumeClaim{{ObjectMeta: metav1.ObjectMeta{Name: "data"}, Spec: claim.Spec}}
		db.Spec.PersistentVolumeClaimRetentionPolicy = &appsv1.StatefulSetPersistentVolumeClaimRetentionPolicy{
			WhenDeleted: appsv1.DeletePersistentVolumeClaimRetentionPolicyType, WhenScaled: appsv1.DeletePersistentVolumeClaimRetentionPolicyType,
		}
		policy := harness.PolicyFor(db).On(m1.Name)
		propagate(policy)
		uid := awaitBound(claim, m1)
		Eventually(on(m1, claim)).Should(HaveField("OwnerReferences", HaveLen(1)))

		moveTo(policy, m2)
		Eventually(retentions(db)).Should(HaveSuffix("only its data stays, in PersistentVolumeClaim " + string(ns) + "/data-db-0"))
		Expect(now(podsOn(m1))).To(BeEmpty())
		Consistently(on(m1, claim)).Should(And(HaveField("UID", BeEquivalentTo(uid)), HaveField("DeletionTimestamp", BeNil())))

		remove(db)
		Eventually(copies(claim)).Should(Equal("x/-/-"))
		Eventually(retentions(db)).Should(HavePrefix("member1 TemplateDeleted: only its data stays"))
		karmadactl.Run("prune", here(), "--yes")
		Eventually(copies(claim)).Should(Equal("-/-/-"))
		Eventually(withdrawals).Should(BeEmpty())
	})

	It("is retained if it is a CRD of which the member has objects of its own", func() {
		crd, own := ns.WidgetCRD(), ns.Widget("own")
		propagate(harness.PolicyFor(crd))
		Eventually(func() error { return m1.Create(ctx, own) }).Should(Succeed())
		DeferCleanup(func() error { return m1.Delete(ctx, crd) })

		remove(crd)
		Eventually(retentions(crd)).Should(And(HavePrefix("member1 TemplateDeleted"), HaveSuffix("/own"), Not(ContainSubstring("\n"))))
		Expect(now(copies(crd))).To(Equal("x/-/-"))
		Expect(now(copies(own, m1))).To(Equal("x"))
	})

	It("is retained if it is a namespace with the member's own objects, until one of its name comes", func() {
		ours, own := ns.ConfigMap("ours", "1"), ns.Secret("own", "1")
		propagate(harness.PolicyFor(ours, ns.Deployment("web", 1), ns.Service("web")))
		createOn(m3, own)
		Eventually(copies(ours)).Should(Equal("x/x/x"))
		uid := now(uids(ns.Object(), m3))

		remove(ns.Object())
		Eventually(copies(ns.Object(), hub, m1, m2, m3), harness.Patience).Should(Equal("-/-/-/x"))
		Eventually(retentions(ns.Object())).Should(Equal("member3 TemplateDeleted: deleting it would delete Secret " + string(ns) + "/own"))
		Expect(now(copies(ours))).To(Equal("-/-/-"))

		next := ns.Object()
		next.Labels = map[string]string{"team": "new"}
		create(next)
		Eventually(label(next, "team")).Should(Equal("new/new/new"))
		Eventually(retentions(next)).Should(BeEmpty())
		Expect(now(uids(next, m3))).To(Equal(uid))
		Expect(now(copies(own, m3))).To(Equal("x"))
	})
})
