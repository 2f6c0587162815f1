package quota

import (
	"encoding/json"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	resources "k8s.io/apiserver/pkg/quota/v1"

	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	policyv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/policy/v1alpha1"
	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/withdrawal"
)

// Quota is a FederatedResourceQuota.
type Quota = policyv1alpha1.FederatedResourceQuota

// CopyKind is the kind that an assignment has on its member.
var CopyKind = corev1.SchemeGroupVersion.WithKind("ResourceQuota")

// Key returns the key of a quota's copies, under which the quota itself is reconciled.
func Key(q *Quota) object.Key {
	return object.Key{Kind: CopyKind.Kind, Namespace: q.Namespace, Name: q.Name}
}

// Limits returns what the hub enforces for a quota. One with assignments is enforced by the members instead.
func Limits(q *Quota) corev1.ResourceList {
	if len(q.Spec.StaticAssignments) > 0 || q.DeletionTimestamp != nil {
		return nil
	}
	return q.Spec.Overall
}

// Assignments returns the limits of each cluster that should have a copy.
func Assignments(q *Quota) map[string]corev1.ResourceList {
	assigned := map[string]corev1.ResourceList{}
	if q.DeletionTimestamp == nil {
		for _, assignment := range q.Spec.StaticAssignments {
			assigned[assignment.ClusterName] = assignment.Hard
		}
	}
	return assigned
}

// RecordedClusters returns the clusters that may have a copy. The spec cannot name them, as it forgets a removed assignment
// at once. So a cluster enters the status before it gets a copy, and leaves only when a Withdrawal names it.
func RecordedClusters(q *Quota) sets.Set[string] {
	recorded := sets.New[string]()
	for _, item := range q.Status.AggregatedStatus {
		recorded.Insert(item.ClusterName)
	}
	return recorded
}

// Status returns a quota's status. used is the usage of its namespace's bindings, and works are by cluster.
func Status(q *Quota, used corev1.ResourceList, works map[string]*workv1alpha1.Work, clusters withdrawal.Clusters) policyv1alpha1.QuotaStatus {
	status := policyv1alpha1.QuotaStatus{Overall: q.Spec.Overall, OverallUsed: resources.RemoveZeros(UsageByLimit(Limits(q), used))}
	stored := map[string]corev1.ResourceQuotaStatus{}
	for _, item := range q.Status.AggregatedStatus {
		stored[item.ClusterName] = item.ResourceQuotaStatus
	}
	for _, name := range sets.List(sets.KeySet(Assignments(q))) {
		item := policyv1alpha1.ClusterQuotaStatus{ClusterName: name}
		if clusters[name] != nil {
			item.ResourceQuotaStatus = reported(works[name], stored[name])
		}
		status.AggregatedStatus = append(status.AggregatedStatus, item)
		status.OverallUsed = resources.Add(status.OverallUsed, item.Used)
	}
	return status
}

// reported prefers the agent's report. Until there is one, as after a restart, the stored item stands.
func reported(work *workv1alpha1.Work, stored corev1.ResourceQuotaStatus) (status corev1.ResourceQuotaStatus) {
	switch {
	case work == nil:
		return stored
	case work.Labels[policyv1alpha1.QuotaNameLabel] == "":
		// It is a removal, or the Work of a ResourceQuota that a policy placed.
		return status
	case len(work.Status.Conditions) == 0:
		return stored
	}
	if copies := work.Status.ManifestStatuses; len(copies) > 0 && copies[0].Status != nil {
		if json.Unmarshal(copies[0].Status.Raw, &status) != nil {
			return stored
		}
	}
	return status
}
