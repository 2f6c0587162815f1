package harness

import (
	"context"
	"os"
	"path/filepath"

	"github.com/onsi/ginkgo/v2"
	"github.com/onsi/gomega"
	"github.com/onsi/gomega/gexec"
)

// Hub is a running `flotilla serve` with no members.
type Hub struct {
	*Server

	flotilla  Command
	dir, port string
	session   *gexec.Session
}

// StartHub starts a hub that lasts until the running spec, ordered container or suite ends.
func StartHub(ctx context.Context, programs Programs, flags ...string) *Hub {
	ginkgo.GinkgoHelper()
	h := &Hub{flotilla: programs.Program("flotilla"), dir: TempDir(), port: FreePort()}
	h.Start(ctx, flags...)
	ginkgo.DeferCleanup(func() { stop(h.session) })
	return h
}

// Crash kills the hub with SIGKILL, and starts it again on the same data and port with these flags.
func (h *Hub) Crash(ctx context.Context, flags ...string) {
	ginkgo.GinkgoHelper()
	h.Kill()
	h.Start(ctx, flags...)
}

// Kill is the first half of Crash.
func (h *Hub) Kill() {
	ginkgo.GinkgoHelper()
	h.session.Kill().Wait(Patience)
}

// Log returns what the hub has logged since it last started.
func (h *Hub) Log() string { return string(h.session.Err.Contents()) }

// Start is the second half of Crash. It waits until the hub is ready.
func (h *Hub) Start(ctx context.Context, flags ...string) {
	ginkgo.GinkgoHelper()
	var err error
	h.session, err = gexec.Start(h.flotilla.command(append([]string{"serve", "--data-dir", h.dir, "--secure-port", h.port}, flags...)...), nil, nil)
	gomega.Expect(err).NotTo(gomega.HaveOccurred())
	if h.Server == nil {
		kubeconfig := filepath.Join(h.dir, "admin.kubeconfig")
		gomega.Eventually(os.Stat, Patience).WithArguments(kubeconfig).ShouldNot(gomega.BeNil(), h.Log)
		h.Server = Connect(kubeconfig, HubContext)
	}
	h.AwaitReady(ctx)
}
