package e2e

import (
	"path/filepath"
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	policyv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/policy/v1alpha1"
	"github.com/flotilla-federation/flotilla/test/harness"
)

var _ = Describe("The examples", func() {
	dir, _ := filepath.Abs(filepath.Join(checkout, "artifacts", "examples"))
	files, _ := filepath.Glob(filepath.Join(dir, "*.yaml"))

	It("are all covered here", func() {
		Expect(files).NotTo(BeEmpty())
		// Those in subfolders have specs of their own.
		Expect(filepath.Glob(filepath.Join(dir, "*.*"))).To(Equal(files))
	})

	for _, file := range files {
		It("apply in full: "+filepath.Base(file), func() {
			DeferCleanup(func() { kubectl.Run("delete", "--filename", file, here(), "--ignore-not-found") })
			// A custom resource is refused until the CRD before it is served.
			Eventually(func() harness.Result { return kubectl.Try("apply", "--filename", file, here()) }).Should(HaveField("Code", 0))

			var applied unstructured.UnstructuredList
			Expect(applied.UnmarshalJSON([]byte(kubectl.Run("get", "--filename", file, here(), "--output=json")))).To(Succeed())
			templates := slices.DeleteFunc(applied.Items, func(obj unstructured.Unstructured) bool {
				return obj.GroupVersionKind().Group == policyv1alpha1.GroupVersion.Group || obj.GetKind() == "Namespace"
			})
			Expect(templates).NotTo(BeEmpty())
			for _, template := range templates {
				Eventually(bindingOf(&template)).Should(And(beScheduled(), beFullyApplied()), template.GetName())
			}
		})
	}
})
