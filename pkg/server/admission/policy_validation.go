package admission

import (
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	policyv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/policy/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/failover"
)

// validatePolicy checks a defaulted spec. On create, old is nil.
func validatePolicy(spec, old *policyv1alpha1.PropagationSpec, namespace string) field.ErrorList {
	problems := validateSelectors(spec, namespace)
	problems = append(problems, validatePlacement(spec.Placement, specPath.Child("placement"))...)
	problems = append(problems, validateFailover(spec)...)
	problems = append(problems, validateRollout(spec.Rollout)...)
	if old != nil && spec.SchedulerName != old.SchedulerName {
		problems = append(problems, field.Invalid(specPath.Child("schedulerName"), spec.SchedulerName, "cannot be changed"))
	}
	if suspension := spec.Suspension; suspension != nil && suspension.DispatchingOnClusters != nil {
		path, names := specPath.Child("suspension", "dispatchingOnClusters", "clusterNames"), suspension.DispatchingOnClusters.ClusterNames
		if ptr.Deref(suspension.Dispatching, false) && len(names) > 0 {
			problems = append(problems, field.Forbidden(path, "cannot be used with dispatching, which suspends every cluster"))
		}
		problems = append(problems, tooMany(path, len(names), maxClusterNames)...)
	}
	return problems
}

func validateSelectors(spec *policyv1alpha1.PropagationSpec, namespace string) field.ErrorList {
	list := specPath.Child("resourceSelectors")
	problems := tooMany(list, len(spec.ResourceSelectors), maxResourceSelectors)
	if problems != nil {
		return problems
	}
	for i, selector := range spec.ResourceSelectors {
		path := list.Index(i)
		problems = append(problems, validateKind(selector.APIVersion, selector.Kind, path)...)
		if namespace != "" && selector.Namespace != namespace {
			problems = append(problems, field.Invalid(path.Child("namespace"), selector.Namespace,
				"a PropagationPolicy selects only in its own namespace: use a ClusterPropagationPolicy for others"))
		} else if selector.Namespace != "" {
			problems = append(problems, invalid(path.Child("namespace"), selector.Namespace, validation.IsDNS1123Label(selector.Namespace))...)
		}
		if spec.Preemption == policyv1alpha1.PreemptAlways && selector.Name == "" {
			problems = append(problems, field.Required(path.Child("name"), "a policy with preemption Always must name its objects"))
		}
		problems = append(problems, validateLabelSelector(selector.LabelSelector, path.Child("labelSelector"))...)
	}
	return problems
}

func validateLabelSelector(selector *metav1.LabelSelector, path *field.Path) field.ErrorList {
	if selector == nil {
		return nil
	}
	if problems := tooMany(path, len(selector.MatchLabels)+len(selector.MatchExpressions), maxRequirements); problems != nil {
		return problems
	}
	return metavalidation.ValidateLabelSelector(selector, metavalidation.LabelSelectorValidationOptions{}, path)
}

func validateFailover(spec *policyv1alpha1.PropagationSpec) field.ErrorList {
	if spec.Failover == nil {
		return nil
	}
	var problems field.ErrorList
	if cluster := spec.Failover.Cluster; cluster != nil {
		problems = validatePreservation(cluster.StatePreservation, specPath.Child("failover", "cluster"))
	}
	failover, path := spec.Failover.Application, specPath.Child("failover", "application")
	if failover == nil {
		return problems
	}
	if !spec.PropagateDeps {
		problems = append(problems, field.Invalid(specPath.Child("propagateDeps"), false, "must be true for application failover"))
	}
	if seconds := ptr.Deref(failover.DecisionConditions.TolerationSeconds, 0); seconds < 0 {
		problems = append(problems, field.Invalid(path.Child("decisionConditions", "tolerationSeconds"), seconds, "must not be negative"))
	}
	switch seconds := failover.GracePeriodSeconds; {
	case seconds == nil:
	case !graceful(failover.PurgeMode):
		problems = append(problems, field.Forbidden(path.Child("gracePeriodSeconds"), "only for purgeMode Gracefully"))
	case *seconds <= 0:
		problems = append(problems, field.Invalid(path.Child("gracePeriodSeconds"), *seconds, "must be positive"))
	}
	return append(problems, validatePreservation(failover.StatePreservation, path)...)
}

func validatePreservation(preservation *policyv1alpha1.StatePreservation, parent *field.Path) field.ErrorList {
	if preservation == nil {
		return nil
	}
	const maxRules, maxPathLength = 64, 256
	list := parent.Child("statePreservation", "rules")
	problems := tooMany(list, len(preservation.Rules), maxRules)
	if problems != nil {
		return problems
	}
	for i, rule := range preservation.Rules {
		path := list.Index(i)
		problems = append(problems, metavalidation.ValidateLabelName(rule.AliasLabelName, path.Child("aliasLabelName"))...)
		if len(rule.JSONPath) > maxPathLength {
			problems = append(problems, field.TooLong(path.Child("jsonPath"), "", maxPathLength))
		} else if _, err := failover.ParsePath(rule.JSONPath); err != nil {
			problems = append(problems, field.Invalid(path.Child("jsonPath"), rule.JSONPath, err.Error()))
		}
	}
	return problems
}

func graceful(mode policyv1alpha1.PurgeMode) bool {
	return mode == policyv1alpha1.PurgeGracefully || mode == policyv1alpha1.PurgeGraciously
}

func validateKind(apiVersion, kind string, path *field.Path) field.ErrorList {
	var problems field.ErrorList
	if version, err := schema.ParseGroupVersion(apiVersion); err != nil || !object.WellFormed(version) {
		problems = append(problems, field.Invalid(path.Child("apiVersion"), apiVersion, "must be a version, or a group and version such as apps/v1"))
	}
	if len(validation.IsDNS1035Label(strings.ToLower(kind))) > 0 {
		problems = append(problems, field.Invalid(path.Child("kind"), kind, "must be the name of one kind, such as Deployment"))
	}
	return problems
}
