package e2e

import (
	"slices"
	"sync"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	policyv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/policy/v1alpha1"
	"github.com/flotilla-federation/flotilla/test/harness"
)

// addFinalizer keeps an object on a member from going, as a pod's grace period would, until removeFinalizer is called or the spec ends.
func addFinalizer(member *harness.Server, obj client.Object) (removeFinalizer func()) {
	GinkgoHelper()
	const finalizer = "e2e.flotilla.dev/pin"
	edit(member, obj, func(o client.Object) { o.SetFinalizers(append(o.GetFinalizers(), finalizer)) })
	removeFinalizer = sync.OnceFunc(func() {
		edit(member, obj, func(o client.Object) {
			o.SetFinalizers(slices.DeleteFunc(o.GetFinalizers(), func(name string) bool { return name == finalizer }))
		})
	})
	DeferCleanup(removeFinalizer)
	return removeFinalizer
}

func onlyPodOn(member *harness.Server) *corev1.Pod {
	GinkgoHelper()
	Eventually(podsOn(member)).Should(HaveLen(1))
	return ns.Pod(now(podsOn(member))[0].Name)
}

var _ = Describe("On a member", func() {
	It("a webhook goes before the workloads, and their pods before what they use", func() {
		web, service := ns.Deployment("web", 1), ns.Service("web")
		webhook := &admissionregistrationv1.ValidatingWebhookConfiguration{ObjectMeta: metav1.ObjectMeta{Name: string(ns)}}
		propagate(harness.PolicyFor(webhook).On(m1.Name))
		propagate(harness.PolicyFor(web, service).On(m1.Name))
		Eventually(copies(webhook, m1)).Should(Equal("x"))
		releasePod, releaseWebhook := addFinalizer(m1, onlyPodOn(m1)), addFinalizer(m1, webhook)

		remove(webhook)
		Eventually(on(m1, webhook)).Should(HaveField("DeletionTimestamp", Not(BeNil())))
		remove(web, service)
		Eventually(withdrawals).Should(HaveLen(2))
		Consistently(copies(web, m1)).Should(Equal("x"))

		releaseWebhook()
		Eventually(copies(web, m1)).Should(Equal("-"))
		Consistently(copies(service, m1), "2s").Should(Equal("x"))
		releasePod()
		Eventually(copies(service, m1)).Should(Equal("-"))
	})

	It("the pods of a directly purged copy go before its replacement starts", func() {
		db := ns.StatefulSet("db", 1)
		propagate(harness.PolicyFor(db).Spread(policyv1alpha1.SpreadByCluster, 1, 1).With(func(spec *policyv1alpha1.PropagationSpec) {
			spec.Failover = &policyv1alpha1.Failover{Cluster: &policyv1alpha1.ClusterFailover{PurgeMode: policyv1alpha1.PurgeDirectly}}
		}))
		Eventually(on(hub, db)).Should(haveReadyReplicas(1))
		first := now(bindingOf(db)).Spec.Clusters[0].Name
		old := sandbox.Members[slices.IndexFunc(sandbox.Members, func(m *harness.Server) bool { return m.Name == first })]
		others := slices.DeleteFunc(slices.Clone(sandbox.Members), func(m *harness.Server) bool { return m == old })
		removeFinalizer := addFinalizer(old, onlyPodOn(old))

		restoreLater(old)
		karmadactl.Run("taint", "clusters", old.Name, "e2e=order:NoExecute")
		Eventually(on(old, ns.Pod("db-0"))).Should(HaveField("DeletionTimestamp", Not(BeNil())))
		Consistently(copies(db, others...), "2s").Should(Equal("-/-"))
		removeFinalizer()
		Eventually(copies(db, others...)).Should(ContainSubstring("x"))
	})

	It("a Job that was deleted with no options is deleted in the same way, and frees its name", func() {
		job := ns.LongJob("train", 1, 2)
		propagate(harness.PolicyFor(job).On(m1.Name))
		pod := onlyPodOn(m1)

		Expect(hub.Delete(ctx, job)).To(Succeed())
		Eventually(copies(job)).Should(Equal("-/-/-"))
		Expect(now(on(m1, pod))).To(And(HaveField("OwnerReferences", BeEmpty()), HaveField("DeletionTimestamp", BeNil())))

		Eventually(copies(job, hub)).Should(Equal("-"))
		create(ns.LongJob("train", 1, 2))
		Eventually(podsOn(m1)).Should(HaveLen(2))
	})
})
