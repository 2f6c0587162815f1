package scheduler

import (
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	resourcehelper "k8s.io/component-helpers/resource"

	kueue "github.com/flotilla-federation/flotilla/pkg/apis/external/kueue/v1beta2"
)

// podDemand returns what one pod requests, or why its namespace would reject it.
func podDemand(spec *corev1.PodSpec, ranges []*corev1.LimitRange) (corev1.ResourceList, error) {
	pod := &corev1.Pod{Spec: corev1.PodSpec{
		InitContainers: withDefaults(spec.InitContainers, ranges),
		Containers:     withDefaults(spec.Containers, ranges),
		Overhead:       fill(nil, spec.Overhead),
	}}
	for _, c := range slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers) {
		if err := checkBounds(c.Resources, corev1.LimitTypeContainer, ranges); err != nil {
			return nil, fmt.Errorf("container %q %w", c.Name, err)
		}
	}
	if own := spec.Resources; own != nil {
		// As the API server does for a pod: its limit stands in only for what no container requests.
		requests := fill(nil, own.Requests, resourcehelper.AggregateContainerRequests(pod, resourcehelper.PodResourcesOptions{}), own.Limits)
		pod.Spec.Resources = &corev1.ResourceRequirements{Requests: requests, Limits: fill(nil, own.Limits)}
		if err := checkBounds(*pod.Spec.Resources, corev1.LimitTypePod, nil); err != nil {
			return nil, fmt.Errorf("each pod %w", err)
		}
	}
	if len(ranges) > 0 {
		bare := resourcehelper.PodResourcesOptions{ExcludeOverhead: true}
		total := corev1.ResourceRequirements{Requests: resourcehelper.PodRequests(pod, bare), Limits: resourcehelper.PodLimits(pod, bare)}
		if err := checkRanges(total, corev1.LimitTypePod, ranges); err != nil {
			return nil, fmt.Errorf("each pod %w", err)
		}
	}
	return resourcehelper.PodRequests(pod, resourcehelper.PodResourcesOptions{}), nil
}

// withDefaults returns as much of the containers as counts for quota.
func withDefaults(containers []corev1.Container, ranges []*corev1.LimitRange) []corev1.Container {
	out := make([]corev1.Container, len(containers))
	for i := range containers {
		c := &containers[i]
		requests, limits := fill(nil, c.Resources.Requests), fill(nil, c.Resources.Limits)
		for _, r := range ranges {
			for _, item := range r.Spec.Limits {
				if item.Type == corev1.LimitTypeContainer {
					requests, limits = fill(requests, item.DefaultRequest), fill(limits, item.Default)
				}
			}
		}
		out[i] = corev1.Container{Name: c.Name, RestartPolicy: c.RestartPolicy, Resources: corev1.ResourceRequirements{Requests: fill(requests, limits), Limits: limits}}
	}
	return out
}

// fill gives list what it lacks, from the first source that has it.
func fill(list corev1.ResourceList, sources ...corev1.ResourceList) corev1.ResourceList {
	for _, source := range sources {
		for name, q := range source {
			if _, set := list[name]; set {
				continue
			}
			if list == nil {
				list = corev1.ResourceList{}
			}
			list[name] = clamp(q)
		}
	}
	return list
}

func checkBounds(r corev1.ResourceRequirements, kind corev1.LimitType, ranges []*corev1.LimitRange) error {
	for _, name := range slices.Sorted(maps.Keys(r.Limits)) {
		if request, limit := r.Requests[name], r.Limits[name]; request.Cmp(limit) > 0 {
			return fmt.Errorf("requests %s %s, above its limit of %s", &request, name, &limit)
		}
	}
	return checkRanges(r, kind, ranges)
}

func checkRanges(r corev1.ResourceRequirements, kind corev1.LimitType, ranges []*corev1.LimitRange) error {
	for _, limitRange := range ranges {
		for i := range limitRange.Spec.Limits {
			if item := &limitRange.Spec.Limits[i]; item.Type == kind {
				if err := checkRange(r, item); err != nil {
					return fmt.Errorf("%w in LimitRange %s", err, limitRange.Name)
				}
			}
		}
	}
	return nil
}

func checkRange(r corev1.ResourceRequirements, item *corev1.LimitRangeItem) error {
	for _, name := range slices.Sorted(maps.Keys(r.Requests)) {
		request := r.Requests[name]
		limit, limited := r.Limits[name]
		if least, set := bound(item.Min, name); set && request.Cmp(least) < 0 {
			return fmt.Errorf("requests %s %s, below the minimum of %s", &request, name, &least)
		}
		if most, set := bound(item.Max, name); set && request.Cmp(most) > 0 {
			return fmt.Errorf("requests %s %s, above the maximum of %s", &request, name, &most)
		} else if set && limit.Cmp(most) > 0 {
			return fmt.Errorf("has a limit of %s %s, above the maximum of %s", &limit, name, &most)
		}
		// The margin is for the rounding of floats, and far below the thousandth that ratios are given in.
		if ratio, set := bound(item.MaxLimitRequestRatio, name); set && limited &&
			limit.AsApproximateFloat64() > request.AsApproximateFloat64()*(ratio.AsApproximateFloat64()+1e-9) {
			return fmt.Errorf("has a limit of %s %s for a request of %s, above the ratio of %s", &limit, name, &request, &ratio)
		}
	}
	return nil
}

func bound(list corev1.ResourceList, name corev1.ResourceName) (resource.Quantity, bool) {
	q, set := list[name]
	return clamp(q), set
}

// podsLeft returns how many pods of a set still need quota.
func podsLeft(w *kueue.Workload, set *kueue.PodSet) int32 {
	count := max(set.Count, 0)
	for _, reclaimable := range w.Status.ReclaimablePods {
		if reclaimable.Name == set.Name {
			return max(count-max(reclaimable.Count, 0), 0)
		}
	}
	return count
}
