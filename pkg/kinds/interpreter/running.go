package interpreter

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Kinds whose pods a quota counts, although they have no replicas for the scheduler.
var (
	DaemonSetKind  = schema.GroupKind{Group: "apps", Kind: "DaemonSet"}
	CronJobKind    = schema.GroupKind{Group: "batch", Kind: "CronJob"}
	controllerKind = schema.GroupKind{Kind: "ReplicationController"}
)

var (
	deploymentKind  = schema.GroupKind{Group: "apps", Kind: "Deployment"}
	replicaSetKind  = schema.GroupKind{Group: "apps", Kind: "ReplicaSet"}
	statefulSetKind = schema.GroupKind{Group: "apps", Kind: "StatefulSet"}
	batchJobKind    = schema.GroupKind{Group: "batch", Kind: "Job"}
)

// UnscheduledPods returns the pods of a ReplicationController, of one run of a CronJob, or of a DaemonSet on one node.
// It is nil for any other kind.
func UnscheduledPods(manifest *unstructured.Unstructured) (*Workload, error) {
	switch manifest.GroupVersionKind().GroupKind() {
	case controllerKind:
		return replicatedWorkload(manifest.Object)
	case DaemonSetKind:
		return newWorkload(manifest.Object, 1, "spec", "template", "spec")
	case CronJobKind:
		return jobWorkload(fields(manifest.Object).child("spec", "jobTemplate"))
	}
	return nil, nil
}

// ReportedPods returns how many pods a copy runs or is meant to, by its status item. It is 0 if that does not tell.
func ReportedPods(kind schema.GroupKind, status *runtime.RawExtension) int64 {
	item, _ := Member{Status: status}.Fields()
	name := "replicas"
	switch kind {
	case deploymentKind, replicaSetKind, statefulSetKind:
		name = "desiredReplicas"
	case DaemonSetKind:
		name = "desiredNumberScheduled"
	case batchJobKind:
		name = "active"
	}
	return int64(fields(item).count(0, name))
}

// Replaced reports whether a copy that has been given a manifest runs no pod of an earlier one, and would make none.
func Replaced(manifest *unstructured.Unstructured, status *runtime.RawExtension) bool {
	switch kind := manifest.GroupVersionKind().GroupKind(); kind {
	case deploymentKind:
		// A paused one scales the ReplicaSet that it has.
		item, err := readItem[deploymentItem](status)
		return err == nil && item.observed() && item.Updated >= item.Replicas && !fields(manifest.Object).flag("spec", "paused")
	case statefulSetKind:
		item, err := readItem[statefulSetItem](status)
		return err == nil && item.observed() && item.Updated >= item.Replicas && item.CurrentRevision == item.UpdateRevision
	case DaemonSetKind:
		item, err := readItem[daemonSetItem](status)
		return err == nil && item.observed() && item.Updated >= item.Current
	case replicaSetKind, controllerKind:
		// They never replace a pod.
		item, err := readItem[replicaCounts](status)
		return err == nil && item.Replicas == 0
	case CronJobKind:
		item, err := Member{Status: status}.Fields()
		return err == nil && len(fields(item).list("active")) == 0
	}
	return true
}
