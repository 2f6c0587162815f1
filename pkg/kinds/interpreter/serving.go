package interpreter

import (
	batchv1 "k8s.io/api/batch/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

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
	switch kind {
	case schema.GroupKind{Group: "apps", Kind: "StatefulSet"}:
		item, err := readItem[statefulSetItem](status)
		return err != nil || item.Updated < item.Replicas
	case schema.GroupKind{Group: "apps", Kind: "DaemonSet"}:
		item, err := readItem[daemonSetItem](status)
		return err != nil || item.Updated < item.Current
	case schema.GroupKind{Group: "batch", Kind: "CronJob"}:
		item, err := readItem[batchv1.CronJobStatus](status)
		return err != nil || len(item.Active) > 0
	}
	return false
}
