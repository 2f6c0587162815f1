package e2e

import (
	"path/filepath"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/flotilla-federation/flotilla/test/harness"
)

var _ = Describe("The examples", func() {
	dir := harness.Example(".")
	files, _ := filepath.Glob(filepath.Join(dir, "*.yaml"))

	It("are all covered here", func() {
		Expect(files).NotTo(BeEmpty())
		// Those in subfolders have specs of their own.
		Expect(filepath.Glob(filepath.Join(dir, "*.*"))).To(Equal(files))
	})

	It("include a valid rebalancer", func() {
		kubectl.Run("apply", "--dry-run=server", "--filename", filepath.Join(dir, "failover", "rebalancer.yaml"))
	})

	// These bring their own CRD, and no script.
	plain := []string{filepath.Join(dir, "custom-kinds", "scalable.yaml"), filepath.Join(dir, "custom-kinds", "gang.yaml")}
	for _, file := range append(plain, files...) {
		It("apply in full: "+filepath.Base(file), func() {
			DeferCleanup(func() { kubectl.Run("delete", "--filename", file, here(), "--ignore-not-found") })
			// A custom resource is rejected until the CRD before it is served.
			Eventually(func() harness.Result { return kubectl.Try("apply", "--filename", file, here()) }).Should(HaveField("Code", 0))

			var applied unstructured.UnstructuredList
			Expect(applied.UnmarshalJSON([]byte(kubectl.Run("get", "--filename", file, here(), "--output=json")))).To(Succeed())
			templates := slices.DeleteFunc(applied.Items, func(obj unstructured.Unstructured) bool {
				return strings.HasSuffix(obj.GroupVersionKind().Group, ".karmada.io") || obj.GetKind() == "Namespace" || obj.GetKind() == "PriorityClass"
			})
			Expect(templates).NotTo(BeEmpty())
			for _, template := range templates {
				Eventually(bindingOf(&template)).Should(And(beScheduled(), beFullyApplied()), template.GetName())
			}
		})
	}
})
