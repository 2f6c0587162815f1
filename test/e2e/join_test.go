package e2e

import (
	"syscall"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
	"github.com/flotilla-federation/flotilla/test/harness"
)

func joinArgs(verb, name string, member *harness.Server, more ...string) []string {
	return append([]string{verb, name, "--cluster-kubeconfig", member.Kubeconfig, "--cluster-context", member.Name}, more...)
}

// joinSpare joins member4 until the spec ends.
func joinSpare(flags ...string) {
	GinkgoHelper()
	karmadactl.Run(joinArgs("join", m4.Name, m4, flags...)...)
	DeferCleanup(func() {
		if now(copies(clusterOf(m4), hub)) == "x" {
			karmadactl.Run(joinArgs("unjoin", m4.Name, m4)...)
		}
	})
	awaitSchedulable(m4)
}

// joinObjects observes what a join of member4 makes, on the hub and on the member.
func joinObjects() []string {
	const accounts harness.Namespace = "karmada-cluster"
	role := metav1.ObjectMeta{Name: "karmada-controller-manager:karmada-member4"}
	return existing(map[*harness.Server][]client.Object{
		hub: {clusterOf(m4), accounts.Secret("member4", ""), accounts.Secret("member4-impersonator", ""), harness.Namespace("karmada-es-member4").Object()},
		m4:  {accounts.Object(), &rbacv1.ClusterRole{ObjectMeta: role}, &rbacv1.ClusterRoleBinding{ObjectMeta: role}, impersonationRole(m4)},
	})
}

