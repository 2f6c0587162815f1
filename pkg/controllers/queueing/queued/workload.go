package queued

import (
	"context"
	"fmt"
	"maps"
	"slices"

	schedulingv1 "k8s.io/api/scheduling/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	kueue "github.com/flotilla-federation/flotilla/pkg/apis/external/kueue/v1beta2"
	"github.com/flotilla-federation/flotilla/pkg/queueing/workload"
)

// NewWorkload returns the Workload, still without owners, of a job or a pod that asks for these pod sets.
func NewWorkload(ctx context.Context, reader client.Reader, name string, job metav1.Object, podSets []kueue.PodSet) (*kueue.Workload, error) {
	w, err := workload.New(name, job, podSets)
	if err != nil {
		return nil, err
	}
	return w, prioritize(ctx, reader, &w.Spec, job.GetLabels()[kueue.PriorityClassLabel])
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

// Updates returns all that an admission adds to the pods of one set.
func Updates(ctx context.Context, reader client.Reader, w *kueue.Workload, podSet string) ([]kueue.PodSetUpdate, error) {
	updates, err := FlavorUpdates(ctx, reader, w, podSet)
	return append(updates, workload.CheckUpdates(w, podSet)...), err
}

// FlavorUpdates returns what its flavors add to the pods of one set.
func FlavorUpdates(ctx context.Context, reader client.Reader, w *kueue.Workload, podSet string) ([]kueue.PodSetUpdate, error) {
	assignment := workload.AssignmentOf(w, podSet)
	if assignment == nil {
		return nil, nil
	}
	var updates []kueue.PodSetUpdate
	for _, name := range slices.Compact(slices.Sorted(maps.Values(assignment.Flavors))) {
		var flavor kueue.ResourceFlavor
		if err := reader.Get(ctx, client.ObjectKey{Name: name}, &flavor); err != nil {
			return nil, fmt.Errorf("reading the ResourceFlavor %s: %w", name, err)
		}
		updates = append(updates, kueue.PodSetUpdate{Name: podSet, NodeSelector: flavor.Spec.NodeLabels, Tolerations: flavor.Spec.Tolerations})
	}
	return updates, nil
}

// SetDefaultQueue gives a new object that names no queue the default one of its namespace, if there is one.
func SetDefaultQueue(ctx context.Context, live client.Reader, namespace string, obj metav1.Object) error {
	if obj.GetLabels()[kueue.QueueLabel] != "" {
		return nil
	}
	switch err := live.Get(ctx, client.ObjectKey{Namespace: namespace, Name: kueue.DefaultQueue}, &kueue.LocalQueue{}); {
	case apierrors.IsNotFound(err):
	case err != nil:
		return fmt.Errorf("looking for the default LocalQueue: %w", err)
	default:
		obj.SetLabels(labels.Merge(obj.GetLabels(), labels.Set{kueue.QueueLabel: kueue.DefaultQueue}))
	}
	return nil
}
