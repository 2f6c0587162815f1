// Package e2e tests the real programs from outside, against one sandbox.
package e2e

import (
	"context"
	"flag"
	"fmt"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/util/rand"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/yaml"

	"github.com/flotilla-federation/flotilla/test/harness"
)

const checkout = "../.."

var (
	ctx context.Context

	sandbox                       *harness.Sandbox
	hub, m1, m2, m3, m4           *harness.Server
	flotilla, karmadactl, kubectl harness.Command

	// ns is the running spec's own namespace.
	ns harness.Namespace
)

func TestE2E(t *testing.T) {
	ctx = t.Context()
	log.SetLogger(GinkgoLogr)
	RegisterFailHandler(Fail)
	SetDefaultEventuallyTimeout(time.Minute)
	SetDefaultEventuallyPollingInterval(100 * time.Millisecond)
	SetDefaultConsistentlyDuration(time.Second)
	SetDefaultConsistentlyPollingInterval(100 * time.Millisecond)
	// A run can be repeated in the same order. -ginkgo.seed chooses another.
	config, reporter := GinkgoConfiguration()
	config.RandomSeed = 1798209467
	flag.Visit(func(given *flag.Flag) {
		if given.Name == "ginkgo.seed" {
			config, _ = GinkgoConfiguration()
		}
	})
	RunSpecs(t, "End to end", config, reporter)
}

var _ = BeforeSuite(func() {
	programs := harness.Build(checkout)
	sandbox = harness.StartSandbox(programs)
	hub, m1, m2, m3, m4 = sandbox.Hub, sandbox.Members[0], sandbox.Members[1], sandbox.Members[2], sandbox.Spare
	flotilla = programs.Program("flotilla")
	karmadactl = programs.Program("karmadactl").Using(hub.Kubeconfig)
	kubectl = programs.Program("kubectl").Using(hub.Kubeconfig)
	Expect(hub.Create(ctx, probes.Object())).To(Succeed())
})

var _ = BeforeEach(func() {
	for _, member := range sandbox.Members {
		awaitSchedulable(member)
	}
	ns = harness.Namespace("e2e-" + rand.String(6))
	create(ns.Object())
})

var _ = JustAfterEach(func() {
	if !CurrentSpecReport().Failed() {
		return
	}
	bindings, err := bindingsIn(string(ns))
	for i := range bindings {
		bindings[i].ManagedFields = nil
	}
	text, _ := yaml.Marshal(bindings)
	AddReportEntry("Bindings", fmt.Sprintf("%s(error: %v)", text, err))
	lines := strings.Split(sandbox.HubLog(), "\n")
	AddReportEntry("The end of the hub's log", strings.Join(lines[max(0, len(lines)-40):], "\n"))
})

// inNamespace gives the option, and here the flag, that limit a request to the spec's namespace.
func inNamespace() client.InNamespace { return client.InNamespace(ns) }
func here() string                    { return "--namespace=" + string(ns) }
