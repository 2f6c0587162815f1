package operations

import (
	"net/http"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	coordinationv1 "k8s.io/api/coordination/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	election "github.com/flotilla-federation/flotilla/pkg/kube/leader"
	"github.com/flotilla-federation/flotilla/test/harness"
)

var _ = Describe("A hub with its own keys on an external etcd", func() {
	It("outlasts an outage of etcd, and exits only when another has taken its lease", func() {
		const ns = harness.Namespace("alone")
		etcd, member := harness.StartEtcd(programs, 1), harness.StartLoneMember(programs, 1)
		hub := harness.StartLoneHub(programs, append(etcd.HubFlags(), harness.LeaseFlags...)...)
		hub.AwaitReady(ctx)
		member.AwaitReady(ctx)
		programs.Join(hub.Server, member.Server)
		Expect(hub.Create(ctx, ns.Object())).To(Succeed())
		Eventually(member.Get).WithArguments(ctx, client.ObjectKeyFromObject(ns.Object()), ns.Object()).Should(Succeed())
		works := func() (harness.Response, error) {
			return harness.Fetch(ctx, hub.Config, "/apis/work.karmada.io/v1alpha1/works")
		}

		etcd.Members[0].Pause()
		Eventually(works).Should(HaveField("Body", ContainSubstring("no leader")))
		etcd.Members[0].Resume()
		Eventually(works).Should(HaveField("Code", http.StatusOK))
		config := ns.ConfigMap("config", "1")
		hub.MustCreate(harness.PolicyFor(config).Object(), config)
		Eventually(member.Get).WithArguments(ctx, client.ObjectKeyFromObject(config), config).Should(Succeed())

		lease := &coordinationv1.Lease{ObjectMeta: harness.Namespace(election.LeaseNamespace).Meta(election.LeaseName)}
		hub.MustPatch(lease, `{"spec": {"holderIdentity": "%s_another"}}`, strings.TrimPrefix(hub.Config.Host, "https://"))
		Expect(hub.AwaitExit()).To(Equal(1))
		Expect(hub.Log()).To(ContainSubstring("this hub lost its lease: its holder is now"))
	})
})
