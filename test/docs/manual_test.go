package docs

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/flotilla-federation/flotilla/test/harness"
)

// walkthroughs are the guides that run on the tutorial's sandbox.
var walkthroughs = []string{"ship-an-application", "install-an-add-on", "maintain-a-cluster", "share-gpus"}

// notForTheHub are the groups of configuration files, and of the kinds that only another cluster serves.
var notForTheHub = []string{"apiserver.config.k8s.io", "audit.k8s.io", "kustomize.toolkit.fluxcd.io"}

var (
	hereDocument = regexp.MustCompile(`(?ms)<<EOF\n(.*?)^EOF$`)
	apiVersion   = regexp.MustCompile(`(?m)^apiVersion:`)
)

// manifests returns the whole objects in a page's YAML blocks and here-documents.
func (p page) manifests() []string {
	var manifests []string
	for _, b := range p.blocks {
		if b.language == "yaml" {
			manifests = append(manifests, strings.Split(b.text, "\n---\n")...)
		}
		for _, match := range hereDocument.FindAllStringSubmatch(b.text, -1) {
			manifests = append(manifests, strings.Split(match[1], "\n---\n")...)
		}
	}
	return slices.DeleteFunc(manifests, func(text string) bool { return !apiVersion.MatchString(text) })
}

func TestManual(t *testing.T) { harness.RunSuite(t, "Manual") }

var reader *terminal

// The tutorial is the suite's set-up, because it starts the sandbox.
var _ = BeforeSuite(func() {
	reader = &terminal{shell: harness.Build(checkout).Shell()}
	reader.follow("docs/getting-started.md")
})

var _ = Describe("The manual", func() {
	for _, name := range walkthroughs {
		It("shows what happens in the guide "+name, func() { reader.follow("docs/guides/" + name + ".md") })
	}

	It("has only manifests that a hub accepts without a warning", func() {
		pages, err := readPages()
		Expect(err).NotTo(HaveOccurred())

		By("creating the objects that some of them refer to")
		reader.run("kubectl create deployment web --image nginx")
		workerPool, err := os.ReadFile(filepath.Join(checkout, "artifacts/examples/custom-kinds/worker-pool.yaml"))
		Expect(err).NotTo(HaveOccurred())
		// It is accepted whole only once its CRD is served.
		Eventually(reader.try).WithArguments("kubectl apply -f -", string(workerPool)).Should(HaveField("Code", 0))

		namespaces := []string{"", "default", "karmada-system"}
		var accepted int
		var rejected []string
		for _, p := range pages {
			for _, manifest := range p.manifests() {
				var obj metav1.PartialObjectMetadata
				Expect(yaml.Unmarshal([]byte(manifest), &obj)).To(Succeed(), p.path)
				if slices.Contains(notForTheHub, obj.GroupVersionKind().Group) {
					continue
				}
				if !slices.Contains(namespaces, obj.Namespace) {
					reader.run("kubectl create namespace " + obj.Namespace)
					namespaces = append(namespaces, obj.Namespace)
				}
				// An object of this name may exist, so only one with no name is created.
				verb := "apply --server-side --force-conflicts"
				if obj.Name == "" {
					verb = "create"
				}
				result := reader.try("kubectl "+verb+" --dry-run=server --warnings-as-errors -f -", manifest)
				if result.Code == 0 {
					accepted++
				} else {
					rejected = append(rejected, p.path+": "+result.Stderr)
				}
			}
		}
		Expect(rejected).To(BeEmpty())
		Expect(accepted).To(BeNumerically(">", len(walkthroughs)))
	})
})
