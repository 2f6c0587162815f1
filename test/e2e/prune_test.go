package e2e

import (
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"sigs.k8s.io/controller-runtime/pkg/client"

	policyv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/policy/v1alpha1"
	"github.com/flotilla-federation/flotilla/test/harness"
)

// printed observes the standard output of karmadactl in the spec's namespace.
func printed(args ...string) func() string {
	return func() string { return karmadactl.Try(append(args, here())...).Stdout }
}

var _ = Describe("Copies that stay behind", func() {
	It("are told of by apply, plan and why after a slip in a cluster's name, and go only when pruned", func() {
		db, claim := ns.Deployment("db", 1), claimWithVolumes("data", m1, m3)
		harness.MountClaim(&db.Spec.Template.Spec, claim.Name)
		policy := harness.PolicyFor(db).On(m1.Name, m3.Name).With(func(spec *policyv1alpha1.PropagationSpec) { spec.PropagateDeps = true })
		apply := func(objs ...client.Object) string {
			result := kubectl.Reading(harness.YAML(objs...)).Try("apply", "-f", "-")
			Expect(result.Code).To(BeZero(), result.Stderr)
			return result.Stderr
		}
		Expect(apply(policy.Object(), claim, db)).To(BeEmpty())
		bound := HaveField("Status.Raw", ContainSubstring("Bound"))
		Eventually(bindingOf(claim)).Should(And(haveReport(m1, bound), haveReport(m3, bound)))
		Eventually(bindingOf(db)).Should(beFullyApplied())
		Eventually(on(hub, db)).Should(haveReadyReplicas(2))

		By("planning a move and deletions")
		Expect(planned(3, harness.YAML(policy.On(m2.Name, m3.Name).Object()), "--fail-on-delete")).To(And(
			havePlanRow("persistentvolumeclaim/data", "retain", "create", "keep"), havePlanRow("deployment.apps/db", "delete 1 -> 0", "create 0 -> 1", "keep 1"),
			ContainSubstring("keeps serving until"), ContainSubstring("may delete 1 copy")))
		saved := kubectl.Run("get", "deployment", "-o=yaml", here())
		Expect(planned(1, saved, "--delete")).To(And(
			havePlanRow("persistentvolumeclaim/data", "retain", "retain"), havePlanRow("deployment.apps/db", "delete 1 -> 0", "delete 1 -> 0")))
		Expect(planned(1, harness.YAML(policy.Object()), "--delete", "--fail-on-delete")).To(ContainSubstring("no other policy selects it"))
		Expect(planned(1, harness.YAML(clusterOf(m3)), "--delete")).To(MatchRegexp(`persistentvolumeclaim/data +keep +(- +)?release`))
		Expect(planned(0, harness.YAML(ns.Secret("absent", ""), ns.Widget("unserved")), "--delete")).To(And(
			ContainSubstring("absent is not on the hub"), ContainSubstring("does not serve the kind")))

		By("misspelling the clusters")
		const warning = `no Cluster is named "membr1" (the nearest name is "member1")`
		policy.On("membr1")
		Expect(planned(1, harness.YAML(policy.Object()), "--fail-on-delete")).To(And(ContainSubstring(warning), havePlanRow("deployment.apps/db", "hold 1", "hold 1")))
		Expect(apply(policy.Object())).To(ContainSubstring(warning))
		Eventually(printed("why", "deployment/db")).Should(And(ContainSubstring(warning), ContainSubstring("last copies are held on member1, member3")))

		By("deleting nothing unless that is confirmed")
		Eventually(printed("prune")).Should(And(MatchRegexp(`deployment.apps/db +member3 +Held`), ContainSubstring("PersistentVolumeClaim data")))
		karmadactl.Reading("n\n").Run("prune", here(), "--interactive")
		karmadactl.Run("prune", here(), "--interactive")
		Expect(karmadactl.Fail("prune", "deployment/db", "--yes")).To(ContainSubstring("--yes needs"))
		Expect(karmadactl.Fail("prune", here(), "--clusters=", "--yes")).To(ContainSubstring("must not be empty"))
		Expect(now(bindingOf(db)).Spec.Clusters).To(HaveLen(2))

		By("pruning a held copy on one member, and then the claim that this leaves")
		Expect(karmadactl.Reading("y\n").Run("prune", here(), "--clusters="+m3.Name, "--interactive")).To(ContainSubstring("db on member3: deleted"))
		Expect(now(copies(db))).To(Equal("x/-/-"))
		Eventually(printed("why", "pvc/data")).Should(And(MatchRegexp(`member3 .*Retained`), ContainSubstring("(Dependency); retained since it is a bound claim")))
		Expect(planned(3, harness.YAML(claim), "--delete", "--fail-on-delete")).To(ContainSubstring("may delete 2 copies"))
		Expect(planned(1, harness.YAML(policy.On(m1.Name, m3.Name).Object()))).To(ContainSubstring("member3: its retained copy is taken back"))
		Expect(now(copies(claim))).To(Equal("x/-/x"))
		Expect(karmadactl.Run("prune", "pvc", here(), "--yes")).To(And(ContainSubstring("loses its data"), ContainSubstring("data on member3: deleted")))
		Expect(now(copies(claim)) + " " + now(copies(db))).To(Equal("x/-/- x/-/-"))

		By("pruning a held claim, and not the retained one beside it")
		remove(db)
		logs := claimWithVolumes("logs", m2)
		own := harness.PolicyFor(logs).On(m2.Name)
		apply(own.Object(), logs)
		awaitBound(logs, m2)
		apply(own.On("nowhere").Object())
		Eventually(printed("prune", "pvc/logs")).Should(ContainSubstring("Held"))
		karmadactl.Run("prune", "pvc/logs", here(), "--yes")
		Expect(now(copies(logs)) + " " + now(copies(claim))).To(Equal("-/-/- x/-/-"))
	})

	It("are previewed for a Namespace and a CRD, and are found once their object is gone", func() {
		crd, widget, config := ns.WidgetCRD(), ns.Widget("thing"), ns.ConfigMap("config", "1")
		propagate(harness.PolicyFor(crd).On(m1.Name))
		Eventually(func() error { return hub.Create(ctx, widget) }).Should(Succeed())
		create(harness.PolicyFor(widget, config).On(m1.Name).Object(), config)
		Eventually(copies(widget)).Should(Equal("x/-/-"))
		Eventually(copies(config)).Should(Equal("x/-/-"))
		foreign := ns.Secret("foreign", "1")
		createOn(m2, foreign)

		Expect(planned(3, harness.YAML(ns.WidgetCRD()), "--delete", "--fail-on-delete")).To(And(
			havePlanRow(".example.com/thing", "delete"), havePlanRow("/"+crd.Name, "delete ?"), Not(ContainSubstring("configmap"))))
		Expect(planned(1, harness.YAML(ns.Object(), ns.ConfigMap("config", "")), "--delete")).To(And(
			havePlanRow("namespace/"+string(ns), "delete ?", "delete ?", "delete ?"), havePlanRow("configmap/config", "delete", "-", "-"),
			havePlanRow(".example.com/thing", "delete", "-", "-"), ContainSubstring("only a member can tell"), ContainSubstring("On the hub: 2 to delete.")))
		setLabel(hub, config, policyv1alpha1.DeletionProtectedLabel, policyv1alpha1.ProtectedAlways)
		Expect(planned(2, harness.YAML(config), "--delete")).To(ContainSubstring("protected"))
		Eventually(label(config, policyv1alpha1.DeletionProtectedLabel, m1)).ShouldNot(BeEmpty())
		Expect(planned(2, harness.YAML(ns.Object()), "--delete")).To(ContainSubstring("configmaps/config has the label"))
		setLabel(hub, config, policyv1alpha1.DeletionProtectedLabel, "no")
		Eventually(label(config, policyv1alpha1.DeletionProtectedLabel, m1)).Should(Equal("no"))
		Expect(now(on(hub, ns.Object())).DeletionTimestamp).To(BeNil())
		Expect(now(on(hub, crd)).DeletionTimestamp).To(BeNil())

		remove(ns.Object())
		Eventually(printed("why", "namespace", string(ns)), harness.Patience).Should(And(
			ContainSubstring("deleted from the hub; it is retained on 1 cluster"), ContainSubstring("foreign")))
		Eventually(copies(ns.Object()), harness.Patience).Should(Equal("-/x/-"))
		Expect(printed("prune", "--yes")()).To(BeEmpty())
		Expect(now(copies(foreign))).To(Equal("-/x/-"))
		Expect(karmadactl.Run("prune", "namespace", string(ns), "--yes")).To(And(
			ContainSubstring("EVERYTHING in the namespace"), Satisfy(func(text string) bool { return strings.Count(text, ": deleted") == 1 })))
		Expect(now(copies(ns.Object()))).To(Equal("-/-/-"))
	})
})

