package training

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"sigs.k8s.io/controller-runtime/pkg/client"

	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
	kubeflowv1 "github.com/flotilla-federation/flotilla/pkg/apis/external/kubeflow/v1"
	"github.com/flotilla-federation/flotilla/test/harness"
)

var _ = Describe("A hub", func() {
	It("runs the controller of a member for as long as its Cluster has the label, unless training is disabled", func() {
		const label, crd = "flotilla.dev/tfjob-controller", "pytorchjobs.kubeflow.org"
		hub := harness.StartHub(ctx, programs, "--disable=queueing")
		programs.Program("karmadactl").Using(hub.Kubeconfig).
			Run("join", "member", "--cluster-kubeconfig", cluster.Kubeconfig, "--cluster-context", harness.HubContext)
		onHub := programs.Program("kubectl").Using(hub.Kubeconfig)
		onHub.Run("label", "cluster", "member", label+"=true")
		awaitKinds()
		job := createJob(tfJob(roles{"Worker": tf(1)}, kubeflowv1.RunPolicy{}))

		By("showing a stand-down on the Cluster")
		member := &clusterv1alpha1.Cluster{}
		Expect(hub.Get(ctx, client.ObjectKey{Name: "member"}, member)).To(Succeed())
		kubectl.Run("label", "crd", crd, "app.kubernetes.io/managed-by-")
		Eventually(eventsOf(hub, member)).Should(ContainElement(MatchRegexp("Warning TrainingControllerStoodDown: .*" + crd)))
		Expect(hub.Log()).To(ContainSubstring("was installed by someone else"))
		kubectl.Run("label", "crd", crd, "app.kubernetes.io/managed-by=flotilla")

		By("losing the label")
		onHub.Run("label", "cluster", "member", label+"-")
		Eventually(leaseHolder).Should(BeEmpty())
		setPodStatus(running(0))
		Consistently(statusOf(job)).Should(beIn(kubeflowv1.Created))

		By("having the label, but no training")
		hub.Crash(ctx, "--disable=queueing,training")
		onHub.Run("label", "cluster", "member", label+"=true")
		Consistently(leaseHolder).Should(BeEmpty())
	})
})
