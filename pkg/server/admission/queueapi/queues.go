package queueapi

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	metav1validation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation/field"

	kueue "github.com/flotilla-federation/flotilla/pkg/apis/external/kueue/v1beta2"
	"github.com/flotilla-federation/flotilla/pkg/kinds/interpreter"
)

// maxFlavors is the most that the status of a queue can list.
const maxFlavors = 64

func clusterQueue(r *validator, queue *kueue.ClusterQueue) {
	r.forbid(metav1validation.ValidateLabelSelector(queue.Spec.NamespaceSelector,
		metav1validation.LabelSelectorValidationOptions{}, specPath.Child("namespaceSelector"))...)

	groups := specPath.Child("resourceGroups")
	resources, flavors := sets.New[corev1.ResourceName](), sets.New[string]()
	for i, group := range queue.Spec.ResourceGroups {
		for j, name := range group.CoveredResources {
			path := groups.Index(i).Child("coveredResources").Index(j)
			r.forbid(metav1validation.ValidateLabelName(string(name), path)...)
			once(r, path, resources, name)
		}
		for j, flavor := range group.Flavors {
			path := groups.Index(i).Child("flavors").Index(j)
			once(r, path.Child("name"), flavors, flavor.Name)
			for k, quota := range flavor.Resources {
				path := path.Child("resources").Index(k)
				if k < len(group.CoveredResources) && quota.Name != group.CoveredResources[k] {
					r.forbid(field.Invalid(path.Child("name"), quota.Name, fmt.Sprintf("must be %q, in the order of coveredResources", group.CoveredResources[k])))
				}
				lendingLimit(r, path.Child("lendingLimit"), quota, queue.Spec.CohortName)
			}
		}
	}
	if len(flavors) > maxFlavors {
		r.forbid(field.Invalid(groups, len(flavors), fmt.Sprintf("must have at most %d flavors in all", maxFlavors)))
	}
	if r.isV1beta1() && queue.Spec.AdmissionChecksStrategy != nil {
		v1beta1Checks(r, queue.Spec.AdmissionChecksStrategy.AdmissionChecks)
	}
}

func lendingLimit(r *validator, path *field.Path, quota kueue.ResourceQuota, cohort string) {
	switch limit := quota.LendingLimit; {
	case limit == nil:
	case cohort == "":
		r.forbid(field.Invalid(path, limit.String(), "needs a cohort to lend to"))
	case limit.Cmp(quota.NominalQuota) > 0:
		r.forbid(field.Invalid(path, limit.String(), "must not exceed the nominalQuota of "+quota.NominalQuota.String()))
	}
}

// v1beta1Checks makes sure that v1beta1's two lists fit into the one that is stored, which has each name once.
func v1beta1Checks(r *validator, checks []kueue.AdmissionCheckRule) {
	path := specPath.Child("admissionChecksStrategy", "admissionChecks")
	if plain, strategy := sentChecks(r.sent); plain > 0 {
		path = specPath.Child("admissionChecks")
		if strategy > 0 {
			r.forbid(field.Forbidden(path, "cannot be combined with spec.admissionChecksStrategy"))
			return
		}
	}
	names := sets.New[string]()
	for i, check := range checks {
		once(r, path.Index(i), names, check.Name)
	}
}

// sentChecks counts the checks in each of a ClusterQueue's lists.
func sentChecks(queue *unstructured.Unstructured) (plain, strategy int) {
	spec := interpreter.Fields(queue.Object).Child("spec")
	return len(spec.List("admissionChecks")), len(spec.List("admissionChecksStrategy", "admissionChecks"))
}

func once[T comparable](r *validator, path *field.Path, seen sets.Set[T], name T) {
	if seen.Has(name) {
		r.forbid(field.Duplicate(path, name))
	}
	seen.Insert(name)
}

// localQueueChange covers what the schema's rule does not see: a field that comes or goes.
func localQueueChange(r *validator, queue, old *kueue.LocalQueue) {
	if name := queue.Spec.ClusterQueue; name != old.Spec.ClusterQueue {
		r.invalid(field.Invalid(specPath.Child("clusterQueue"), name, "cannot change"))
	}
}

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
