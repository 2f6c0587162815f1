package interpreter

import (
	"crypto/sha256"
	"fmt"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	workv1alpha2 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha2"
)

// MaxComponentName is the longest name that a binding takes for a component.
const MaxComponentName = 32

var (
	flinkKind   = schema.GroupKind{Group: "flink.apache.org", Kind: "FlinkDeployment"}
	volcanoKind = schema.GroupKind{Group: "batch.volcano.sh", Kind: "Job"}
)

var bundled = map[schema.GroupKind]Layer{
	flinkKind:   flinkLayer,
	volcanoKind: volcanoLayer,

	{Group: "autoscaling.x-k8s.io", Kind: "ProvisioningRequest"}: provisioningLayer,
}

// Bundled returns what the hub knows of another project's kind. For most, that is the zero Layer.
func Bundled(kind schema.GroupKind) Layer { return bundled[kind] }

func newComponent(name string, replicas int32, needs workv1alpha2.PodRequirements) workv1alpha2.Component {
	if len(name) > MaxComponentName {
		hash := sha256.Sum256([]byte(name))
		name = fmt.Sprintf("%s-%x", strings.ToValidUTF8(name[:MaxComponentName-9], ""), hash[:4])
	}
	component := workv1alpha2.Component{Name: name, Replicas: replicas}
	if asksAnything(needs) {
		component.ReplicaRequirements = &needs
	}
	return component
}

// mirroring gives a template the status of its least advanced copy, with these counters summed. It suits kinds that
// mostly run in one cluster.
func mirroring(counters ...string) func(*unstructured.Unstructured, Fleet) (map[string]any, error) {
	return func(template *unstructured.Unstructured, fleet Fleet) (map[string]any, error) {
		copies, err := copiesOf(template, fleet)
		if err != nil {
			return nil, err
		}
		stored, status := fields(template.Object).child("status"), copies.leastAdvanced()
		for _, counter := range counters {
			status = copies.withSum(status, counter == "running", counter)
		}
		return copies.withObservedGeneration(copies.withConditions(status, stored, apiextensionsv1.JSONSchemaProps{}), stored), nil
	}
}
