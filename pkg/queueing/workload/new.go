package workload

import (
	"maps"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	kueue "github.com/flotilla-federation/flotilla/pkg/apis/external/kueue/v1beta2"
)

// New returns the Workload, still without owners or a priority, of a job or a pod that asks for these pod sets.
func New(name string, job metav1.Object, podSets []kueue.PodSet) (*kueue.Workload, error) {
	if _, problem := maxExecutionTime(job); problem != nil {
		return nil, problem
	}
	w := &kueue.Workload{ObjectMeta: metav1.ObjectMeta{Namespace: job.GetNamespace(), Name: name, Finalizers: []string{kueue.InUseFinalizer}}}
	Describe(w, job, podSets)
	return w, nil
}

// Describe makes a Workload request what a job does now, given its pod sets. The priority stays.
func Describe(w *kueue.Workload, job metav1.Object, podSets []kueue.PodSet) {
	w.Spec.PodSets, w.Spec.QueueName = podSets, job.GetLabels()[kueue.QueueLabel]
	// Admission has rejected a bad value.
	w.Spec.MaximumExecutionTimeSeconds, _ = maxExecutionTime(job)
	maps.DeleteFunc(w.Annotations, func(key, _ string) bool { return strings.HasPrefix(key, kueue.ProvisioningParameterPrefix) })
	for key, value := range job.GetAnnotations() {
		if strings.HasPrefix(key, kueue.ProvisioningParameterPrefix) {
			metav1.SetMetaDataAnnotation(&w.ObjectMeta, key, value)
		}
	}
}

// ValidateLabels checks the labels of a job or a pod that New reads.
func ValidateLabels(job metav1.Object) (problems field.ErrorList) {
	labels := job.GetLabels()
	for _, key := range []string{kueue.QueueLabel, kueue.PriorityClassLabel} {
		if name := labels[key]; name != "" {
			for _, message := range validation.IsDNS1123Subdomain(name) {
				problems = append(problems, field.Invalid(field.NewPath("metadata", "labels").Key(key), name, message))
			}
		}
	}
	if _, problem := maxExecutionTime(job); problem != nil {
		problems = append(problems, problem)
	}
	return problems
}

// maxExecutionTime returns the seconds that a job's label allows it, or nil.
func maxExecutionTime(job metav1.Object) (*int32, *field.Error) {
	text, set := job.GetLabels()[kueue.MaxExecutionTimeLabel]
	if !set {
		return nil, nil
	}
	seconds, err := strconv.ParseInt(text, 10, 32)
	if err != nil || seconds < 1 {
		return nil, field.Invalid(field.NewPath("metadata", "labels").Key(kueue.MaxExecutionTimeLabel), text, "must be a positive number of seconds")
	}
	return new(int32(seconds)), nil
}
