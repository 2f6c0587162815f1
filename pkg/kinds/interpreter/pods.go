package interpreter

import (
	"cmp"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Kinds whose pods a quota counts, although they have no replicas for the scheduler.
var (
	DaemonSetKind = schema.GroupKind{Group: "apps", Kind: "DaemonSet"}
	CronJobKind   = schema.GroupKind{Group: "batch", Kind: "CronJob"}
)

// UnscheduledPods returns the pods of a ReplicationController, of one run of a CronJob, or of a DaemonSet on one node.
// It is nil for any other kind.
func UnscheduledPods(manifest *unstructured.Unstructured) (*Workload, error) {
	if pods := kindOf(manifest).unscheduledPods; pods != nil {
		return pods(manifest.Object)
	}
	return nil, nil
}

// ReportedPods returns how many pods a copy runs or is meant to, by its status item. It is 0 if that does not tell.
func ReportedPods(kind schema.GroupKind, status *runtime.RawExtension) int64 {
	item, _ := Member{Status: status}.Item()
	return int64(item.Count(0, cmp.Or(Lookup(kind).podCountKey, "replicas")))
}

// Replaced reports whether a copy that has been given a manifest runs no pod of an earlier one, and would make none.
func Replaced(manifest *unstructured.Unstructured, status *runtime.RawExtension) bool {
	replaced := kindOf(manifest).replaced
	return replaced == nil || replaced(manifest.Object, status)
}

// HasReadyPods reports whether a status item counts any ready pod, which it can also while the copy is unhealthy.
func HasReadyPods(status *runtime.RawExtension) bool {
	item, err := readItem[struct {
		Replicas int32 `json:"readyReplicas"`
		Daemons  int32 `json:"numberReady"`
	}](status)
	return err == nil && (item.Replicas > 0 || item.Daemons > 0)
}

// HasEarlierPods reports whether a copy that has RolledOut may still run pods of an earlier template, because its
// controller does not replace them.
func HasEarlierPods(kind schema.GroupKind, status *runtime.RawExtension) bool {
	earlier := Lookup(kind).hasEarlierPods
	return earlier != nil && earlier(status)
}

// RolledOut reports whether a healthy copy has also finished replacing its pods, given its status item. Until then a
// Deployment's old pods count as available, and can make it look healthy.
func RolledOut(kind schema.GroupKind, status *runtime.RawExtension) bool {
	rolledOut := Lookup(kind).rolledOut
	return rolledOut == nil || rolledOut(status)
}

func itemRolledOut[I rolling](status *runtime.RawExtension) bool {
	item, err := readItem[I](status)
	return err == nil && item.rolledOut()
}
