package queueapi

import (
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metav1validation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	kueue "github.com/flotilla-federation/flotilla/pkg/apis/external/kueue/v1beta2"
	"github.com/flotilla-federation/flotilla/pkg/server/conversion"
)

var admissionPath, reclaimablePath = statusPath.Child("admission"), statusPath.Child("reclaimablePods")

func workloadStatus(r *validator, w *kueue.Workload) {
	if w.Status.Admission != nil {
		reservation(r, w)
	}
	for i, pods := range w.Status.ReclaimablePods {
		path := reclaimablePath.Index(i)
		if set := podSet(r, path, w, pods.Name); set != nil && pods.Count > set.Count {
			r.forbid(field.Invalid(path.Child("count"), pods.Count, fmt.Sprintf("must not exceed the pod set's count of %d", set.Count)))
		}
	}
	for i, check := range w.Status.AdmissionChecks {
		for j, update := range check.PodSetUpdates {
			path := statusPath.Child("admissionChecks").Index(i).Child("podSetUpdates").Index(j)
			podSet(r, path, w, update.Name)
			r.forbid(metav1validation.ValidateLabels(update.Labels, path.Child("labels"))...)
			r.forbid(apivalidation.ValidateAnnotations(update.Annotations, path.Child("annotations"))...)
			r.forbid(metav1validation.ValidateLabels(update.NodeSelector, path.Child("nodeSelector"))...)
			tolerations(r, path.Child("tolerations"), update.Tolerations)
		}
	}
	if w.Status.ClusterName != nil && len(w.Status.NominatedClusterNames) > 0 {
		r.invalid(field.Forbidden(statusPath.Child("nominatedClusterNames"), "must be empty once there is a clusterName"))
	}
}

func reservation(r *validator, w *kueue.Workload) {
	if w.Status.Admission.ClusterQueue == "" {
		r.forbid(field.Required(admissionPath.Child("clusterQueue"), ""))
	}
	list, assignments := admissionPath.Child("podSetAssignments"), w.Status.Admission.PodSetAssignments
	if len(assignments) != len(w.Spec.PodSets) {
		r.add(has(w, kueue.QuotaReserved), field.Invalid(list, len(assignments), fmt.Sprintf("must have one item for each of the %d pod sets", len(w.Spec.PodSets))))
	}
	for i, assignment := range assignments {
		path := list.Index(i)
		podSet(r, path, w, assignment.Name)
		for resource, flavor := range assignment.Flavors {
			r.invalid(malformed(path.Child("flavors").Key(string(resource)), flavor, validation.IsDNS1123Subdomain(flavor))...)
		}
		if assignment.TopologyAssignment == nil {
			continue
		}
		if err := conversion.CheckTopology(assignment.TopologyAssignment); err != nil {
			r.add(!r.isV1beta1() && !errors.Is(err, conversion.ErrTopologyTooLarge),
				field.Invalid(path.Child("topologyAssignment"), field.OmitValueType{}, err.Error()))
		}
	}
}

// podSet returns the one that an item of the status names, which must exist.
func podSet(r *validator, item *field.Path, w *kueue.Workload, name string) *kueue.PodSet {
	for i := range w.Spec.PodSets {
		if set := &w.Spec.PodSets[i]; set.Name == name {
			return set
		}
	}
	r.forbid(field.Invalid(item.Child("name"), name, "must name one of spec.podSets"))
	return nil
}

func workloadStatusChange(r *validator, w, old *kueue.Workload) {
	if now, before := w.Status.ClusterName, old.Status.ClusterName; now != nil && before != nil && *now != *before {
		r.invalid(field.Invalid(statusPath.Child("clusterName"), *now, "can only be cleared once it is set"))
	}
	if !has(old, kueue.QuotaReserved) || w.Status.Admission == nil || old.Status.Admission == nil {
		return
	}
	if !sameQuota(w.Status.Admission, old.Status.Admission) {
		r.forbid(field.Forbidden(admissionPath, "can only be cleared while quota is reserved"))
	}
	// An evicted job starts over. Any other has given that quota away.
	if !has(w, kueue.QuotaReserved) || has(w, kueue.Evicted) || has(old, kueue.Evicted) {
		return
	}
	for _, before := range old.Status.ReclaimablePods {
		kept := slices.ContainsFunc(w.Status.ReclaimablePods, func(now kueue.ReclaimablePod) bool {
			return now.Name == before.Name && now.Count >= before.Count
		})
		if !kept && before.Count > 0 {
			r.forbid(field.Forbidden(reclaimablePath.Key(before.Name).Child("count"), fmt.Sprintf("cannot fall below %d while quota is reserved", before.Count)))
		}
	}
}

// sameQuota leaves topology out: it has no effect, and a write through v1beta1 encodes it anew.
func sameQuota(a, b *kueue.Admission) bool {
	return a.ClusterQueue == b.ClusterQueue && slices.EqualFunc(a.PodSetAssignments, b.PodSetAssignments, func(a, b kueue.PodSetAssignment) bool {
		a.TopologyAssignment, a.DelayedTopologyRequest = b.TopologyAssignment, b.DelayedTopologyRequest
		return equality.Semantic.DeepEqual(a, b)
	})
}
