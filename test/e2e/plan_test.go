package e2e

import (
	"encoding/base64"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/types"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	policyv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/policy/v1alpha1"
	reviewv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/review/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/server/roles"
	"github.com/flotilla-federation/flotilla/test/harness"
)

// planned runs karmadactl plan on some manifests, and returns all that it prints.
func planned(code int, file string, flags ...string) string {
	GinkgoHelper()
	result := karmadactl.Reading(file).Try(append([]string{"plan", "-f", "-"}, flags...)...)
	Expect(result.Code).To(Equal(code), result.Stdout+result.Stderr)
	return result.Stdout + result.Stderr
}

// havePlanRow matches a table with these cells side by side.
func havePlanRow(cells ...string) types.GomegaMatcher {
	for i := range cells {
		cells[i] = regexp.QuoteMeta(cells[i])
	}
	return MatchRegexp(`(?m)%s *$`, strings.Join(cells, "  +"))
}

func planOverride(kind, name, selected, cluster, overriders string) string {
	return fmt.Sprintf(`{apiVersion: policy.karmada.io/v1alpha1, kind: %s, metadata: {namespace: %s, name: %s}, spec: {
  resourceSelectors: [{%s, namespace: %[2]s}], overrideRules: [{targetCluster: {clusterNames: [%[5]s]}, overriders: {%[6]s}}]}}
`, kind, ns, name, selected, cluster, overriders)
}

