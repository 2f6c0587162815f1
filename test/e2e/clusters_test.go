package e2e

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/discovery"

	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
	"github.com/flotilla-federation/flotilla/test/harness"
)

var _ = Describe("A Cluster's status", func() {
	It("describes the member", func() {
		version, err := discovery.NewDiscoveryClientForConfigOrDie(m1.Config).ServerVersion()
		Expect(err).NotTo(HaveOccurred())
		var nodes corev1.NodeList
		Expect(m1.List(ctx, &nodes)).To(Succeed())
		var cores int64
		for _, node := range nodes.Items {
			cores += node.Status.Allocatable.Cpu().Value()
		}

		status := now(on(hub, clusterOf(m1))).Status
		Expect(status.KubernetesVersion).To(Equal(version.GitVersion))
		Expect(status.APIEnablements).To(ContainElement(And(HaveField("GroupVersion", "apps/v1"),
			HaveField("Resources", ContainElement(clusterv1alpha1.APIResource{Name: "deployments", Kind: "Deployment"})))))
		Expect(status.NodeSummary).To(And(HaveField("TotalNum", BeEquivalentTo(len(nodes.Items))), HaveField("ReadyNum", BeEquivalentTo(len(nodes.Items)))))
		Expect(status.ResourceSummary.Allocatable.Cpu().Value()).To(Equal(cores))
	})

	It("counts the requests of the member's pods", func() {
		// Other specs leave pods running, but none that asks for this spec's extended resource.
		addCapacity(m1, 5)
		web := sizedDeployment("web", 2)

		Eventually(allocated(m1)).Should(BeZero())
		propagate(harness.PolicyFor(web).On(m1.Name))
		Eventually(allocated(m1)).Should(BeEquivalentTo(2))
		remove(web)
		Eventually(allocated(m1)).Should(BeZero())
	})
})
