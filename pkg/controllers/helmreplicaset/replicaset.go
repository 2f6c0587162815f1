package helmreplicaset

import (
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/kinds/interpreter"
)

const (
	// suffix follows the Deployment's name.
	suffix       = "-rollout"
	standInLabel = "flotilla.dev/stand-in"
)

// replicaSetFor returns what Helm looks for: one that the Deployment selects and controls, with its pod template.
func replicaSetFor(d *appsv1.Deployment) *appsv1.ReplicaSet {
	return &appsv1.ReplicaSet{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: d.Namespace, Name: d.Name + suffix,
			// The system label keeps it from every policy.
			Labels:          labels.Merge(d.Spec.Template.Labels, labels.Set{standInLabel: "true", clusterv1alpha1.SystemLabel: "true"}),
			OwnerReferences: []metav1.OwnerReference{*metav1.NewControllerRef(d, appsv1.SchemeGroupVersion.WithKind("Deployment"))},
		},
		Spec: appsv1.ReplicaSetSpec{Replicas: d.Spec.Replicas, Selector: d.Spec.Selector, Template: d.Spec.Template},
	}
}

// statusFor is empty until every member has rolled out. The sums would look ready once one member of a Duplicated
// Deployment is.
func statusFor(d *appsv1.Deployment, generation int64) appsv1.ReplicaSetStatus {
	done := slices.ContainsFunc(d.Status.Conditions, func(c appsv1.DeploymentCondition) bool { return c.Reason == interpreter.ReasonRolledOut })
	if !done || d.Status.ObservedGeneration != d.Generation {
		return appsv1.ReplicaSetStatus{}
	}
	all := *d.Spec.Replicas
	return appsv1.ReplicaSetStatus{ObservedGeneration: generation, Replicas: all, ReadyReplicas: all, AvailableReplicas: all}
}
