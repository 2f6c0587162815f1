// Package gitops tests a sandbox with the clients that deliver manifests: Helm, kubectl and Flux's apply engine.
package gitops

import (
	"context"
	"path/filepath"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/flotilla-federation/flotilla/test/harness"
)

const checkout = "../.."

var (
	ctx context.Context

	sandbox       *harness.Sandbox
	hub           *harness.Server
	helm, kubectl harness.Command
	flux          engine

	// ns is the running spec's own namespace. It goes with the sandbox.
	ns harness.Namespace
)

func TestGitOps(t *testing.T) {
	ctx = t.Context()
	harness.RunSuite(t, "GitOps")
}

var _ = BeforeSuite(func() {
	Expect(filepath.Join(checkout, "bin", "tools", "helm")).To(BeAnExistingFile(), "make test-gitops installs it")
	programs := harness.Build(checkout)
	sandbox = harness.StartSandbox(programs)
	hub = sandbox.Hub
	kubectl = programs.Program("kubectl").Using(hub.Kubeconfig)
	helm = programs.Program("../tools/helm").Using(hub.Kubeconfig)
	flux = newEngine(serviceAccount())
})

var _ = BeforeEach(func() { ns = hub.NewNamespace("gitops") })

var _ = JustAfterEach(func() { sandbox.ReportFailure(ns) })

func here() string { return "--namespace=" + string(ns) }

func testdata(name string) string { return harness.Path("test", "gitops", "testdata", name) }