// The last of these specs kills member4, which no other spec uses.
var _ = Describe("Joining and unjoining", Ordered, ContinueOnFailure, func() {
	BeforeEach(func() { Eventually(joinObjects, harness.Patience).Should(BeEmpty()) })

	It("rejects a name or a member that is already joined", func() {
		before := now(on(hub, clusterOf(m1)))
		Expect(karmadactl.Fail(joinArgs("join", m1.Name, m4)...)).To(MatchRegexp(`"member1" is already taken`))
		Expect(karmadactl.Fail(joinArgs("join", "west", m1)...)).To(ContainSubstring(`already joined as "member1"`))
		Expect(joinObjects()).To(BeEmpty())
		Expect(now(on(hub, clusterOf(m1)))).To(And(HaveField("UID", before.UID), HaveField("Spec", before.Spec)))
		Expect(karmadactl.Run("get", "clusters", "-o=name")).NotTo(ContainSubstring("west"))
	})

	It("writes nothing in a dry run", func() {
		karmadactl.Run(joinArgs("join", m4.Name, m4, "--dry-run")...)
		Expect(joinObjects()).To(BeEmpty())
	})

	It("leaves nothing behind when a join fails halfway", func() {
		user := grant("", harness.Allow(clusterv1alpha1.GroupVersion.Group, "clusters", "list", "get", "create"),
			harness.Allow("", "secrets", "get"), harness.Allow("", "namespaces", "get", "create"))
		Expect(karmadactl.Fail(joinArgs("join", m4.Name, m4, "--karmada-as", user)...)).To(ContainSubstring(`cannot create resource "secrets"`))
		Eventually(joinObjects).Should(BeEmpty())
	})

	It("brings existing objects to a new member, and takes all but namespaces away again", func() {
		config := ns.ConfigMap("config", "1")
		propagate(harness.PolicyFor(config))
		joinSpare("--cluster-provider=acme", "--cluster-region=north", "--cluster-zones=a,b")
		Expect(now(on(hub, clusterOf(m4))).Spec).To(And(
			HaveField("SyncMode", clusterv1alpha1.Push), HaveField("ID", now(uids(harness.Namespace("kube-system").Object(), m4))),
			HaveField("Provider", "acme"), HaveField("Region", "north"), HaveField("Zones", ConsistOf("a", "b"))))
		Eventually(joinObjects).Should(HaveLen(8))
		Eventually(copies(config, m4)).Should(Equal("x"))

		karmadactl.Run(joinArgs("unjoin", m4.Name, m4)...)
		Expect(now(copies(config, m1, m2, m3, m4))).To(Equal("x/x/x/-"))
		Expect(now(on(m4, ns.Object())).Status.Phase).To(Equal(corev1.NamespaceActive))
		Eventually(bindingOf(config)).Should(HaveField("Spec.Clusters", HaveLen(3)))
		Eventually(joinObjects).Should(BeEmpty())
	})

	It("lets the member serve until its replicas run elsewhere", func() {
		joinSpare()
		web := ns.Deployment("web", 2)
		propagate(harness.PolicyFor(web).On(m1.Name, m4.Name).Weight(m1.Name, 1).Weight(m4.Name, 1))
		Eventually(on(hub, web)).Should(haveReadyReplicas(2))
		Expect(now(replicas(web, m1, m4))).To(Equal("1/1"))
		unblock := blockPods(m1)

		unjoin := karmadactl.Start(joinArgs("unjoin", m4.Name, m4)...)
		Eventually(replicas(web, m1, m4)).Should(Equal("2/1"))
		Consistently(replicas(web, m1, m4)).Should(Equal("2/1"))
		unblock()
		Eventually(unjoin.ExitCode, harness.Patience).Should(BeZero())
		Expect(now(replicas(web, m1, m4))).To(Equal("2/-"))
	})

	It("gives a new member the quota that was assigned to it, and takes it away again", func() {
		create(assignedQuota(m1, m4))
		Eventually(assignedCPU(m1, m4)).Should(Equal("1/-"))
		joinSpare()
		Eventually(assignedCPU(m1, m4)).Should(Equal("1/1"))

		karmadactl.Run(joinArgs("unjoin", m4.Name, m4)...)
		Expect(now(assignedCPU(m1, m4))).To(Equal("1/-"))
	})

	It("lists the claims that it leaves, and keeps its own namespace if that holds something else", func() {
		joinSpare()
		earlier, claim := claimWithVolumes("earlier", m4), claimWithVolumes("data", m4)
		leaving := harness.PolicyFor(earlier).On(m4.Name)
		propagate(leaving)
		propagate(harness.PolicyFor(claim).On(m4.Name))
		awaitBound(earlier, m4)
		awaitBound(claim, m4)
		moveTo(leaving, m1)
		Eventually(printed("prune")).Should(ContainSubstring("Retained"))
		const accounts harness.Namespace = "karmada-cluster"
		createOn(m4, accounts.Secret("foreign", "1"))
		DeferCleanup(func() error { return m4.Delete(ctx, accounts.Object()) })

		Expect(karmadactl.Run(joinArgs("unjoin", m4.Name, m4)...)).To(And(
			ContainSubstring("/data: it is a bound claim"), ContainSubstring("/earlier: it is a bound claim"), ContainSubstring("it holds Secret foreign")))
		Expect(now(copies(claim, m4)) + now(copies(earlier, m4))).To(Equal("xx"))
		Expect(now(on(m4, accounts.Object())).DeletionTimestamp).To(BeNil())
	})

	It("leaves everything running with --preserve", func() {
		joinSpare()
		web := ns.Deployment("web", 2)
		propagate(harness.PolicyFor(web).On(m4.Name))
		Eventually(on(hub, web)).Should(haveReadyReplicas(2))
		before := now(uids(web, m4))

		karmadactl.Run(joinArgs("unjoin", m4.Name, m4, "--preserve")...)
		Eventually(joinObjects).Should(BeEmpty())
		Expect(now(uids(web, m4))).To(Equal(before))
		Expect(now(on(m4, web))).To(And(haveReadyReplicas(2), HaveField("Labels", Not(HaveKey(workv1alpha1.ManagedLabel)))))
	})

	Describe("in Pull mode", registrationSpecs)
	Describe("a member that is overloaded", overloadSpecs)
	Describe("a member that joins again", rejoinSpecs)
	Describe("a member that is not as it was", changedMemberSpecs)

	It("is not held up by a member that is gone for good", func() {
		joinSpare()
		stranded, elsewhere := ns.ConfigMap("stranded", "1"), ns.ConfigMap("elsewhere", "1")
		propagate(harness.PolicyFor(stranded).On(m4.Name))
		propagate(harness.PolicyFor(elsewhere).On(m1.Name))
		Eventually(copies(stranded, m4)).Should(Equal("x"))
		Eventually(copies(elsewhere)).Should(Equal("x/-/-"))

		sandbox.Signal(m4, syscall.SIGKILL)
		remove(elsewhere)
		Eventually(copies(elsewhere)).Should(Equal("-/-/-"))
		Eventually(bindingsOf(elsewhere)).Should(BeEmpty())

		result := karmadactl.Try(joinArgs("unjoin", m4.Name, m4, "--wait=60s")...)
		Expect(result.Code).To(BeZero(), result.Stderr)
		Expect(result.Stdout + result.Stderr).To(ContainSubstring("ConfigMap %s/stranded", ns))
		Expect(now(copies(clusterOf(m4), hub))).To(Equal("-"))
		Eventually(withdrawals).Should(BeEmpty())
	})
})
