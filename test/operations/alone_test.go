package operations

import (
	"net/http"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	coordinationv1 "k8s.io/api/coordination/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	election "github.com/flotilla-federation/flotilla/pkg/kube/leader"
	"github.com/flotilla-federation/flotilla/test/harness"
)

var _ = Describe("A hub with its own keys on an external etcd", func() {
	It("outlasts an outage of etcd, and exits only when another has taken its lease", func() {
		const ns = harness.Namespace("alone")
		etcd, data := harness.StartEtcd(programs, 1), harness.TempDir()
		member := harness.StartLoneMember(programs, 1)
		process := programs.Program("flotilla").Process(append(etcd.HubFlags(), "serve", "--data-dir", data, "--secure-port", harness.FreePort(),
			"--leader-elect-lease-duration=9s", "--leader-elect-renew-deadline=8s", "--leader-elect-retry-period=300ms")...)
		kubeconfig := filepath.Join(data, "admin.kubeconfig")
		Eventually(kubeconfig, harness.Patience).Should(BeARegularFile())
		hub := harness.Connect(kubeconfig, harness.HubContext)
		hub.AwaitReady(ctx)
		member.AwaitReady(ctx)
		programs.Program("karmadactl").Using(kubeconfig).Run("join", member.Name, "--cluster-kubeconfig", member.Kubeconfig, "--cluster-context", member.Name)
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
		for _, obj := range []client.Object{harness.PolicyFor(config).Object(), config} {
			Expect(hub.Create(ctx, obj)).To(Succeed())
		}
		Eventually(member.Get).WithArguments(ctx, client.ObjectKeyFromObject(config), config).Should(Succeed())

		lease := &coordinationv1.Lease{ObjectMeta: harness.Namespace(election.LeaseNamespace).Meta(election.LeaseName)}
		Expect(hub.Patch(ctx, lease, client.RawPatch(types.MergePatchType, []byte(`{"spec": {"holderIdentity": "`+strings.TrimPrefix(hub.Config.Host, "https://")+`_another"}}`)))).To(Succeed())
		Expect(process.AwaitExit()).To(Equal(1))
		Expect(process.Log()).To(ContainSubstring("this hub lost its lease: its holder is now"))
	})
})
