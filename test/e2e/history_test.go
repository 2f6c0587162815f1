package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"sync/atomic"
	"syscall"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	"github.com/onsi/gomega/gexec"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
	"github.com/flotilla-federation/flotilla/test/harness"
)

var systemNamespace = harness.Namespace(metav1.NamespaceSystem).Object()

// joinRestartableSpare joins member4. offline stops it, has its etcd's folder changed and starts it again. It passes
// the hub's probes all the while.
func joinRestartableSpare() (offline func(change func(etcd string))) {
	GinkgoHelper()
	var down atomic.Pointer[corev1.Namespace]
	joinSpareBehind(func(w http.ResponseWriter, r *http.Request) bool {
		if system := down.Load(); system != nil && (r.URL.Path == "/readyz" || r.URL.Path == "/api/v1/namespaces/kube-system") {
			_ = json.NewEncoder(w).Encode(system)
			return true
		}
		for down.Load() != nil && r.Context().Err() == nil {
			time.Sleep(10 * time.Millisecond)
		}
		return false
	})
	return func(change func(string)) {
		GinkgoHelper()
		down.Store(now(on(m4, systemNamespace)))
		defer down.Store(nil)
		revive := sandbox.KillMember(m4)
		defer revive(ctx)
		change(filepath.Join(filepath.Dir(m4.Kubeconfig), m4.Name, "etcd"))
	}
}

func changedMemberSpecs() {
	It("keeps a namespace while its discovery leaves out a CRD that it has", func() {
		var lagging atomic.Bool
		other := harness.ReverseProxy(m1.Config)
		joinSpareBehind(func(w http.ResponseWriter, r *http.Request) bool {
			stale := lagging.Load() && r.URL.Path == "/apis"
			if stale {
				other.ServeHTTP(w, r)
			}
			return stale
		})
		doomed, own := ns+"-doomed", ns.Widget("own")
		own.SetNamespace(string(doomed))
		create(doomed.Object())
		createOn(m4, ns.WidgetCRD())
		Eventually(func() error { return m4.Create(ctx, own) }).Should(Succeed())
		DeferCleanup(func() error { return client.IgnoreNotFound(m4.Delete(ctx, doomed.Object())) })

		lagging.Store(true)
		Eventually(on(hub, clusterOf(m4))).ShouldNot(HaveField("Status.APIEnablements", ContainElement(HaveField("GroupVersion", own.GetAPIVersion()))))
		remove(doomed.Object())
		works := harness.List[workv1alpha1.Work](hub, client.InNamespace(clusterv1alpha1.ExecutionNamespacePrefix+m4.Name))
		Eventually(works, harness.Patience).Should(ContainElement(haveCondition(workv1alpha1.ConditionApplied, metav1.ConditionFalse,
			HaveField("Message", ContainSubstring("its discovery does not list it yet")))))
		Expect(now(on(m4, doomed.Object())).DeletionTimestamp).To(BeNil())
		lagging.Store(false)
	})

	It("is repaired after a restore from an older state", func() {
		offline, snapshot := joinRestartableSpare(), filepath.Join(harness.TempDir(), "etcd")
		edited, deleted, created := ns.ConfigMap("edited", "old"), ns.Secret("deleted", "1"), ns.ConfigMap("created", "1")
		create(harness.PolicyFor(edited, deleted, created).On(m4.Name).Object(), edited, deleted)
		Eventually(bindingOf(edited)).Should(beFullyApplied())
		Eventually(copies(deleted, m4)).Should(Equal("x"))
		offline(func(etcd string) { Expect(os.CopyFS(snapshot, os.DirFS(etcd))).To(Succeed()) })

		// The restored member's resource versions are to stay behind those that the agent has seen.
		for i := range 300 {
			setLabel(m4, ns.Object(), "count", fmt.Sprint(i))
		}
		edit(hub, edited, func(c *corev1.ConfigMap) { c.Data["value"] = "new" })
		create(created)
		remove(deleted)
		repaired := func() {
			GinkgoHelper()
			Eventually(on(m4, edited), harness.Patience).Should(HaveField("Data", HaveKeyWithValue("value", "new")))
			Eventually(copies(created, m4)).Should(Equal("x"))
			Eventually(copies(deleted, m4), harness.Patience).Should(Equal("-"))
			Eventually(withdrawals).Should(BeEmpty())
		}
		repaired()
		offline(func(etcd string) {
			Expect(os.RemoveAll(etcd)).To(Succeed())
			Expect(os.Rename(snapshot, etcd)).To(Succeed())
		})
		repaired()
	})

	It("is filled again after it was rebuilt, and cannot then be joined twice", func() {
		offline, config := joinRestartableSpare(), ns.ConfigMap("config", "1")
		propagate(harness.PolicyFor(config).On(m4.Name))
		Eventually(copies(config, m4)).Should(Equal("x"))
		before := now(on(hub, clusterOf(m4))).Spec.ID

		offline(func(etcd string) { Expect(os.RemoveAll(etcd)).To(Succeed()) })
		Eventually(copies(config, m4), harness.Patience).Should(Equal("x"))
		Eventually(on(hub, clusterOf(m4))).Should(HaveField("Spec.ID", And(Equal(now(uids(systemNamespace, m4))), Not(Equal(before)))))
		Expect(karmadactl.Fail(joinArgs("join", "twin", m4)...)).To(ContainSubstring(`already joined as "member4"`))
	})
}