var _ = Describe("A rollout whose stage names no Cluster", func() {
	It("gets a warning, and waits until the stage selects one", func() {
		web := ns.Deployment("web", 1)
		canary := &policyv1alpha1.ClusterAffinity{ClusterNames: []string{"membr1"}}
		policy := harness.PolicyFor(web).On(m1.Name, m2.Name).With(func(spec *policyv1alpha1.PropagationSpec) {
			spec.Rollout = &policyv1alpha1.Rollout{Stages: []policyv1alpha1.RolloutStage{{Name: "canary", Clusters: canary}}}
		})
		override := planOverride("OverridePolicy", "site", "apiVersion: v1, kind: Secret", "membre2", "labelsOverrider: [{operator: add, value: {a: b}}]")
		Expect(kubectl.Reading(asFile(override, harness.YAML(policy.Object(), web))).Try("apply", "-f", "-").Stderr).To(And(
			ContainSubstring(`stages[0].clusters.clusterNames: no Cluster is named "membr1"`), ContainSubstring("the stage canary selects no Cluster"),
			ContainSubstring(`no Cluster is named "membre2" (the nearest name is "member2")`)))
		Eventually(bindingOf(web)).Should(beFullyApplied())
		before := now(images(web))

		web.Spec.Template.Spec.Containers[0].Image = "app:v2"
		Expect(planned(1, harness.YAML(web))).To(ContainSubstring("1. canary: the rollout waits here"))
		setImage(web, "app:v2")
		Eventually(printed("rollout", "status", "deployment/web", "--watch=false")).Should(ContainSubstring(`selects no Cluster: no Cluster is named "membr1"`))

		By("selecting by a label that no Cluster has, and then one that does not have the object")
		editPolicy(policy, func(spec *policyv1alpha1.PropagationSpec) {
			spec.Rollout.Stages[0].Clusters = &policyv1alpha1.ClusterAffinity{LabelSelector: harness.Selector("canary")}
		})
		Eventually(printed("why", "deployment/web")).Should(ContainSubstring("the stage selects no Cluster."))
		Expect(now(images(web))).To(Equal(before))
		for key, value := range harness.Selector("canary").MatchLabels {
			labelClusters(key, value, m3)
		}
		Eventually(images(web)).Should(Equal("app:v2/app:v2/-"))
	})
})
