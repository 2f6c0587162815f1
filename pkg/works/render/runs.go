package render

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	flotillav1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/flotilla/v1alpha1"
	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/kinds/interpreter"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/binding"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/withdrawal"
)

// askLastStatus tells the agent of a job's terminating Work how much of the copy's progress the hub has stored.
func (in Input) askLastStatus(work *workv1alpha1.Work, entry withdrawal.Entry) {
	if binding.Stopping(in.Binding, entry.Cluster) && in.Binding.Spec.Resource.UID == entry.TemplateUID {
		pods := binding.RunOn(in.Binding, entry.Cluster).Pods
		work.Annotations[flotillav1alpha1.CountedAnnotation] = interpreter.Progress{Succeeded: pods.Succeeded, Failed: pods.Failed}.Counts()
	}
}

// expires reports whether the member will delete a Work's copy some time after it has finished.
func expires(work *workv1alpha1.Work) bool {
	manifest, ok := work.Spec.Workload.Manifests[0].Object.(*unstructured.Unstructured)
	return ok && interpreter.Expires(manifest)
}
