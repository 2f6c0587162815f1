package e2e

import (
	"sync"
	"syscall"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/rand"
	"sigs.k8s.io/controller-runtime/pkg/client"

	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
	policyv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/policy/v1alpha1"
	"github.com/flotilla-federation/flotilla/test/harness"
)

// probes holds the objects by which a spec learns how far the hub has got.
const probes harness.Namespace = "e2e-probes"

// create makes objects on the hub. Those that do not go with the spec's namespace are deleted when the spec ends.
func create(objs ...client.Object) {
	GinkgoHelper()
	createOn(hub, objs...)
}

func createOn(server *harness.Server, objs ...client.Object) {
	GinkgoHelper()
	for _, obj := range objs {
		if server != hub && obj.GetNamespace() != "" {
			Eventually(copies(harness.Namespace(obj.GetNamespace()).Object(), server)).Should(Equal("x"))
		}
		server.MustCreate(obj)
		if obj.GetNamespace() != string(ns) {
			DeferCleanup(func() error { return client.IgnoreNotFound(server.Delete(ctx, obj)) })
		}
	}
}

// propagate creates a policy, then its templates.
func propagate(policy *harness.Policy) {
	GinkgoHelper()
	create(policy.Object())
	create(policy.Templates...)
}

// remove deletes objects on the hub as kubectl does.
func remove(objs ...client.Object) {
	GinkgoHelper()
	for _, obj := range objs {
		Expect(hub.Delete(ctx, obj, client.PropagationPolicy(metav1.DeletePropagationBackground))).To(Succeed())
	}
}

// edit is a short name for harness.Edit.
func edit[T client.Object](server *harness.Server, obj T, change func(T)) {
	GinkgoHelper()
	harness.Edit(server, obj, change)
}

func scale(obj *appsv1.Deployment, count int32) {
	GinkgoHelper()
	edit(hub, obj, func(d *appsv1.Deployment) { d.Spec.Replicas = &count })
}

func setImage(obj *appsv1.Deployment, image string) {
	GinkgoHelper()
	edit(hub, obj, func(d *appsv1.Deployment) { d.Spec.Template.Spec.Containers[0].Image = image })
}

func setLabel(server *harness.Server, obj client.Object, key, value string) {
	GinkgoHelper()
	edit(server, obj, func(o client.Object) { o.SetLabels(labels.Merge(o.GetLabels(), labels.Set{key: value})) })
}

func editPolicy(policy *harness.Policy, change func(*policyv1alpha1.PropagationSpec)) {
	GinkgoHelper()
	edit(hub, policy.Namespaced(), func(p *policyv1alpha1.PropagationPolicy) { change(&p.Spec) })
}

// grant lets a new user do some things on the hub, in one namespace or everywhere for "", and returns the user's name.
func grant(namespace string, rules ...rbacv1.PolicyRule) string {
	GinkgoHelper()
	user := "user-" + rand.String(5)
	name := metav1.ObjectMeta{Namespace: namespace, Name: user}
	subjects := []rbacv1.Subject{{Kind: rbacv1.UserKind, Name: user}}
	role := rbacv1.RoleRef{Kind: "ClusterRole", Name: user}
	create(harness.ClusterRole(user, rules...))
	if namespace == "" {
		create(&rbacv1.ClusterRoleBinding{ObjectMeta: name, Subjects: subjects, RoleRef: role})
	} else {
		create(&rbacv1.RoleBinding{ObjectMeta: name, Subjects: subjects, RoleRef: role})
	}
	question := []string{"auth", "can-i", rules[0].Verbs[0], rules[0].Resources[0], "--as=" + user, "--namespace=" + namespace}
	Eventually(func() string { return kubectl.Try(question...).Stdout }).Should(HavePrefix("yes"))
	return user
}

func clusterOf(member *harness.Server) *clusterv1alpha1.Cluster {
	return &clusterv1alpha1.Cluster{ObjectMeta: metav1.ObjectMeta{Name: member.Name}}
}

