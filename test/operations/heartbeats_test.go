package operations

import (
	"fmt"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
	"github.com/flotilla-federation/flotilla/test/harness"
)

var _ = Describe("A pull agent in a large fleet", func() {
	It("stays Ready between rare renewals of its Lease, and is missed when it stops", func() {
		const others = 150
		member := harness.StartLoneMember(programs, 1)
		// An agent may be silent for 8 s, and renews its Lease after 15 s.
		hub := harness.StartReplicas(ctx, programs, harness.StartEtcd(programs, 1), 1,
			"--cluster-status-update-frequency=2s", "--cluster-failure-threshold=1s").All[0]
		for i := range others {
			Expect(hub.Create(ctx, &clusterv1alpha1.Cluster{
				ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint("idle", i)}, Spec: clusterv1alpha1.ClusterSpec{SyncMode: clusterv1alpha1.Pull},
			})).To(Succeed())
		}
		Eventually(harness.List[clusterv1alpha1.Cluster](hub.Server), harness.Patience, time.Second).Should(HaveEach(HaveField("Spec.Taints", Not(BeEmpty()))))
		member.AwaitReady(ctx)

		member.MustCreate(harness.AgentNamespace.Object(), programs.AgentSecret(hub.Server))
		agent := programs.Program("flotilla-agent").Using(member.Kubeconfig).
			Process("--cluster-name=east", "--hub-secret=agent/hub", "--health-address=127.0.0.1:"+harness.FreePort())
		conditions := func() ([]metav1.Condition, error) {
			var cluster clusterv1alpha1.Cluster
			err := hub.Get(ctx, client.ObjectKey{Name: "east"}, &cluster)
			return cluster.Status.Conditions, err
		}
		ready := func(status metav1.ConditionStatus) OmegaMatcher {
			return ContainElement(And(HaveField("Type", clusterv1alpha1.ConditionReady), HaveField("Status", status)))
		}
		lease := func() (coordinationv1.LeaseSpec, error) {
			var lease coordinationv1.Lease
			err := hub.Get(ctx, client.ObjectKey{Namespace: "karmada-cluster", Name: "east"}, &lease)
			return lease.Spec, err
		}
		Eventually(conditions, harness.Patience).Should(ready(metav1.ConditionTrue))
		Eventually(lease).Should(HaveField("LeaseDurationSeconds", HaveValue(BeEquivalentTo(21))))

		first, err := lease()
		Expect(err).NotTo(HaveOccurred())
		renewals := sets.New[string]()
		Consistently(func() ([]metav1.Condition, error) {
			if now, err := lease(); err == nil {
				renewals.Insert(now.RenewTime.String())
			}
			return conditions()
		}, 15*time.Second, 200*time.Millisecond).Should(ready(metav1.ConditionTrue))
		Expect(renewals.Len()).To(BeNumerically("<=", 3))
		Eventually(lease).Should(HaveField("RenewTime.Time", BeTemporally(">", first.RenewTime.Time)))

		agent.Stop()
		Eventually(conditions, harness.Patience).Should(ready(metav1.ConditionUnknown))
	})
})
