package e2e

import (
	"net/http"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/dynamic/dynamicinformer"
	"sigs.k8s.io/controller-runtime/pkg/client"

	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
	"github.com/flotilla-federation/flotilla/test/harness"
)

// expectGone checks that a watch of Works cannot resume from a version.
func expectGone(version string) {
	GinkgoHelper()
	w, err := hub.Watch(ctx, &workv1alpha1.WorkList{}, &client.ListOptions{Raw: &metav1.ListOptions{ResourceVersion: version}})
	Expect(err).NotTo(HaveOccurred())
	defer w.Stop()
	Eventually(w.ResultChan()).Should(Receive(And(HaveField("Type", watch.Error), HaveField("Object.Code", BeEquivalentTo(http.StatusGone)))))
}

var _ = Describe("Works", func() {
	var config *corev1.ConfigMap
	var work workv1alpha1.Work

	BeforeEach(func() {
		config = ns.ConfigMap("config", "1")
		propagate(harness.PolicyFor(config).On(m1.Name))
		Eventually(bindingOf(config)).Should(beFullyApplied())
		work = now(worksOf(config))[0]
	})

	It("can be read with kubectl", func() {
		Expect(kubectl.Run("get", "wk", "-n", work.Namespace)).To(MatchRegexp(`(?s)NAME +WORKLOAD-KIND +APPLIED +AGE.*%s +ConfigMap +True`, work.Name))
		Expect(kubectl.Run("get", "work", work.Name, "-n", work.Namespace, "-o=jsonpath={.spec.workload.manifests[0].data.value}")).To(Equal("1"))
		Expect(kubectl.Run("get", "karmada-io", "-n", work.Namespace, "-o=name")).To(ContainSubstring("work.work.karmada.io/" + work.Name))
		for _, format := range []string{"plaintext", "plaintext-openapiv2"} {
			Expect(kubectl.Run("explain", "works.spec", "--output="+format)).To(ContainSubstring("suspendDispatching"))
		}
	})

	It("show beside the bindings in both forms of discovery", func() {
		for _, legacy := range []bool{false, true} {
			api := discovery.NewDiscoveryClientForConfigOrDie(hub.Config)
			api.UseLegacyDiscovery = legacy
			_, lists, err := api.ServerGroupsAndResources()
			Expect(err).NotTo(HaveOccurred())
			for version, name := range map[string]string{"work.karmada.io/v1alpha1": "works", "work.karmada.io/v1alpha2": "resourcebindings"} {
				Expect(lists).To(ContainElement(And(HaveField("GroupVersion", version), HaveField("APIResources", ContainElement(HaveField("Name", name))))))
			}
		}
	})

	It("cannot be written, and say why", func() {
		const why = "the hub computes them"
		Expect(kubectl.Fail("delete", "work", work.Name, "-n", work.Namespace)).To(ContainSubstring(why))
		Expect(kubectl.Fail("label", "work", work.Name, "-n", work.Namespace, "a=b")).To(ContainSubstring(why))
		handMade := &workv1alpha1.Work{ObjectMeta: metav1.ObjectMeta{Namespace: work.Namespace, Name: "mine"}}
		Expect(kubectl.Reading(harness.YAML(handMade)).Fail("apply", "--filename=-")).To(ContainSubstring(why))
	})

	It("can be followed by a stock informer", func(ctx SpecContext) {
		works := workv1alpha1.GroupVersion.WithResource("works")
		informer := dynamicinformer.NewFilteredDynamicInformer(dynamic.NewForConfigOrDie(hub.Config), works, work.Namespace, 0, nil,
			func(options *metav1.ListOptions) { options.FieldSelector = "metadata.name=" + work.Name }).Informer()
		go informer.RunWithContext(ctx)
		cached := informer.GetStore().List
		Eventually(cached).Should(ConsistOf(HaveField("GetUID()", work.UID)))

		edit(hub, config, func(c *corev1.ConfigMap) { c.Data["value"] = "2" })
		Eventually(cached).Should(ConsistOf(HaveField("GetGeneration()", BeNumerically(">", work.Generation))))
		remove(config)
		Eventually(cached).Should(BeEmpty())
	})

	It("answer 410 to a watch from a version that is too old", func() {
		expectGone("1")
	})

	It("of one cluster can be granted without those of another", func() {
		agent := "--as=" + grant(work.Namespace, harness.Allow(workv1alpha1.GroupVersion.Group, "works", "list"))
		Expect(kubectl.Run("get", "works", agent, "-n", work.Namespace)).To(ContainSubstring(work.Name))
		Expect(kubectl.Fail("get", "works", agent, "-n", "karmada-es-member2")).To(ContainSubstring("Forbidden"))
		Expect(kubectl.Fail("get", "works", agent, "--all-namespaces")).To(ContainSubstring("Forbidden"))
	})
})
