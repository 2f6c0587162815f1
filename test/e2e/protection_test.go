package e2e

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	flotillav1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/flotilla/v1alpha1"
	policyv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/policy/v1alpha1"
	"github.com/flotilla-federation/flotilla/test/harness"
)

var _ = Describe("What differs on one member", func() {
	It("outlasts its template if it is protected there, until it is pruned", func() {
		config := ns.ConfigMap("config", "1")
		propagate(harness.PolicyFor(config))
		Eventually(copies(config)).Should(Equal("x/x/x"))
		setLabel(m3, config, policyv1alpha1.DeletionProtectedLabel, policyv1alpha1.ProtectedAlways)

		remove(config)
		Eventually(retentions(config)).Should(And(HavePrefix("member3 TemplateDeleted: on this member"), HaveSuffix("deletion-protected")))
		Expect(now(copies(config))).To(Equal("-/-/x"))
		karmadactl.Run("prune", here(), "--yes")
		Expect(now(copies(config))).To(Equal("-/-/-"))
	})

	It("is an orphaned claim that loses its mark when taken back, and that prune spares while it is protected", func() {
		claim, db := claimWithVolumes("data-db-0", m1, m2), ns.StatefulSet("db", 1)
		db.Spec.VolumeClaimTemplates = []corev1.PersistentVolumeClaim{{ObjectMeta: metav1.ObjectMeta{Name: "data"}, Spec: claim.Spec}}
		db.Spec.PersistentVolumeClaimRetentionPolicy = &appsv1.StatefulSetPersistentVolumeClaimRetentionPolicy{
			WhenDeleted: appsv1.DeletePersistentVolumeClaimRetentionPolicyType, WhenScaled: appsv1.RetainPersistentVolumeClaimRetentionPolicyType,
		}
		policy := harness.PolicyFor(db).On(m1.Name)
		propagate(policy)
		Eventually(on(m1, claim)).Should(HaveField("OwnerReferences", HaveLen(1)))
		moveTo(policy, m2)
		Eventually(retentions(db)).Should(HavePrefix("member1 Placement: only its data stays"))
		Expect(now(on(m1, claim)).Labels).To(HaveKey(flotillav1alpha1.RetainedForLabel))
		Eventually(on(m2, claim)).Should(HaveField("OwnerReferences", HaveLen(1)))

		moveTo(policy, m1)
		Eventually(on(m1, claim)).Should(HaveField("Labels", Not(HaveKey(flotillav1alpha1.RetainedForLabel))))
		Eventually(retentions(db)).Should(HavePrefix("member2 Placement: only its data stays"))

		setLabel(m2, claim, policyv1alpha1.DeletionProtectedLabel, policyv1alpha1.ProtectedAlways)
		spared := karmadactl.Try("prune", here(), "--yes")
		Expect(spared.Code).NotTo(BeZero())
		Expect(spared.Stdout + spared.Stderr).To(ContainSubstring("data-db-0 (deletion-protected); remove its label"))
		Expect(now(on(m2, claim)).DeletionTimestamp).To(BeNil())
		setLabel(m2, claim, policyv1alpha1.DeletionProtectedLabel, "")
		karmadactl.Run("prune", here(), "--yes")
		Eventually(copies(claim)).Should(Equal("x/-/-"))

		By("keeping the owner of a protected claim when its template is deleted")
		Eventually(on(m1, claim)).Should(HaveField("OwnerReferences", HaveLen(1)))
		setLabel(m1, claim, policyv1alpha1.DeletionProtectedLabel, policyv1alpha1.ProtectedAlways)
		Expect(hub.Delete(ctx, db)).To(Succeed())
		Eventually(retentions(db)).Should(HavePrefix("member1 TemplateDeleted: it owns"))
		Expect(now(on(m1, claim)).DeletionTimestamp).To(BeNil())
	})

	It("is a dependency that an override names, which goes there alone and stays through a restart", func() {
		web, plain, special := ns.Deployment("web", 1), ns.ConfigMap("plain", "1"), ns.ConfigMap("special", "1")
		web.Spec.Template.Spec.Containers[0].EnvFrom = []corev1.EnvFromSource{{ConfigMapRef: &corev1.ConfigMapEnvSource{
			LocalObjectReference: corev1.LocalObjectReference{Name: plain.Name},
		}}}
		create(plain, special)
		propagate(harness.PolicyFor(web).With(func(spec *policyv1alpha1.PropagationSpec) { spec.PropagateDeps = true }))
		Eventually(copies(plain)).Should(Equal("x/x/x"))

		rename := overridePolicy("rename", `plaintext: [{operator: replace, path: /spec/template/spec/containers/0/envFrom/0/configMapRef/name, value: special}]`, m3.Name)
		rename.Spec.ResourceSelectors = []policyv1alpha1.ResourceSelector{{APIVersion: "apps/v1", Kind: "Deployment"}}
		create(rename)
		Eventually(copies(special)).Should(Equal("-/-/x"))
		uid := now(uids(special, m3))

		sandbox.CrashHub(ctx)
		edit(hub, special, func(c *corev1.ConfigMap) { c.Data["value"] = "2" })
		Eventually(values(special)).Should(Equal("-/-/2"))
		Expect(now(uids(special, m3))).To(Equal(uid))

		remove(rename)
		Eventually(copies(special)).Should(Equal("-/-/-"))
	})
})
