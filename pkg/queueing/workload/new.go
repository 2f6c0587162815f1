package workload

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	schedulingv1 "k8s.io/api/scheduling/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/controller-runtime/pkg/client"

	kueue "github.com/flotilla-federation/flotilla/pkg/apis/external/kueue/v1beta2"
)

// New returns the Workload, still without owners, of a job or a pod that asks for these pod sets.
func New(ctx context.Context, reader client.Reader, name string, job metav1.Object, podSets []kueue.PodSet) (*kueue.Workload, error) {
	w := &kueue.Workload{
		ObjectMeta: metav1.ObjectMeta{Namespace: job.GetNamespace(), Name: name, Finalizers: []string{kueue.InUseFinalizer}},
		Spec:       kueue.WorkloadSpec{QueueName: job.GetLabels()[kueue.QueueLabel], PodSets: podSets},
	}
	for key, value := range job.GetAnnotations() {
		if strings.HasPrefix(key, kueue.ProvisioningParameterPrefix) {
			metav1.SetMetaDataAnnotation(&w.ObjectMeta, key, value)
		}
	}
	var problem *field.Error
	if w.Spec.MaximumExecutionTimeSeconds, problem = MaxExecutionTime(job); problem != nil {
		return nil, problem
	}
	return w, prioritize(ctx, reader, &w.Spec, job.GetLabels()[kueue.PriorityClassLabel])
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
	if _, problem := MaxExecutionTime(job); problem != nil {
		problems = append(problems, problem)
	}
	return problems
}

// MaxExecutionTime returns the seconds that a job's label allows it, or nil.
func MaxExecutionTime(job metav1.Object) (*int32, *field.Error) {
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

// prioritize takes the priority from the WorkloadPriorityClass, else the pods' PriorityClass, else the default one.
func prioritize(ctx context.Context, reader client.Reader, spec *kueue.WorkloadSpec, workloadClass string) error {
	if workloadClass != "" {
		var class kueue.WorkloadPriorityClass
		if err := reader.Get(ctx, client.ObjectKey{Name: workloadClass}, &class); err != nil {
			return fmt.Errorf("reading the WorkloadPriorityClass %s: %w", workloadClass, err)
		}
		spec.Priority = &class.Value
		spec.PriorityClassRef = &kueue.PriorityClassRef{Group: kueue.GroupVersion.Group, Kind: "WorkloadPriorityClass", Name: class.Name}
		return nil
	}
	class, err := podClass(ctx, reader, spec.PodSets)
	if spec.Priority = new(int32(0)); class != nil {
		spec.Priority = &class.Value
		spec.PriorityClassRef = &kueue.PriorityClassRef{Group: schedulingv1.GroupName, Kind: "PriorityClass", Name: class.Name}
	}
	return err
}

func podClass(ctx context.Context, reader client.Reader, podSets []kueue.PodSet) (*schedulingv1.PriorityClass, error) {
	for _, set := range podSets {
		if name := set.Template.Spec.PriorityClassName; name != "" {
			var class schedulingv1.PriorityClass
			if err := reader.Get(ctx, client.ObjectKey{Name: name}, &class); err != nil {
				return nil, fmt.Errorf("reading the PriorityClass %s: %w", name, err)
			}
			return &class, nil
		}
	}
	return DefaultClass(ctx, reader)
}

// DefaultClass returns the PriorityClass of pods that name none, or nil.
func DefaultClass(ctx context.Context, reader client.Reader) (*schedulingv1.PriorityClass, error) {
	var classes schedulingv1.PriorityClassList
	if err := reader.List(ctx, &classes); err != nil {
		return nil, fmt.Errorf("listing PriorityClasses: %w", err)
	}
	var lowest *schedulingv1.PriorityClass
	for i, class := range classes.Items {
		if class.GlobalDefault && (lowest == nil || class.Value < lowest.Value) {
			lowest = &classes.Items[i]
		}
	}
	return lowest, nil
}
