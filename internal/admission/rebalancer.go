package admission

import (
	"context"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	appsv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/apps/v1alpha1"
)

// maxRebalancedWorkloads leaves room in one etcd value for the status, which names each workload again.
const maxRebalancedWorkloads = 1000

// rebalancerRules admit a WorkloadRebalancer.
type rebalancerRules struct{}

func (rebalancerRules) mutate(_, _ *unstructured.Unstructured) {}

func (rebalancerRules) validate(_ context.Context, obj, old *unstructured.Unstructured) ([]string, field.ErrorList) {
	if sameSpec(obj, old) {
		return nil, nil
	}
	spec, err := specOf[appsv1alpha1.RebalancerSpec](obj)
	if err != nil {
		return nil, undecodable(err)
	}
	list := specPath.Child("workloads")
	problems := tooMany(list, len(spec.Workloads), maxRebalancedWorkloads)
	if problems != nil {
		return nil, problems
	}
	for i, workload := range spec.Workloads {
		path := list.Index(i)
		if version, err := schema.ParseGroupVersion(workload.APIVersion); err != nil || version.Version == "" {
			problems = append(problems, field.Invalid(path.Child("apiVersion"), workload.APIVersion, "must be a version, or a group and version such as apps/v1"))
		}
		if len(validation.IsDNS1035Label(strings.ToLower(workload.Kind))) > 0 {
			problems = append(problems, field.Invalid(path.Child("kind"), workload.Kind, "must be the name of one kind, such as Deployment"))
		}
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
