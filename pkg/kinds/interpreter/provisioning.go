package interpreter

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
)

var provisioningLayer = Layer{
	Health: func(observed *unstructured.Unstructured) (workv1alpha1.Health, error) {
		var status struct {
			Conditions []condition `json:"conditions"`
		}
		if err := fields(observed.Object).decode(&status, "status"); err != nil {
			return workv1alpha1.HealthUnknown, err
		}
		switch conditions := status.Conditions; {
		case holding(conditions, "Failed") != nil, holding(conditions, "CapacityRevoked") != nil:
			return workv1alpha1.Unhealthy, nil
		case holding(conditions, "Provisioned") != nil:
			return workv1alpha1.Healthy, nil
		}
		return workv1alpha1.HealthUnknown, nil
	},
	Aggregate: provisioningStatus,
	stamp:     stampGeneration,
}

// provisioningStatus gives a request on one member its autoscaler's answer word for word: a back-off runs from the
// time of the failure, and users see the message. With no member, the status is a client's to write.
func provisioningStatus(template *unstructured.Unstructured, fleet Fleet) (map[string]any, error) {
	if len(fleet.Members) > 1 {
		return mirroring()(template, fleet)
	}
	copies, err := copiesOf(template, fleet)
	if err != nil || len(copies.all) == 0 || len(copies.all[0].status) == 0 {
		return fields(template.Object).child("status"), err
	}
	return copies.all[0].status, nil
}
