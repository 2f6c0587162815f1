package provisioningrequest

import (
	"k8s.io/apimachinery/pkg/runtime/schema"

	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/kinds/interpreter"
)

// Kind is the ProvisioningRequest.
var Kind = interpreter.Kind{
	GroupKind: schema.GroupKind{Group: "autoscaling.x-k8s.io", Kind: "ProvisioningRequest"},
	Rules:     interpreter.Layer{Health: health, Aggregate: aggregate, Annotate: interpreter.WithGeneration},
}

func health(request interpreter.Fields) (workv1alpha1.Health, error) {
	switch {
	case request.TrueCondition("Failed", "CapacityRevoked") != nil:
		return workv1alpha1.Unhealthy, nil
	case request.TrueCondition("Provisioned") != nil:
		return workv1alpha1.Healthy, nil
	}
	return workv1alpha1.HealthUnknown, nil
}

// aggregate gives a request on one member its autoscaler's status unchanged: a back-off runs from the time of the
// failure, and users see the message. With no member, the status is a client's to write.
func aggregate(template interpreter.Fields, fleet interpreter.Fleet) (interpreter.Fields, error) {
	if len(fleet.Members) > 1 {
		return interpreter.LeastAdvancedStatus()(template, fleet)
	}
	for _, member := range fleet.Members {
		if status, err := member.OwnStatus(); len(status) > 0 || err != nil {
			return status, err
		}
	}
	return template.Child("status"), nil
}
