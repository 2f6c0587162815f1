package jobs

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	kubeflowv1 "github.com/flotilla-federation/flotilla/pkg/apis/external/kubeflow/v1"
	kueue "github.com/flotilla-federation/flotilla/pkg/apis/external/kueue/v1beta2"
	"github.com/flotilla-federation/flotilla/pkg/kinds/training"
)

// trainingJob is the adapter of TFJob and PyTorchJob, which differ only in the field that holds their replica types.
type trainingJob struct{ replicaSpecs string }

var replicaOrder = []string{"chief", "master", "ps", "worker", "evaluator"}

func (trainingJob) suspendPath() []string { return []string{"spec", "runPolicy", "suspend"} }

func (trainingJob) foreign(job fields) bool {
	manager := job.text("spec", "runPolicy", "managedBy")
	return manager != "" && manager != training.ManagedByOperator
}

func (t trainingJob) parts(job fields) []part {
	specs := job.child("spec", t.replicaSpecs)
	var parts []part
	for _, key := range slices.Sorted(maps.Keys(specs)) {
		parts = append(parts, part{
			name: strings.ToLower(key), template: []string{"spec", t.replicaSpecs, key, "template"}, count: specs.number(1, key, "replicas"),
		})
	}
	slices.SortStableFunc(parts, func(a, b part) int {
		return cmp.Compare(slices.Index(replicaOrder, a.name), slices.Index(replicaOrder, b.name))
	})
	return parts
}

func (trainingJob) priorityClass(job fields) string {
	return job.text("spec", "runPolicy", "schedulingPolicy", "priorityClass")
}

// The counts of a job that has ended are final, and say nothing of what runs now.
func (trainingJob) progress(job fields) progress {
	if message, ended := job.holds(string(kubeflowv1.Succeeded)); ended {
		return progress{outcome: kueue.ReasonSucceeded, message: message}
	}
	if message, ended := job.holds(string(kubeflowv1.Failed)); ended {
		return progress{outcome: kueue.ReasonFailed, message: message}
	}
	statuses := job.child("status", "replicaStatuses")
	for replicaType := range statuses {
		if statuses.number(0, replicaType, "active") > 0 {
			return progress{active: true}
		}
	}
	return progress{}
}

func (trainingJob) reset(job fields) { delete(job.child("status"), "startTime") }

func (trainingJob) validate(fields) field.ErrorList { return nil }
