package e2e

import (
	"bytes"
	"encoding/base64"
	"errors"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/client-go/rest"

	"github.com/flotilla-federation/flotilla/test/harness"
)

// ignoreRemoved lets a walk go on past a file that the running etcd has just removed.
func ignoreRemoved(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

// filesWith returns the files below a folder that contain some text.
func filesWith(dir, text string) (found []string) {
	GinkgoHelper()
	Expect(filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return ignoreRemoved(err)
		}
		content, err := os.ReadFile(path)
		if bytes.Contains(content, []byte(text)) {
			found = append(found, path)
		}
		return ignoreRemoved(err)
	})).To(Succeed())
	return found
}

var _ = Describe("The hub's defences", func() {
	It("show an anonymous user its health and nothing else", func() {
		anonymous := rest.AnonymousClientConfig(hub.Config)
		for _, path := range []string{"/healthz", "/livez", "/readyz"} {
			Expect(harness.Fetch(ctx, anonymous, path)).To(HaveField("Code", http.StatusOK), path)
		}
		for _, path := range []string{"/version", "/apis", "/metrics", "/openapi/v3", "/api/v1/secrets", "/apis/work.karmada.io/v1alpha1/works"} {
			Expect(harness.Fetch(ctx, anonymous, path)).To(HaveField("Code", BeElementOf(http.StatusUnauthorized, http.StatusForbidden)), path)
		}
	})

	It("let a user do only what a role grants", func() {
		user := "--as=" + grant(string(ns), harness.Allow("", "configmaps", "list"))
		kubectl.Run("get", "configmaps", user, here())
		Expect(kubectl.Fail("get", "configmaps", user, "-n", "default")).To(ContainSubstring("Forbidden"))
		Expect(kubectl.Fail("get", "secrets", user, here())).To(ContainSubstring("Forbidden"))
		Expect(kubectl.Fail("get", "clusters", user)).To(ContainSubstring("Forbidden"))
	})

	It("keep a propagated Secret's text out of the data folder and the log", func() {
		public, private := rand.String(30), rand.String(30)
		secret := ns.Secret("secret", private)
		propagate(harness.PolicyFor(secret, ns.ConfigMap("control", public)))
		Eventually(bindingOf(secret)).Should(beFullyApplied())
		Expect(now(on(m1, secret)).Data).To(Equal(secret.Data))

		Expect(filesWith(sandbox.DataDir(), public)).NotTo(BeEmpty(), "the search must find what is not encrypted")
		for _, form := range []string{private, base64.StdEncoding.EncodeToString([]byte(private))} {
			Expect(filesWith(sandbox.DataDir(), form)).To(BeEmpty())
			Expect(sandbox.HubLog()).NotTo(ContainSubstring(form))
		}
	})

	It("keep every file in the data folder private", func() {
		modes := map[string]fs.FileMode{}
		Expect(filepath.Walk(sandbox.DataDir(), func(path string, info fs.FileInfo, err error) error {
			if err == nil && (info.IsDir() || info.Mode().IsRegular()) {
				modes[path] = info.Mode().Perm() & 0o077
			}
			return ignoreRemoved(err)
		})).To(Succeed())
		Expect(modes).To(And(HaveKey(HaveSuffix("admin.kubeconfig")), HaveEach(BeZero())))
	})
})
