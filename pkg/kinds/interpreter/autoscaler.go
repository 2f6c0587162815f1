package interpreter

import "k8s.io/apimachinery/pkg/runtime/schema"

var autoscalerKind = Kind{
	GroupKind: schema.GroupKind{Group: "autoscaling", Kind: "HorizontalPodAutoscaler"},
	reflect:   reflecting[autoscalerStatus](nil),
	aggregate: aggregating(func(status *autoscalerStatus, _ Fields, reports []report[autoscalerStatus], _ Fleet) {
		*status = autoscalerStatus{}
		for _, member := range reports {
			status.CurrentReplicas += member.item.CurrentReplicas
			status.DesiredReplicas += member.item.DesiredReplicas
		}
	}),
}

// autoscalerStatus is what autoscaling/v1 and v2 have in common. Metrics change with every sample, and do not add up.
type autoscalerStatus struct {
	CurrentReplicas int32 `json:"currentReplicas"`
	DesiredReplicas int32 `json:"desiredReplicas"`
}
