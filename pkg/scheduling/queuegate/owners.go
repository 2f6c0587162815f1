package queuegate

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	kueue "github.com/flotilla-federation/flotilla/pkg/apis/external/kueue/v1beta2"
	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/binding"
)

// OwnerStatus is what the federation knows of a job or pod that a Workload names as an owner.
type OwnerStatus struct {
	// Template is nil if there is none, or if Unknown is set because its kind has not been listed.
	Template *unstructured.Unstructured
	Unknown  bool
	// Selected is set if a policy selects the template.
	Selected bool
	// Owner has no Binding until that follows this template and its policy. The fields below are set only with it.
	Owner
	// Finished is set if the copy on the Workload's member has run to its end.
	Finished bool
	// DataOn are the clusters that have the data of its claims. It is set only while the Workload has no member.
	DataOn []string
}

// WorkloadOwners sums up the owners of a Workload.
type WorkloadOwners struct {
	Unfinished []Owner
	// DataOn are the clusters that have the data of their claims.
	DataOn []string
	// Succeeded and Placed count pods by role. A placed pod has a binding for the Workload's member.
	Succeeded, Placed map[string]int32
	// Unselected names an unfinished owner that no policy selects.
	Unselected string
	// Pending is set if an owner has yet to get its binding.
	Pending bool
}

// OwnersOf asks for the status of each owner of a Workload.
func OwnersOf(w *kueue.Workload, statusOf func(key object.Key, member string) OwnerStatus) WorkloadOwners {
	all := WorkloadOwners{Succeeded: map[string]int32{}, Placed: map[string]int32{}}
	for _, ref := range w.OwnerReferences {
		key, queueable := OwnerKey(w, ref)
		if !queueable {
			continue
		}
		owner := statusOf(key, MemberOf(w))
		all.Pending = all.Pending || owner.Unknown
		if owner.Template == nil || owner.Template.GetUID() != ref.UID {
			continue
		}
		role := owner.Template.GetAnnotations()[kueue.RoleHashAnnotation]
		switch phase, _, _ := unstructured.NestedString(owner.Template.Object, "status", "phase"); {
		case phase == string(corev1.PodSucceeded):
			all.Succeeded[role]++
		case phase == string(corev1.PodFailed), owner.Template.GetDeletionTimestamp() != nil:
		case !owner.Selected:
			all.Unselected = key.Name
		case owner.Binding == nil:
			all.Pending = true
		default:
			if binding.HasCluster(owner.Binding, MemberOf(w)) {
				all.Placed[role]++
			}
			if !owner.Finished {
				all.Unfinished, all.DataOn = append(all.Unfinished, owner.Owner), append(all.DataOn, owner.DataOn...)
			}
		}
	}
	slices.SortFunc(all.Unfinished, func(a, b Owner) int { return strings.Compare(a.Binding.Name, b.Binding.Name) })
	return all
}