var _ = Describe("karmadactl plan", func() {
	It("shows a change by cluster, writes nothing, and exits as kubectl diff does", func() {
		web := ns.Deployment("web", 6)
		policy := harness.PolicyFor(web).Named("web").On(m1.Name, m2.Name).Weights(1, 2, 2)
		live := harness.YAML(policy.Object(), web)
		kubectl.Reading(live).Run("apply", "-f", "-")
		Eventually(replicas(web)).Should(Equal("2/4/-"))
		Eventually(bindingOf(web)).Should(beFullyApplied())
		generation := now(bindingOf(web)).Generation
		Expect(planned(0, live, "--fail-on-delete")).To(Equal("No changes.\n"))

		By("finding no change where apply would only record itself")
		unapplied := ns.ConfigMap("unapplied", "1")
		create(unapplied.DeepCopy())
		restated := ns.Deployment("web", 6)
		restated.Spec.RevisionHistoryLimit = new(int32(10))
		Expect(planned(0, harness.YAML(unapplied, restated))).To(Equal("No changes.\n"))

		By("taking a policy, a template, an override and a Cluster together")
		cluster := "{apiVersion: cluster.karmada.io/v1alpha1, kind: Cluster, metadata: {name: %s, labels: {plan: gold}}}\n"
		change := []string{
			fmt.Sprintf(cluster, m2.Name), fmt.Sprintf(cluster, m3.Name), harness.YAML(policy.OnLabel("plan", "gold").Object(), ns.Deployment("web", 10)),
			planOverride("OverridePolicy", "more", "apiVersion: apps/v1, kind: Deployment", m3.Name, "plaintext: [{path: /spec/replicas, operator: replace, value: 7}]"),
		}
		Expect(planned(1, asFile(change...), "--diff")).To(And(
			havePlanRow("deployment.apps/web", "delete 2 -> 0", "update 4 -> 5", "create 0 -> 7"),
			ContainSubstring("on member2 (planned)\n"), ContainSubstring("\n-  replicas: 4\n+  replicas: 5\n"),
			ContainSubstring("On the hub: 1 to create, 4 to update.\nOn members: 1 to create, 1 to update, 1 to delete.\n")))
		Expect(planned(3, asFile(change...), "--fail-on-delete")).To(ContainSubstring("may delete 1 copy"))
		planned(1, harness.YAML(ns.Deployment("web", 9)), "--fail-on-delete", "--server-side", "--force-conflicts")

		By("telling where the order of the writes matters")
		Expect(planned(3, asFile(fmt.Sprintf(cluster, m2.Name), harness.YAML(policy.Object()), fmt.Sprintf(cluster, m1.Name)), "--fail-on-delete")).To(
			ContainSubstring("? if the hub acts between the writes, in their order, it deletes the copy on member1"))

		By("doing without a cluster")
		lost := karmadactl.Try("plan", "--without-cluster", m2.Name, "--fail-on-delete")
		Expect(lost).To(And(HaveField("Code", 1), HaveField("Stdout", havePlanRow("deployment.apps/web", "update 2 -> 6", "lose 4 -> 0", "-"))))

		By("reading folders and kustomizations, with a new Namespace, a new CRD, an open tie and a quota")
		fresh, dir := ns+"-new", harness.TempDir()
		tied, widget, large := fresh.Deployment("tied", 1), fresh.Widget("thing"), fresh.Deployment("large", 3)
		large.Spec.Template.Spec.Containers[0].Resources.Requests = corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("1")}
		quota := &policyv1alpha1.FederatedResourceQuota{ObjectMeta: fresh.Meta("cpu")}
		quota.Spec.Overall = corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("2")}
		assigned := &policyv1alpha1.FederatedResourceQuota{ObjectMeta: fresh.Meta("assigned"), Spec: quota.Spec}
		assigned.Spec.StaticAssignments = []policyv1alpha1.StaticAssignment{{ClusterName: m1.Name, Hard: quota.Spec.Overall}}
		all := harness.YAML(fresh.Object(), fresh.WidgetCRD(), harness.PolicyFor(fresh.WidgetCRD()).On(m1.Name, m3.Name).Object(),
			quota, assigned, harness.PolicyFor(tied, widget, large).Divided().Object(), tied, widget, large)
		Expect(os.WriteFile(filepath.Join(dir, "all.yaml"), []byte(all), 0o600)).To(Succeed())
		folder := karmadactl.Try("plan", "-f", dir)
		Expect(folder.Stdout).To(And(
			havePlanRow("namespace/"+string(fresh), "create", "create", "create"), havePlanRow(".example.com/thing", "create", "-", "create"),
			havePlanRow("resourcequota/assigned", "create", "-", "-"),
			ContainSubstring("create 0 -> 1 ?"), ContainSubstring("? a tie is open"), ContainSubstring("/cpu would be exceeded")), folder.Stderr)
		Expect(os.WriteFile(filepath.Join(dir, "kustomization.yaml"), []byte("resources: [all.yaml]\n"), 0o600)).To(Succeed())
		Expect(karmadactl.Try("plan", "-k", dir).Stdout).To(Equal(folder.Stdout))

		By("failing with 2")
		Expect(planned(2, harness.YAML(ns.Deployment("web", -1)))).To(ContainSubstring("spec.replicas"))
		Expect(planned(2, harness.YAML(fresh.Object(), harness.PolicyFor(tied).Spread("cluster", 3, 1).Object()))).To(ContainSubstring("spreadConstraints"))
		Expect(planned(2, harness.YAML(tied))).To(ContainSubstring("%q not found", fresh))
		Expect(planned(2, live, "--without-cluster=nowhere")).To(ContainSubstring(`"nowhere" not found`))
		Expect(planned(2, "apiVersion: v1\n")).To(HaveSuffix("kind not set\n"))
		Expect(planned(2, live, "--no-such-flag")).To(ContainSubstring("unknown flag"))

		Expect(now(bindingOf(web)).Generation).To(Equal(generation))
		Expect(now(replicas(web))).To(Equal("2/4/-"))
		Expect(now(copies(fresh.Object(), hub, m1))).To(Equal("-/-"))
		Expect(now(label(clusterOf(m2), "plan", hub))).To(BeEmpty())
	})

	It("does not count what the hub is about to do anyway", func() {
		web := ns.Deployment("web", 2)
		policy := harness.PolicyFor(web).Named("web")
		kubectl.Reading(harness.YAML(policy.On(m1.Name).Object(), web)).Run("apply", "-f", "-")
		Eventually(on(hub, web)).Should(haveReadyReplicas(2))
		blockPods(m2)
		kubectl.Reading(harness.YAML(policy.On(m2.Name).Object())).Run("apply", "-f", "-")
		Eventually(copies(web)).Should(Equal("x/x/-"))

		labelled := fmt.Sprintf("{apiVersion: cluster.karmada.io/v1alpha1, kind: Cluster, metadata: {name: %s, labels: {plan: unused}}}\n", m1.Name)
		Expect(planned(1, labelled, "--fail-on-delete")).NotTo(ContainSubstring("deployment.apps/web"))
		Expect(planned(3, harness.YAML(policy.On(m3.Name).Object()), "--fail-on-delete")).To(ContainSubstring("deployment.apps/web"))
		Expect(now(copies(web))).To(Equal("x/x/-"))
	})

	It("shows the end of a staged rollout, and its stages", func() {
		web := ns.Deployment("web", 3)
		policy := harness.PolicyFor(web).Divided().With(func(spec *policyv1alpha1.PropagationSpec) {
			canary := &policyv1alpha1.ClusterAffinity{ClusterNames: []string{m2.Name}}
			spec.Rollout = &policyv1alpha1.Rollout{Stages: []policyv1alpha1.RolloutStage{{Name: "canary", Clusters: canary, Approval: true}}}
		})
		kubectl.Reading(harness.YAML(policy.Object(), web)).Run("apply", "-f", "-")
		Eventually(bindingOf(web)).Should(beFullyApplied())
		Expect(planned(1, harness.YAML(ns.Deployment("web", 6)))).NotTo(ContainSubstring("stages"))

		web.Spec.Template.Spec.Containers[0].Image = "app:v2"
		Expect(planned(1, harness.YAML(web), "--diff")).To(And(
			havePlanRow("deployment.apps/web", "update 1", "update 1", "update 1"), ContainSubstring("on member1, member2, member3 (planned)"),
			ContainSubstring("1. canary: member2, then an approval\n    2. rest: member1, member3\n")))
		kubectl.Reading(harness.YAML(web)).Run("apply", "-f", "-")
		Eventually(images(web)).Should(Equal("app:v1/app:v2/app:v1"))

		By("scaling while it waits")
		web.Spec.Replicas = new(int32(6))
		Expect(planned(1, harness.YAML(web), "--diff")).To(And(
			havePlanRow("deployment.apps/web", "update 1 -> 2", "update 1 -> 2", "update 1 -> 2"), Not(MatchRegexp(`(?m)^[-+].*image`))))
	})

	It("shows no Secret's value, and nothing that the caller may not read", func() {
		web, secret := ns.Deployment("web", 1), ns.Secret("login", "first-value")
		policy := harness.PolicyFor(web, secret).On(m1.Name)
		central := planOverride("ClusterOverridePolicy", string(ns), "apiVersion: apps/v1, kind: Deployment", m1.Name, "labelsOverrider: [{operator: add, value: {site: not-for-tenants}}]")
		kubectl.Reading(asFile(central, harness.YAML(policy.Object(), web, secret))).Run("apply", "-f", "-")
		DeferCleanup(func() { kubectl.Run("delete", "clusteroverridepolicy", string(ns)) })
		Eventually(label(web, "site")).Should(Equal("not-for-tenants/-/-"))
		Eventually(copies(secret)).Should(Equal("x/-/-"))

		encoded := func(value string) string { return base64.StdEncoding.EncodeToString([]byte(value)) }
		discreet := Not(MatchRegexp("-value|%s|%s|%s", encoded("first-value"), encoded("second-value"), encoded("third-value")))
		edited := harness.YAML(ns.Secret("login", "second-value"))
		change := asFile(edited, planOverride("OverridePolicy", "extra", "apiVersion: v1, kind: Secret", m1.Name,
			"plaintext: [{path: /data/extra, operator: add, value: "+encoded("third-value")+"}]"))
		Expect(planned(1, change, "--diff")).To(And(discreet, ContainSubstring("+  extra: '***'"), ContainSubstring("+  value: '*** (after)'")))
		Expect(planned(1, change, "--diff", "-o", "json")).To(And(discreet, ContainSubstring("*** (before)")))
		Expect(planned(2, edited+"unknown: second-value\n")).To(And(discreet, ContainSubstring(`Secret %s/login: refused (unknown field "unknown")`, ns)))

		By("asking as a namespace's owner")
		create(&rbacv1.RoleBinding{
			ObjectMeta: ns.Meta("owner"), Subjects: []rbacv1.Subject{{Kind: rbacv1.UserKind, Name: "owner"}},
			RoleRef: rbacv1.RoleRef{Kind: "ClusterRole", Name: roles.NamespaceOwner},
		})
		editor := grant(string(ns), harness.Allow("policy.karmada.io", "propagationpolicies", "get", "patch"),
			harness.Allow("apps", "deployments", "patch"), harness.Allow("", "secrets", "patch"))
		Expect(planned(1, harness.YAML(ns.Deployment("web", 2)), "--diff", "--karmada-as=owner")).To(And(
			havePlanRow("deployment.apps/web", "update 1 -> 2"), ContainSubstring("you may not read an override policy"), Not(ContainSubstring("not-for-tenants"))))
		Expect(planned(2, harness.YAML(probes.ConfigMap("other", "")), "--karmada-as=owner")).To(ContainSubstring("forbidden"))
		Expect(planned(2, edited, "--karmada-as=owner", "--without-cluster", m1.Name)).To(ContainSubstring("forbidden"))

		By("asking as one who may change a policy, but not read what it selects")
		Expect(planned(3, harness.YAML(policy.On(m2.Name).Object()), "--fail-on-delete", "--karmada-as="+editor)).To(And(
			ContainSubstring("2 changed objects that you may not read, with 2 copies to delete"), Not(MatchRegexp("web|login|member[123]"))))

		By("asking for rights in a new Namespace that the caller could not give")
		founder := grant("", harness.Allow("", "namespaces", "get", "create"), harness.Allow(rbacv1.GroupName, "roles", "get", "create"))
		fresh := ns + "-new"
		role := func(resource string) string {
			return harness.YAML(fresh.Object(), &rbacv1.Role{ObjectMeta: fresh.Meta("reader"), Rules: []rbacv1.PolicyRule{harness.Allow("", resource, "get")}})
		}
		planned(1, role("namespaces"), "--karmada-as="+founder)
		Expect(planned(2, role("secrets"), "--karmada-as="+founder)).To(ContainSubstring("permissions not currently held"))

		By("posting to the hub what no dry run has seen")
		post := func(obj string, flags ...string) string {
			return kubectl.Reading(`{"spec":{"objects":[` + obj + `]}}`).Fail(append([]string{"create", "--raw", reviewv1alpha1.Path(reviewv1alpha1.Plans), "-f", "-"}, flags...)...)
		}
		named := fmt.Sprintf(`"metadata":{"namespace":%q,"name":"new"}`, ns)
		Expect(post(`{"apiVersion":"v1","kind":"ConfigMap",`+named+`}`, "--as="+editor)).To(ContainSubstring("forbidden"))
		Expect(post(`{"apiVersion":"policy.karmada.io/v1alpha1","kind":"PropagationPolicy",` + named + `,"spec":{}}`)).To(ContainSubstring("resourceSelectors"))
		Expect(post(`{"data":"second-value"}`)).To(And(discreet, ContainSubstring("spec.objects[0]")))
	})
})
