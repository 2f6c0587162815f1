package interpreter

import (
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

var budgetKind = Kind{
	GroupKind: schema.GroupKind{Group: "policy", Kind: "PodDisruptionBudget"},
	reflect: reflecting(func(item *budgetItem, observed Fields) bool {
		item.readFrom(observed)
		return item.rolledOut()
	}),
	aggregate: aggregating(aggregateBudget),
}

type budgetItem struct {
	generations `json:",inline"`

	DisruptionsAllowed int32                  `json:"disruptionsAllowed"`
	CurrentHealthy     int32                  `json:"currentHealthy"`
	DesiredHealthy     int32                  `json:"desiredHealthy"`
	ExpectedPods       int32                  `json:"expectedPods"`
	DisruptedPods      map[string]metav1.Time `json:"disruptedPods,omitempty"`
}

func (b budgetItem) rolledOut() bool { return b.CurrentHealthy >= b.DesiredHealthy }

func aggregateBudget(status *policyv1.PodDisruptionBudgetStatus, template Fields, reports []report[budgetItem], fleet Fleet) {
	total := policyv1.PodDisruptionBudgetStatus{
		ObservedGeneration: rolloutOf(template, reports, fleet, false).observedGeneration(status.ObservedGeneration, false),
		Conditions:         status.Conditions,
		DisruptedPods:      map[string]metav1.Time{},
	}
	for _, member := range reports {
		total.DesiredHealthy += member.item.DesiredHealthy
		total.ExpectedPods += member.item.ExpectedPods
		if !member.Unreachable {
			total.CurrentHealthy += member.item.CurrentHealthy
			total.DisruptionsAllowed += member.item.DisruptionsAllowed
		}
		for pod, evicted := range member.item.DisruptedPods {
			total.DisruptedPods[member.Cluster+"/"+pod] = evicted
		}
	}
	*status = total
}
