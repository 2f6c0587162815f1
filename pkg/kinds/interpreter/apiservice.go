package interpreter

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	flotillav1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/flotilla/v1alpha1"
)

const conditionAvailable = "Available"

var apiServiceKind = Kind{
	GroupKind: schema.GroupKind{Group: "apiregistration.k8s.io", Kind: "APIService"},
	reflect: reflecting(func(item *apiServiceItem, _ Fields) bool {
		return trueCondition(item.Conditions, conditionAvailable) != nil
	}),
	aggregate: aggregating(aggregateAPIService),
}

type apiServiceItem struct {
	Conditions []condition `json:"conditions,omitempty"`
}

type apiServiceStatus struct {
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

// aggregateAPIService leaves alone the status of one that acts on the hub, which the hub's API server writes.
func aggregateAPIService(status *apiServiceStatus, template Fields, reports []report[apiServiceItem], fleet Fleet) {
	if template.Text("metadata", "labels", flotillav1alpha1.InertLabel) == "" {
		return
	}
	next := metav1.Condition{Type: conditionAvailable, Status: metav1.ConditionTrue, Reason: "Passed", Message: "On every cluster.", LastTransitionTime: fleet.now()}
	if !fleet.placed() {
		next.Status, next.Reason, next.Message = metav1.ConditionFalse, reasonWaiting, "Not everything has a cluster; the binding says why."
	}
	for _, member := range slices.Backward(reports) {
		var own condition
		if len(member.item.Conditions) > 0 && !member.Unreachable {
			own = member.item.Conditions[0]
		}
		if own.Status != corev1.ConditionTrue {
			next.Status, next.Reason, next.Message = metav1.ConditionFalse, cmp.Or(own.Reason, reasonWaiting), member.Cluster+": "+cmp.Or(own.Message, "not reported")
		}
	}
	if len(status.Conditions) > 0 && status.Conditions[0].Status == next.Status {
		next.LastTransitionTime = status.Conditions[0].LastTransitionTime
	}
	status.Conditions = []metav1.Condition{next}
}
