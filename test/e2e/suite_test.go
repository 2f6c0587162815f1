// Package e2e tests the real programs from outside, against one sandbox.
package e2e

import (
	"context"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	"k8s.io/apimachinery/pkg/util/rand"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-federation/flotilla/test/harness"
)

const checkout = "../.."

var (
	ctx context.Context

	sandbox                       *harness.Sandbox
	hub, m1, m2, m3, m4           *harness.Server
	flotilla, karmadactl, kubectl harness.Command
	flotillaAgent                 harness.Command

	// ns is the running spec's own namespace.
	ns harness.Namespace
)

func TestE2E(t *testing.T) {
	ctx = t.Context()
	harness.RunSuite(t, "End to end")
}

var _ = BeforeSuite(func() {
	programs := harness.Build(checkout)
	sandbox = harness.StartSandbox(programs)
	hub, m1, m2, m3, m4 = sandbox.Hub, sandbox.Members[0], sandbox.Members[1], sandbox.Members[2], sandbox.Spare
	flotilla = programs.Program("flotilla")
	flotillaAgent = programs.Program("flotilla-agent")
	karmadactl = programs.Program("karmadactl").Using(hub.Kubeconfig)
	kubectl = programs.Program("kubectl").Using(hub.Kubeconfig)
	hub.MustCreate(probes.Object())
})

var _ = BeforeEach(func() {
	for _, member := range sandbox.Members {
		// The hub's cache lags behind its API, so it may not know yet that a member has just recovered.
		if cluster := now(on(hub, clusterOf(member))); !cluster.IsReady() || len(cluster.Spec.Taints) > 0 {
			awaitSchedulable(member)
			awaitClustersSeen()
		}
	}
	ns = harness.Namespace("e2e-" + rand.String(6))
	create(ns.Object())
})

var _ = JustAfterEach(func() { sandbox.ReportFailure(ns) })

// inNamespace gives the option, and here the flag, that limit a request to the spec's namespace.
func inNamespace() client.InNamespace { return client.InNamespace(ns) }
func here() string                    { return "--namespace=" + string(ns) }
