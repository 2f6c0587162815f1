package rebalancer

import (
	"cmp"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	appsv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/apps/v1alpha1"
)

// entries returns an item for each workload of the spec, and for each that has left it after a success. An item with
// no result is still to be asked.
func entries(rebalancer *appsv1alpha1.WorkloadRebalancer) []appsv1alpha1.ObservedWorkload {
	var all []appsv1alpha1.ObservedWorkload
	listed := sets.New(rebalancer.Spec.Workloads...)
	for _, entry := range rebalancer.Status.ObservedWorkloads {
		if listed.Has(entry.Workload) || entry.Result == appsv1alpha1.ResultSuccessful {
			all = append(all, entry)
		}
		listed.Delete(entry.Workload)
	}
	for workload := range listed {
		all = append(all, appsv1alpha1.ObservedWorkload{Workload: workload})
	}
	slices.SortFunc(all, func(x, y appsv1alpha1.ObservedWorkload) int {
		a, b := x.Workload, y.Workload
		return cmp.Or(cmp.Compare(a.APIVersion, b.APIVersion), cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})
	return all
}

// statusOf returns the status that holds these entries. Its finishTime is that of the last change to them.
func statusOf(rebalancer *appsv1alpha1.WorkloadRebalancer, all []appsv1alpha1.ObservedWorkload, now time.Time) appsv1alpha1.RebalancerStatus {
	status := appsv1alpha1.RebalancerStatus{ObservedWorkloads: all, ObservedGeneration: rebalancer.Generation}
	if slices.ContainsFunc(all, func(entry appsv1alpha1.ObservedWorkload) bool { return entry.Result == "" }) {
		return status
	}
	if status.FinishTime = rebalancer.Status.FinishTime; status.FinishTime == nil || !slices.Equal(all, rebalancer.Status.ObservedWorkloads) {
		status.FinishTime = new(metav1.NewTime(now).Rfc3339Copy())
	}
	return status
}

// timeLeft returns how long the rebalancer has to live, if its life is limited.
func timeLeft(rebalancer *appsv1alpha1.WorkloadRebalancer, now time.Time) (left time.Duration, limited bool) {
	ttl, finished := rebalancer.Spec.TTLSecondsAfterFinished, rebalancer.Status.FinishTime
	if ttl == nil || finished == nil {
		return 0, false
	}
	return finished.Add(time.Duration(*ttl) * time.Second).Sub(now), true
}