// editCluster changes a member's Cluster until the spec ends.
func editCluster(member *harness.Server, change func(*clusterv1alpha1.Cluster)) {
	GinkgoHelper()
	restoreLater(member)
	edit(hub, clusterOf(member), change)
	awaitClustersSeen()
}

// restoreLater gives the members' Clusters their present labels and spec again when the spec ends.
func restoreLater(members ...*harness.Server) {
	GinkgoHelper()
	DeferCleanup(awaitClustersSeen)
	for _, member := range members {
		before := now(on(hub, clusterOf(member)))
		DeferCleanup(func() {
			edit(hub, before, func(c *clusterv1alpha1.Cluster) { c.Labels, c.Spec = before.Labels, before.Spec })
		})
	}
}

// labelClusters labels the members' Clusters until the spec ends.
func labelClusters(key, value string, members ...*harness.Server) {
	GinkgoHelper()
	restoreLater(members...)
	for _, member := range members {
		setLabel(hub, clusterOf(member), key, value)
	}
	awaitClustersSeen()
}

// awaitClustersSeen returns once the scheduler knows of every change to Clusters so far. It learns of them in order,
// so it is enough to make one more, and see a probe placed by it.
func awaitClustersSeen() {
	GinkgoHelper()
	const key = "e2e.flotilla.dev/probe"
	probe := probes.ConfigMap("probe-"+rand.String(8), "")
	policy := harness.PolicyFor(probe).OnLabel(key, probe.Name).With(func(spec *policyv1alpha1.PropagationSpec) {
		spec.Placement.ClusterTolerations = []corev1.Toleration{{Operator: corev1.TolerationOpExists}}
	}).Object()
	setLabel(hub, clusterOf(m1), key, probe.Name)
	hub.MustCreate(policy, probe)
	Eventually(bindingOf(probe)).Should(HaveField("Spec.Clusters", HaveLen(1)))
	remove(probe, policy)
	edit(hub, clusterOf(m1), func(c *clusterv1alpha1.Cluster) { delete(c.Labels, key) })
}

func awaitSchedulable(member *harness.Server) {
	GinkgoHelper()
	Eventually(on(hub, clusterOf(member))).Should(And(HaveField("IsReady()", true), HaveField("Spec.Taints", BeEmpty())))
}

func awaitUnready(member *harness.Server) {
	GinkgoHelper()
	Eventually(on(hub, clusterOf(member))).Should(And(HaveField("IsReady()", false), HaveField("Spec.Taints", Not(BeEmpty()))))
	awaitClustersSeen()
}

// pause stops a member's process until resume is called or the spec ends.
func pause(member *harness.Server) (resume func()) {
	GinkgoHelper()
	resume = sync.OnceFunc(func() {
		sandbox.Signal(member, syscall.SIGCONT)
		member.AwaitReady(ctx)
		awaitSchedulable(member)
		awaitClustersSeen()
	})
	DeferCleanup(resume)
	sandbox.Signal(member, syscall.SIGSTOP)
	return resume
}

// blockPods keeps the pods of the spec's namespace from being created on a member, until unblock is called.
func blockPods(member *harness.Server) (unblock func()) {
	GinkgoHelper()
	quota := &corev1.ResourceQuota{ObjectMeta: ns.Meta("no-pods"), Spec: corev1.ResourceQuotaSpec{Hard: corev1.ResourceList{corev1.ResourcePods: {}}}}
	createOn(member, quota)
	createPod := func() error { return member.Create(ctx, ns.Pod("probe"), client.DryRunAll) }
	Eventually(createPod).Should(MatchError(ContainSubstring("exceeded quota")))
	return func() {
		GinkgoHelper()
		Expect(member.Delete(ctx, quota)).To(Succeed())
		Eventually(createPod).Should(Succeed())
		// A ReplicaSet backs off for about as long as it has been blocked, unless it is changed.
		for _, set := range now(harness.List[appsv1.ReplicaSet](member, inNamespace())) {
			Expect(client.IgnoreNotFound(member.Patch(ctx, &set, harness.MergePatch(`{"metadata":{"annotations":{"e2e.flotilla.dev/retry":"now"}}}`)))).To(Succeed())
		}
	}
}