var _ = Describe("A second Cluster for a member", func() {
	It("is not Ready, and takes nothing with it when it goes", func() {
		config := ns.ConfigMap("config", "1")
		propagate(harness.PolicyFor(config).On(m1.Name, "twin"))
		Eventually(copies(config, m1)).Should(Equal("x"))
		before, first := now(on(m1, config)), now(on(hub, clusterOf(m1))).Spec
		twin := &clusterv1alpha1.Cluster{ObjectMeta: metav1.ObjectMeta{Name: "twin"}, Spec: clusterv1alpha1.ClusterSpec{
			SyncMode: clusterv1alpha1.Push, APIEndpoint: first.APIEndpoint, SecretRef: first.SecretRef,
		}}
		create(twin)
		Eventually(on(hub, twin)).Should(haveCondition(clusterv1alpha1.ConditionReady, metav1.ConditionFalse,
			HaveField("Reason", "WrongMember"), HaveField("Message", ContainSubstring(`already joined as "member1"`))))
		karmadactl.Run("unjoin", twin.Name)
		Expect(now(on(m1, config)).ResourceVersion).To(Equal(before.ResourceVersion))
	})
})

var _ = Describe("A create that arrives after its withdrawal", func() {
	It("is undone", func() {
		config := ns.ConfigMap("config", "1")
		propagate(harness.PolicyFor(config).On(m1.Name, m3.Name))
		Eventually(copies(config)).Should(Equal("x/-/x"))
		late := map[*harness.Server]*corev1.ConfigMap{m1: now(on(m1, config)), m3: now(on(m3, config))}
		remove(config)
		Eventually(copies(config)).Should(Equal("-/-/-"))
		Eventually(withdrawals).Should(BeEmpty())

		for member, obj := range late {
			obj.UID, obj.ResourceVersion, obj.ManagedFields = "", "", nil
			Expect(member.Create(ctx, obj)).To(Succeed())
		}
		Eventually(copies(config)).Should(Equal("-/-/-"))
		Eventually(withdrawals).Should(BeEmpty())
	})
})

var _ = Describe("A pull agent that was paused past its Lease", func() {
	It("writes nothing when it resumes", func() {
		var edited, deleted []*corev1.ConfigMap
		create(harness.PolicyFor(ns.ConfigMap("any", "")).WholeKind().On(m3.Name).Object())
		for i := range 10 {
			edited, deleted = append(edited, ns.ConfigMap(fmt.Sprint("edited-", i), "old")), append(deleted, ns.ConfigMap(fmt.Sprint("deleted-", i), "old"))
			create(edited[i], deleted[i])
		}
		for _, config := range append(edited, deleted...) {
			Eventually(copies(config, m3)).Should(Equal("x"))
		}
		second := flotillaAgent.Start("--cluster-name", m3.Name, "--kubeconfig", m3.Kubeconfig)
		Eventually(second.Err).Should(gbytes.Say("waits for the holder"))

		DeferCleanup(sandbox.Signal, m3, syscall.SIGCONT)
		sandbox.SignalAgent(m3, syscall.SIGSTOP)
		for i := range edited {
			edit(hub, edited[i], func(c *corev1.ConfigMap) { c.Data["value"] = "new" })
			remove(deleted[i])
		}
		for i := range edited {
			Eventually(values(edited[i]), harness.Patience).Should(Equal("-/-/new"))
			Eventually(copies(deleted[i], m3)).Should(Equal("-"))
		}
		var settled corev1.ConfigMapList
		Expect(m3.List(ctx, &settled, inNamespace())).To(Succeed())
		changes, err := m3.Watch(ctx, &corev1.ConfigMapList{}, inNamespace(), &client.ListOptions{Raw: &metav1.ListOptions{ResourceVersion: settled.ResourceVersion}})
		Expect(err).NotTo(HaveOccurred())
		defer changes.Stop()

		logged := len(sandbox.AgentLog())
		sandbox.SignalAgent(m3, syscall.SIGCONT)
		Eventually(func() string { return sandbox.AgentLog()[logged:] }).Should(ContainSubstring("has lost its Lease"))
		Consistently(changes.ResultChan()).ShouldNot(Receive())
		Eventually(second.Terminate()).Should(gexec.Exit(0))
		Eventually(func() string { return sandbox.AgentLog()[logged:] }).Should(ContainSubstring("acts for the cluster"))
	})
})
