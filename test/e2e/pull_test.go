package e2e

import (
	"bytes"
	"compress/gzip"
	"net/http"
	"strings"
	"syscall"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	"github.com/onsi/gomega/gexec"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
	configv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/config/v1alpha1"
	kubeflowv1 "github.com/flotilla-federation/flotilla/pkg/apis/external/kubeflow/v1"
	flotillav1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/flotilla/v1alpha1"
	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
	"github.com/flotilla-federation/flotilla/test/harness"
)

var _ = Describe("A member that pulls", func() {

	lease := &coordinationv1.Lease{ObjectMeta: harness.Namespace("karmada-cluster").Meta("member3")}
	ready := func() metav1.Condition {
		return *meta.FindStatusCondition(now(on(hub, clusterOf(m3))).Status.Conditions, clusterv1alpha1.ConditionReady)
	}
	awaitRenewals := func(count int) {
		GinkgoHelper()
		for range count {
			Eventually(on(hub, lease)).ShouldNot(HaveField("ResourceVersion", now(on(hub, lease)).ResourceVersion))
		}
	}

	It("describes itself, keeps the conditions of others, and writes only what has changed", func() {
		pushed := now(on(hub, clusterOf(m1))).Status
		Expect(now(on(hub, clusterOf(m3)))).To(And(
			HaveField("Spec.SyncMode", clusterv1alpha1.Pull), HaveField("Spec.SecretRef", BeNil()),
			HaveField("Status.KubernetesVersion", pushed.KubernetesVersion), HaveField("Status.NodeSummary", pushed.NodeSummary)))

		editStatus := func(change func(*clusterv1alpha1.ClusterStatus)) {
			harness.EditStatus(hub, clusterOf(m3), func(c *clusterv1alpha1.Cluster) { change(&c.Status) })
		}
		DeferCleanup(editStatus, func(s *clusterv1alpha1.ClusterStatus) { meta.RemoveStatusCondition(&s.Conditions, "Audited") })
		editStatus(func(s *clusterv1alpha1.ClusterStatus) {
			s.KubernetesVersion = "wrong"
			meta.SetStatusCondition(&s.Conditions, metav1.Condition{Type: "Audited", Status: metav1.ConditionTrue, Reason: "Fine"})
		})
		Eventually(on(hub, clusterOf(m3))).Should(And(
			HaveField("Status.KubernetesVersion", pushed.KubernetesVersion), haveCondition("Audited", metav1.ConditionTrue)))
		Eventually(func() bool {
			before := now(on(hub, clusterOf(m3))).ResourceVersion
			awaitRenewals(2)
			return now(on(hub, clusterOf(m3))).ResourceVersion == before
		}).Should(BeTrue())
	})

	It("sets right a status that another has given its Work", func() {
		web := ns.Deployment("web", 1)
		propagate(harness.PolicyFor(web).On(m3.Name))
		applied := ConsistOf(HaveField("Status.ManifestStatuses", ConsistOf(HaveField("Health", workv1alpha1.Healthy))))
		Eventually(worksOf(web)).Should(applied)
		erase := client.RawPatch(types.MergePatchType, []byte(`{"status":{"manifestStatuses":null}}`))
		Expect(hub.Status().Patch(ctx, &now(worksOf(web))[0], erase)).To(Succeed())
		Eventually(worksOf(web)).Should(applied)
	})

	It("follows the hub's scripts for a custom kind, also when they change", func() {
		crd, widget := ns.WidgetCRD(), sizedWidget("kept", 1)
		customization := customizationOf(widget, luaScripts{
			Retention:            luaScript(`function Retain(desired, observed) desired.spec.size = observed.spec.size return desired end`),
			HealthInterpretation: luaScript(`function InterpretHealth(obj) return obj.spec.size == 7 end`),
		})
		create(customization, harness.PolicyFor(crd).Object(), harness.PolicyFor(widget).On(m3.Name).Object(), crd)
		Eventually(func() error { return hub.Create(ctx, widget) }).Should(Succeed())
		Eventually(bindingOf(widget)).Should(haveReport(m3, HaveField("Health", workv1alpha1.Unhealthy)))

		size := customField(widget, []string{"spec", "size"}, m3)
		edit(m3, widget, func(w *unstructured.Unstructured) { w.Object["spec"] = map[string]any{"size": int64(7)} })
		setLabel(hub, widget, "edited", "yes")
		Eventually(label(widget, "edited", m3)).Should(Equal("yes"))
		Eventually(bindingOf(widget)).Should(haveReport(m3, HaveField("Health", workv1alpha1.Healthy)))
		Expect(now(size)).To(Equal("7"))

		generation := now(worksOf(widget))[0].Generation
		edit(hub, customization, func(c *configv1alpha1.ResourceInterpreterCustomization) { c.Spec.Customizations.Retention = nil })
		Eventually(size).Should(Equal("1"))
		Eventually(bindingOf(widget)).Should(haveReport(m3, HaveField("Health", workv1alpha1.Unhealthy)))
		Expect(now(worksOf(widget))[0].Generation).To(Equal(generation))
	})

	It("runs training jobs once its Cluster has the label", func() {
		labelClusters(flotillav1alpha1.TrainingControllerLabel, "true", m3)
		job := tfJob("pulled", 1, "1s")
		propagate(harness.PolicyFor(job).On(m3.Name))
		Eventually(on(hub, job)).Should(haveCondition(string(kubeflowv1.Succeeded), metav1.ConditionTrue))
		remove(job)
		Eventually(copies(job, m3)).Should(Equal("-"))
		// Other specs count on member3 not serving these kinds.
		edit(hub, clusterOf(m3), func(c *clusterv1alpha1.Cluster) { delete(c.Labels, flotillav1alpha1.TrainingControllerLabel) })
		Eventually(sandbox.AgentLog).Should(ContainSubstring("The training controller has stopped"))
		kubectl.Using(m3.Kubeconfig).Run("delete", "crd", "tfjobs.kubeflow.org", "pytorchjobs.kubeflow.org")
		Eventually(on(hub, clusterOf(m3))).ShouldNot(HaveField("Status.APIEnablements", ContainElement(HaveField("GroupVersion", "kubeflow.org/v1"))))
	})

	It("has the hub warn of a copy that no Work names", func() {
		config := ns.ConfigMap("config", "1")
		propagate(harness.PolicyFor(config).On(m3.Name))
		Eventually(copies(config, m3)).Should(Equal("x"))
		placed, stray := now(on(m3, config)), ns.ConfigMap("stray", "1")
		stray.Labels, stray.Annotations = placed.Labels, placed.Annotations
		createOn(m3, stray)
		Eventually(unnamedOn(m3)).Should(ContainSubstring("ConfigMap %s/stray", ns))
		Expect(now(copies(stray, m3))).To(Equal("x"))
	})

	It("loses only what was deleted while its agent was away, and nothing while the hub is", func() {
		addCapacity(m3, 3, 3)
		old, kept, web := ns.ConfigMap("old", "1"), ns.ConfigMap("kept", "1"), sizedDeployment("web", 2)
		propagate(harness.PolicyFor(old, kept, web).On(m3.Name))
		Eventually(on(hub, web)).Should(haveReadyReplicas(2))
		Eventually(copies(old, m3)).Should(Equal("x"))
		Eventually(copies(kept, m3)).Should(Equal("x"))
		versions := func() (all []string) {
			for _, obj := range []client.Object{kept, web, ns.Object()} {
				all = append(all, now(on(m3, obj)).GetResourceVersion())
			}
			return all
		}
		before := versions()

		startAgent := sandbox.EndAgent(m3, syscall.SIGTERM)
		Eventually(on(hub, clusterOf(m3))).Should(And(
			haveCondition(clusterv1alpha1.ConditionReady, metav1.ConditionUnknown, HaveField("Reason", "ClusterStatusUnknown")),
			HaveField("Spec.Taints", ConsistOf(HaveField("Key", clusterv1alpha1.TaintUnreachable)))))
		Eventually(on(hub, web)).Should(haveReadyReplicas(0))
		remove(old)
		Eventually(bindingsOf(old)).Should(BeEmpty())

		By("starting the agent while the hub is down")
		startHub := sandbox.KillHub()
		startAgent()
		Eventually(sandbox.AgentLog).Should(And(ContainSubstring("cannot report to the hub"), ContainSubstring("acts for the cluster")))
		Consistently(copies(old, m3)).Should(Equal("x"))

		startHub(ctx)
		Eventually(copies(old, m3)).Should(Equal("-"))
		Eventually(withdrawals).Should(BeEmpty())
		Eventually(on(hub, web)).Should(haveReadyReplicas(2))
		awaitSchedulable(m3)
		Expect(versions()).To(Equal(before))

		By("staying Ready, and sending its reports and its capacity again, when only the hub restarts")
		readyBefore := ready()
		sandbox.CrashHub(ctx)
		Eventually(worksOf(kept)).Should(ConsistOf(haveCondition(workv1alpha1.ConditionApplied, metav1.ConditionTrue)))
		fits, exceeds := sizedDeployment("fits", 4), sizedDeployment("exceeds", 5)
		propagate(harness.PolicyFor(exceeds).On(m3.Name).With(byAvailableReplicas))
		propagate(harness.PolicyFor(fits).On(m3.Name).With(byAvailableReplicas))
		Eventually(on(hub, fits)).Should(haveReadyReplicas(4))
		Expect(now(bindingOf(exceeds)).Spec.Clusters).To(BeEmpty())
		Expect(ready()).To(Equal(readyBefore))
		Expect(versions()).To(Equal(before))
	})

	It("has one replica of its agent act, and the other take over", func() {
		port := harness.FreePort()
		fetch := func(path string) (harness.Response, error) {
			return harness.Fetch(ctx, &rest.Config{Host: "http://127.0.0.1:" + port}, path)
		}
		holder := func() string { return *now(on(hub, lease)).Spec.HolderIdentity }
		first, config := holder(), ns.ConfigMap("config", "1")
		second := flotillaAgent.Start("--cluster-name", m3.Name, "--kubeconfig", m3.Kubeconfig, "--health-address=127.0.0.1:"+port)
		Eventually(second.Err).Should(gbytes.Say("waits for the holder"))
		Eventually(fetch).WithArguments("/healthz").Should(Equal(harness.Response{Code: http.StatusOK, Body: "ok"}))
		propagate(harness.PolicyFor(config).On(m3.Name))
		Eventually(bindingOf(config)).Should(beFullyApplied())
		Expect(fetch("/metrics")).To(HaveField("Body", And(
			ContainSubstring("flotilla_agent_hub_contact_timestamp_seconds"), Not(ContainSubstring("flotilla_agent_applies_total")))))
		Expect(holder()).To(Equal(first))

		startFirst := sandbox.EndAgent(m3, syscall.SIGTERM)
		edit(hub, config, func(c *corev1.ConfigMap) { c.Data["value"] = "2" })
		Eventually(values(config)).Should(Equal("-/-/2"))
		Eventually(fetch).WithArguments("/metrics").Should(HaveField("Body", MatchRegexp(`flotilla_agent_applies_total\{cluster="member3"\} [1-9]`)))
		last := holder()
		Expect(last).NotTo(Equal(first))
		Eventually(second.Terminate()).Should(gexec.Exit(0))
		startFirst()
		Eventually(holder).ShouldNot(Equal(last))
	})

	It("cannot have its agent run on another member", func() {
		stolen := &corev1.Secret{ObjectMeta: ns.Meta("misplaced"), Data: now(on(m3, agentHome.Secret("karmada-kubeconfig", ""))).Data}
		createOn(m1, stolen)
		Expect(flotillaAgent.Fail("--cluster-name", m3.Name, "--kubeconfig", m1.Kubeconfig, "--hub-secret", string(ns)+"/misplaced")).
			To(ContainSubstring("another cluster than the one that was registered"))
	})

	It("gets answers about its own Works, and a rejection for bad input", func() {
		config := rest.CopyConfig(hub.Config)
		config.Impersonate = rest.ImpersonationConfig{UserName: "system:karmada:agent:member3", Groups: []string{"system:karmada:agents"}}
		agent := discovery.NewDiscoveryClientForConfigOrDie(config).RESTClient()
		web := ns.Deployment("web", 1)
		web.Spec.MinReadySeconds = 1
		propagate(harness.PolicyFor(web).On(m3.Name))
		Eventually(worksOf(web)).Should(HaveLen(1))
		work := "/apis/work.karmada.io/v1alpha1/namespaces/karmada-es-member3/works/" + now(worksOf(web))[0].Name
		for query, want := range map[string]string{
			"path=spec&path=revisionHistoryLimit": "true", "path=spec&path=minReadySeconds": "false", "path=metadata&path=namespace": "false",
		} {
			Expect(agent.Get().RequestURI(work + "/defaulted?" + query).DoRaw(ctx)).To(MatchJSON(`{"defaulted": ` + want + `}`))
		}

		const cluster = "/apis/cluster.karmada.io/v1alpha1/clusters/"
		zipped := func(text string) []byte {
			var out bytes.Buffer
			w := gzip.NewWriter(&out)
			Expect(w.Write([]byte(text))).To(Equal(len(text)))
			Expect(w.Close()).To(Succeed())
			return out.Bytes()
		}
		put := func(path string, body []byte) *rest.Request {
			return agent.Put().AbsPath(path).SetHeader("Content-Type", "application/json").Body(body)
		}
		for want, request := range map[string]*rest.Request{
			"give the parameter path": agent.Get().AbsPath(work, "defaulted"),
			"compressed with gzip":    put(cluster+"member3/inventory", []byte("{}")),
			"negative or too large":   put(cluster+"member3/inventory", zipped(`{"quotas": {}, "nodes": {"a": {"used": {"cpu": -1}}}}`)),
			"the limit is":            put(cluster+"member3/inventory", zipped(strings.Repeat(" ", 33<<20))),
			"one of the reasons":      put(cluster+"member3/warning", []byte(`{"reason": "Mine"}`)),
			"at most 500 reports":     put(cluster+"member3/reports", []byte(`{"reports": [`+strings.Repeat("{},", 500)+`{}]}`)),
			"clusters/reports":        put(cluster+"member1/reports", []byte(`{"reports": []}`)),
			"is forbidden":            put(cluster+"member1/inventory", zipped(`{"quotas": {}, "nodes": {}}`)),
			"exponent below 100": agent.Patch(client.Merge.Type()).AbsPath(cluster + "member3/status").
				Body([]byte(`{"status": {"resourceSummary": {"allocated": {"cpu": "1e-999999999"}}}}`)),
		} {
			Expect(request.Do(ctx).Error()).To(MatchError(ContainSubstring(want)))
		}
		Expect(kubectl.Fail("get", "--raw", cluster+"member1/agent")).To(ContainSubstring("syncMode is not Pull"))
	})
})

var _ = Describe("A pull agent", func() {
	It("reports a member that has stopped answering, and delivers when it returns", func() {
		DeferCleanup(sandbox.SignalServer, m3, syscall.SIGCONT)
		sandbox.SignalServer(m3, syscall.SIGSTOP)
		Eventually(on(hub, clusterOf(m3))).Should(haveCondition(clusterv1alpha1.ConditionReady, metav1.ConditionFalse, HaveField("Reason", "ClusterNotReachable")))
		config := ns.ConfigMap("config", "1")
		propagate(harness.PolicyFor(config))

		sandbox.SignalServer(m3, syscall.SIGCONT)
		awaitSchedulable(m3)
		Eventually(copies(config)).Should(Equal("x/x/x"))
	})
})
