package admission

import (
	"context"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	appsv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/apps/v1alpha1"
)

// maxRebalancedWorkloads leaves space in one etcd value for the status, which names each workload again.
const maxRebalancedWorkloads = 1000

func admitRebalancer(_ context.Context, _ *unstructured.Unstructured, spec *appsv1alpha1.RebalancerSpec) ([]string, field.ErrorList) {
	list := specPath.Child("workloads")
	problems := tooMany(list, len(spec.Workloads), maxRebalancedWorkloads)
	if problems != nil {
		return nil, problems
	}
	for i, workload := range spec.Workloads {
		path := list.Index(i)
		problems = append(problems, validateKind(workload.APIVersion, workload.Kind, path)...)
		if workload.Name == "" {
			problems = append(problems, field.Required(path.Child("name"), ""))
		}
		if workload.Namespace != "" {
			problems = append(problems, invalid(path.Child("namespace"), workload.Namespace, validation.IsDNS1123Label(workload.Namespace))...)
		}
	}
	if ttl := spec.TTLSecondsAfterFinished; ttl != nil && *ttl < 0 {
		problems = append(problems, field.Invalid(specPath.Child("ttlSecondsAfterFinished"), *ttl, "must not be negative"))
	}
	return nil, problems
}
