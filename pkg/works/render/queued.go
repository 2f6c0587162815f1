package render

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"

	kueue "github.com/flotilla-federation/flotilla/pkg/apis/external/kueue/v1beta2"
	workv1alpha2 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha2"
	"github.com/flotilla-federation/flotilla/pkg/queueing/jobs"
	"github.com/flotilla-federation/flotilla/pkg/works/override"
)

// dropQueueKeys removes the hub's queue state from a copy, and the labels for which a member's Kueue would queue it again.
func dropQueueKeys(labels, annotations map[string]string) {
	delete(labels, kueue.QueueLabel)
	delete(labels, kueue.ManagedLabel)
	delete(annotations, jobs.RunAnnotation)
}

// checkAdmitted rejects overrides that make a queued copy request more than its part of the reservation.
func (in Input) checkAdmitted(plain, overridden *unstructured.Unstructured, applied []override.Applied) error {
	admitted, err := in.demand(plain)
	if err != nil {
		return err
	}
	asked, err := in.demand(overridden)
	if err != nil {
		return err
	}
	var raised []string
	for _, name := range slices.Sorted(maps.Keys(asked)) {
		if from, to := admitted[name], asked[name]; to.Cmp(from) > 0 {
			raised = append(raised, fmt.Sprintf("%s from %s to %s", name, &from, &to))
		}
	}
	if len(raised) == 0 {
		return nil
	}
	policies := sets.New[string]()
	for _, rule := range applied {
		policies.Insert(rule.PolicyName)
	}
	return fmt.Errorf("the overrides (%s) raise the copy's %s, which the queue has not admitted",
		strings.Join(sets.List(policies), ", "), strings.Join(raised, " and "))
}

// demand returns how many pods a copy runs at once, and the sum of their requests.
func (in Input) demand(manifest *unstructured.Unstructured) (corev1.ResourceList, error) {
	workload, err := in.Content.Rules.WorkloadOf(manifest)
	if err != nil {
		return nil, fmt.Errorf("counting the copy's pods against the queue's quota: %w", err)
	}
	total := corev1.ResourceList{}
	add := func(pods int32, needs *workv1alpha2.PodRequirements) {
		each := corev1.ResourceList{corev1.ResourcePods: *resource.NewQuantity(1, resource.DecimalSI)}
		if needs != nil {
			maps.Copy(each, needs.ResourceRequest)
		}
		for name, request := range each {
			sum := request.DeepCopy()
			sum.Mul(int64(pods))
			sum.Add(total[name])
			total[name] = sum
		}
	}
	switch {
	case workload == nil:
	case workload.Requirements != nil:
		add(workload.Replicas, &workload.Requirements.PodRequirements)
	case len(workload.Components) == 0:
		add(workload.Replicas, nil)
	default:
		for _, component := range workload.Components {
			add(component.Replicas, component.ReplicaRequirements)
		}
	}
	return total, nil
}
