package e2e

import (
	"os"
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gexec"
	"github.com/onsi/gomega/types"

	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
	"github.com/flotilla-federation/flotilla/test/harness"
)

var _ = Describe("flotilla serve", func() {
	oneLineError := func(mention string) types.GomegaMatcher {
		return And(MatchRegexp(`\A[^\n]+\n\z`), ContainSubstring(mention))
	}

	It("runs outside the checkout, shuts down cleanly, and rejects data of a newer format", func() {
		dir := filepath.Join(harness.TempDir(), "hub")
		args := []string{"serve", "--data-dir", dir, "--secure-port", harness.FreePort()}
		session := flotilla.Start(args...)
		kubeconfig := filepath.Join(dir, "admin.kubeconfig")
		Eventually(kubeconfig, harness.Patience).Should(BeARegularFile())
		server := harness.Connect(kubeconfig, harness.HubContext)
		server.AwaitReady(ctx)
		Expect(server.Create(ctx, harness.PolicyFor(harness.Namespace("default").ConfigMap("config", "")).Object())).To(Succeed())
		works, err := server.Watch(ctx, &workv1alpha1.WorkList{})
		Expect(err).NotTo(HaveOccurred())
		defer works.Stop()

		Eventually(session.Terminate(), harness.Patience).Should(gexec.Exit(0))

		Expect(os.WriteFile(filepath.Join(dir, "format"), []byte("999\n"), 0o600)).To(Succeed())
		Expect(flotilla.Fail(args...)).To(oneLineError("999"))
	})

	It("rejects a data folder that is in use", func() {
		Expect(flotilla.Fail("serve", "--data-dir", sandbox.DataDir(), "--secure-port", harness.FreePort())).To(oneLineError(sandbox.DataDir()))
		hub.AwaitReady(ctx)
	})

	It("rejects a port that is in use", func() {
		port, _ := harness.TakePort()
		Expect(flotilla.Fail("serve", "--data-dir", filepath.Join(harness.TempDir(), "hub"), "--secure-port", port)).To(oneLineError(port))
	})

	It("has Prometheus metrics of its own and of the API server", func() {
		Eventually(copies(ns.Object())).Should(Equal("x/x/x"))
		Expect(hub.Metrics("")).To(ContainElements(MatchRegexp(`^flotilla_works [1-9]`), HavePrefix("apiserver_request_total{")))
	})
})
