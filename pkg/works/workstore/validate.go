package workstore

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"

	metav1validation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"

	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/kinds/interpreter"
	"github.com/flotilla-federation/flotilla/pkg/kube/limits"
)

// Reports are held in memory, and a member may send anything.
const (
	maxConditions = 8
	maxWithdrawn  = 1024
)

// withQuantities are the kinds in whose status the hub parses quantities, which takes as long as an exponent is large.
var withQuantities = []schema.GroupKind{
	{Kind: "Pod"}, {Kind: "PersistentVolumeClaim"}, {Kind: "ResourceQuota"}, {Group: "autoscaling", Kind: "HorizontalPodAutoscaler"},
}

// ValidateStatus keeps out what a binding's schema would reject once the status is aggregated into it.
func ValidateStatus(of schema.GroupKind, status workv1alpha1.WorkStatus) field.ErrorList {
	conditions := field.NewPath("status", "conditions")
	if len(status.Conditions) > maxConditions {
		return field.ErrorList{field.TooMany(conditions, len(status.Conditions), maxConditions)}
	}
	problems := metav1validation.ValidateConditions(status.Conditions, conditions)
	if len(status.Withdrawn) > maxWithdrawn {
		problems = append(problems, field.TooLong(field.NewPath("status", "withdrawn"), nil, maxWithdrawn))
	}
	if len(status.Retained) > maxWithdrawn {
		problems = append(problems, field.TooLong(field.NewPath("status", "retained"), nil, maxWithdrawn))
	}
	manifests := field.NewPath("status", "manifestStatuses")
	if len(status.ManifestStatuses) > 1 {
		return append(problems, field.TooMany(manifests, len(status.ManifestStatuses), 1))
	}
	known := []workv1alpha1.Health{workv1alpha1.Healthy, workv1alpha1.Unhealthy, workv1alpha1.HealthUnknown}
	for i, manifest := range status.ManifestStatuses {
		if manifest.Health != "" && !slices.Contains(known, manifest.Health) {
			problems = append(problems, field.NotSupported(manifests.Index(i).Child("health"), manifest.Health, known))
		}
		if manifest.Status != nil && (len(manifest.Status.Raw) == 0 || manifest.Status.Raw[0] != '{') {
			problems = append(problems, field.TypeInvalid(manifests.Index(i).Child("status"), field.OmitValueType{}, "must be an object"))
		}
		if manifest.Status != nil && len(manifest.Status.Raw) > interpreter.MaxStatusBytes {
			problems = append(problems, field.TooLong(manifests.Index(i).Child("status"), nil, interpreter.MaxStatusBytes))
		} else if manifest.Status != nil && limits.EncodedDepth(manifest.Status.Raw) > limits.MaxStatusDepth {
			problems = append(problems, field.Invalid(manifests.Index(i).Child("status"), field.OmitValueType{}, fmt.Sprintf("is nested more than %d levels deep", limits.MaxStatusDepth)))
		} else if manifest.Status != nil && slices.Contains(withQuantities, of) && hasHugeExponent(manifest.Status.Raw) {
			problems = append(problems, field.Invalid(manifests.Index(i).Child("status"), field.OmitValueType{}, "has a quantity with an exponent of more than two digits"))
		}
	}
	return problems
}

// hasHugeExponent reads tokens, so that a repeated key hides nothing.
func hasHugeExponent(raw []byte) bool {
	decoder := json.NewDecoder(bytes.NewReader(raw))
	decoder.UseNumber()
	for {
		token, err := decoder.Token()
		if err != nil {
			return false
		}
		if limits.HugeExponent(fmt.Sprint(token)) {
			return true
		}
	}
}
