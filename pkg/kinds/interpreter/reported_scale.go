package interpreter

import "k8s.io/apimachinery/pkg/runtime"

// ReportedScale reads the status item of a Deployment: the copy's spec.replicas, and the generation of the template
// that the copy was made from. The generation is 0 if the item does not tell the count.
func ReportedScale(status *runtime.RawExtension) (replicas int32, templateGeneration int64) {
	item, err := readItem[deploymentItem](status)
	// A count of 0 is left out of an item, and a script's item may have none, so it is believed only with no pods.
	if err != nil || item.Desired == 0 && item.Replicas > 0 {
		return 0, 0
	}
	return item.Desired, item.TemplateGeneration
}
