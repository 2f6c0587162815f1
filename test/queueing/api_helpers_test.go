package queueing

import (
	"fmt"
	"net/http"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/flotilla-federation/flotilla/test/harness"
)

const (
	olderAPI  = "kueue.x-k8s.io/v1beta1"
	storedAPI = "kueue.x-k8s.io/v1beta2"
	// onePodSet is the least that a Workload's spec needs.
	onePodSet = `podSets: [{template: {}}]`
)

var bothAPIs = []string{olderAPI, storedAPI}

// apiObject builds an object as a user writes it, which a Go type could not always hold. Its name is the spec's own.
func apiObject(apiVersion, kind, body string) *unstructured.Unstructured {
	GinkgoHelper()
	obj := &unstructured.Unstructured{}
	Expect(yaml.Unmarshal(fmt.Appendf(nil, "{apiVersion: %s, kind: %s, %s}", apiVersion, kind, body), obj)).To(Succeed())
	obj.SetName(uniqueName("api"))
	if kind == "Workload" || kind == "LocalQueue" || kind == "ProvisioningRequest" {
		obj.SetNamespace(string(ns))
	}
	return obj
}

// apiRead reads an object in one version.
func apiRead(apiVersion string, obj *unstructured.Unstructured) map[string]any {
	GinkgoHelper()
	read := &unstructured.Unstructured{}
	read.SetAPIVersion(apiVersion)
	read.SetKind(obj.GetKind())
	Expect(hub.Get(ctx, client.ObjectKeyFromObject(obj), read)).To(Succeed())
	return read.Object
}

// apiPatch merges YAML into an object, or into its status if it starts with that.
func apiPatch(api client.Client, obj *unstructured.Unstructured, body string) error {
	GinkgoHelper()
	raw, err := yaml.YAMLToJSON([]byte("{" + body + "}"))
	Expect(err).NotTo(HaveOccurred())
	patch := client.RawPatch(types.MergePatchType, raw)
	if !strings.HasPrefix(body, "status") {
		return api.Patch(ctx, obj.DeepCopy(), patch)
	}
	return api.Status().Patch(ctx, obj.DeepCopy(), patch)
}

// haveAt matches JSON content that has this YAML at a dotted path. Null means absent.
func haveAt(path, want string) OmegaMatcher {
	return WithTransform(func(content map[string]any) ([]byte, error) {
		value, _, err := unstructured.NestedFieldNoCopy(content, strings.Split(path, ".")...)
		if err != nil {
			return nil, err
		}
		return yaml.Marshal(value)
	}, MatchYAML(want))
}

func beInvalidAt(text string) OmegaMatcher {
	return And(MatchError(apierrors.IsInvalid, "Invalid"), MatchError(ContainSubstring(text)))
}

func beForbiddenAt(text string) OmegaMatcher {
	return And(MatchError(apierrors.IsForbidden, "Forbidden"), MatchError(ContainSubstring(text)))
}

// apiWarnings are those that a client got, but for v1beta1's deprecation.
type apiWarnings []string

func (w *apiWarnings) HandleWarningHeader(_ int, _, text string) {
	if !strings.Contains(text, "deprecated") {
		*w = append(*w, text)
	}
}

// client returns a client whose warnings are added to w.
func (w *apiWarnings) client() client.Client {
	GinkgoHelper()
	config := rest.CopyConfig(hub.Config)
	config.WarningHandler = w
	return hub.ClientFor(config)
}

func warningsOf(request func(client.Client) error) []string {
	GinkgoHelper()
	var warnings apiWarnings
	Expect(request(warnings.client())).To(Succeed())
	return warnings
}

func servesGroup(group string) bool {
	GinkgoHelper()
	response, err := harness.Fetch(ctx, hub.Config, "/apis/"+group)
	Expect(err).NotTo(HaveOccurred())
	return response.Code != http.StatusNotFound
}
