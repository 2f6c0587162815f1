package queueapi

import (
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metav1validation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	kueue "github.com/flotilla-federation/flotilla/pkg/apis/external/kueue/v1beta2"
)

// admissionCheckChange covers what the schema's rule does not see: a spec that comes or goes.
func admissionCheckChange(r *validator, check, old *kueue.AdmissionCheck) {
	if name := check.Spec.ControllerName; name != old.Spec.ControllerName {
		r.invalid(field.Invalid(specPath.Child("controllerName"), name, "cannot change"))
	}
}

func provisioningConfig(r *validator, config *kueue.ProvisioningRequestConfig) {
	for i, name := range config.Spec.ManagedResources {
		r.forbid(metav1validation.ValidateLabelName(string(name), specPath.Child("managedResources").Index(i))...)
	}
	notNegative := func(name string, value *int32) {
		if value != nil {
			r.forbid(apivalidation.ValidateNonnegativeField(int64(*value), specPath.Child("retryStrategy", name))...)
		}
	}
	if retry := config.Spec.RetryStrategy; retry != nil {
		notNegative("backoffLimitCount", retry.BackoffLimitCount)
		notNegative("backoffBaseSeconds", retry.BackoffBaseSeconds)
		notNegative("backoffMaxSeconds", retry.BackoffMaxSeconds)
	}
}
