package deletion

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
)

// Used is the reason for retaining a copy that a retained workload needs.
func Used(by string) string { return "the retained " + by + " uses it" }

// SelectsPodsOf reports whether an object is a Service for the pods of a workload.
func SelectsPodsOf(service, workload *unstructured.Unstructured) bool {
	selector, _, _ := unstructured.NestedStringMap(service.Object, "spec", "selector")
	pods, found, _ := unstructured.NestedStringMap(workload.Object, "spec", "template", "metadata", "labels")
	if !found {
		pods = workload.GetLabels()
	}
	return len(selector) > 0 && labels.SelectorFromSet(selector).Matches(labels.Set(pods))
}
