package admission

import (
	"encoding/json"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	policyv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/policy/v1alpha1"
)

var (
	selectableFields = []policyv1alpha1.SpreadField{policyv1alpha1.SpreadByProvider, policyv1alpha1.SpreadByRegion, policyv1alpha1.SpreadByZone}
	fieldOperators   = []corev1.NodeSelectorOperator{corev1.NodeSelectorOpIn, corev1.NodeSelectorOpNotIn}
	taintEffects     = []corev1.TaintEffect{corev1.TaintEffectNoSchedule, corev1.TaintEffectPreferNoSchedule, corev1.TaintEffectNoExecute}
)

func validatePlacement(placement policyv1alpha1.Placement, path *field.Path) field.ErrorList {
	if encoded, _ := json.Marshal(placement); len(encoded) > maxPlacementBytes {
		return field.ErrorList{field.TooLong(path, "", maxPlacementBytes)}
	}
	var problems field.ErrorList
	if placement.ClusterAffinity != nil {
		problems = validateAffinity(*placement.ClusterAffinity, path.Child("clusterAffinity"))
		if len(placement.ClusterAffinities) > 0 {
			problems = append(problems, field.Forbidden(path.Child("clusterAffinities"), "cannot be used with clusterAffinity"))
		}
	}
	return slices.Concat(problems,
		validateTerms(placement, path.Child("clusterAffinities")),
		validateTolerations(placement.ClusterTolerations, path.Child("clusterTolerations")),
		validateSpread(placement.SpreadConstraints, path.Child("spreadConstraints")),
		validateWeights(placement.ReplicaScheduling, path.Child("replicaScheduling", "weightPreference", "staticWeightList")),
		validateWorkloadAffinity(placement.WorkloadAffinity, path.Child("workloadAffinity")),
	)
}

func validateAffinity(affinity policyv1alpha1.ClusterAffinity, path *field.Path) field.ErrorList {
	problems := slices.Concat(
		validateLabelSelector(affinity.LabelSelector, path.Child("labelSelector")),
		tooMany(path.Child("clusterNames"), len(affinity.ClusterNames), maxClusterNames),
		tooMany(path.Child("exclude"), len(affinity.Exclude), maxClusterNames),
	)
	if affinity.FieldSelector == nil {
		return problems
	}
	list := path.Child("fieldSelector", "matchExpressions")
	if excess := tooMany(list, len(affinity.FieldSelector.MatchExpressions), maxRequirements); excess != nil {
		return append(problems, excess...)
	}
	for i, requirement := range affinity.FieldSelector.MatchExpressions {
		if !slices.Contains(selectableFields, policyv1alpha1.SpreadField(requirement.Key)) {
			problems = append(problems, field.NotSupported(list.Index(i).Child("key"), requirement.Key, selectableFields))
		}
		problems = append(problems, oneOf(list.Index(i).Child("operator"), requirement.Operator, fieldOperators)...)
	}
	return problems
}

func validateTerms(placement policyv1alpha1.Placement, list *field.Path) field.ErrorList {
	problems := tooMany(list, len(placement.ClusterAffinities), maxAffinityTerms)
	if problems != nil {
		return problems
	}
	check := func(name string, affinity policyv1alpha1.ClusterAffinity, taken sets.Set[string], path *field.Path) {
		problems = append(problems, metavalidation.ValidateLabelName(name, path.Child("affinityName"))...)
		if taken.Has(name) {
			problems = append(problems, field.Duplicate(path.Child("affinityName"), name))
		}
		taken.Insert(name)
		problems = append(problems, validateAffinity(affinity, path)...)
	}
	terms := sets.New[string]()
	for i, term := range placement.ClusterAffinities {
		check(term.AffinityName, term.ClusterAffinity, terms, list.Index(i))
		if len(term.OverflowAffinities) == 0 {
			continue
		}
		path, tiers := list.Index(i).Child("overflowAffinities"), sets.New(term.AffinityName)
		if excess := tooMany(path, len(term.OverflowAffinities), maxAffinityTerms); excess != nil {
			return append(problems, excess...)
		}
		if !dynamic(placement) && !aggregated(placement) {
			problems = append(problems, field.Forbidden(path, "needs replicas to be divided by dynamicWeight or as Aggregated"))
		}
		if term.LabelSelector == nil && term.FieldSelector == nil && len(term.ClusterNames) == 0 && len(term.Exclude) == 0 {
			problems = append(problems, field.Forbidden(path, "needs the term to select clusters of its own"))
		}
		for j, tier := range term.OverflowAffinities {
			check(tier.AffinityName, tier.ClusterAffinity, tiers, path.Index(j))
		}
	}
	return problems
}

func validateTolerations(tolerations []corev1.Toleration, list *field.Path) field.ErrorList {
	problems := tooMany(list, len(tolerations), maxTolerations)
	if problems != nil {
		return problems
	}
	for i, toleration := range tolerations {
		path := list.Index(i)
		if toleration.Key != "" {
			problems = append(problems, metavalidation.ValidateLabelName(toleration.Key, path.Child("key"))...)
		}
		switch toleration.Operator {
		case corev1.TolerationOpExists:
			if toleration.Value != "" {
				problems = append(problems, field.Forbidden(path.Child("value"), "must be empty when operator is Exists"))
			}
		case corev1.TolerationOpEqual, "":
			if toleration.Key == "" {
				problems = append(problems, field.Required(path.Child("key"), "may be empty only when operator is Exists"))
			}
			problems = append(problems, invalid(path.Child("value"), toleration.Value, validation.IsValidLabelValue(toleration.Value))...)
		default:
			problems = append(problems, field.NotSupported(path.Child("operator"), toleration.Operator,
				[]corev1.TolerationOperator{corev1.TolerationOpEqual, corev1.TolerationOpExists}))
		}
		if toleration.Effect != "" && !slices.Contains(taintEffects, toleration.Effect) {
			problems = append(problems, field.NotSupported(path.Child("effect"), toleration.Effect, taintEffects))
		}
	}
	return problems
}

func validateSpread(constraints []policyv1alpha1.SpreadConstraint, list *field.Path) field.ErrorList {
	problems := tooMany(list, len(constraints), maxSpreadConstraints)
	if problems != nil {
		return problems
	}
	fields, labels := sets.New[policyv1alpha1.SpreadField](), sets.New[string]()
	for i, constraint := range constraints {
		path := list.Index(i)
		switch by, label := constraint.SpreadByField, constraint.SpreadByLabel; {
		case by != "" && label != "":
			problems = append(problems, field.Forbidden(path.Child("spreadByLabel"), "cannot be used with spreadByField"))
		case fields.Has(by):
			problems = append(problems, field.Duplicate(path.Child("spreadByField"), by))
		case labels.Has(label):
			problems = append(problems, field.Duplicate(path.Child("spreadByLabel"), label))
		case label != "":
			problems = append(problems, metavalidation.ValidateLabelName(label, path.Child("spreadByLabel"))...)
			labels.Insert(label)
		default:
			fields.Insert(by)
		}
		if constraint.MinGroups < 0 {
			problems = append(problems, field.Invalid(path.Child("minGroups"), constraint.MinGroups, "must not be negative"))
		}
		if constraint.MaxGroups < 0 {
			problems = append(problems, field.Invalid(path.Child("maxGroups"), constraint.MaxGroups, "must not be negative"))
		} else if constraint.MaxGroups > 0 && constraint.MaxGroups < constraint.MinGroups {
			problems = append(problems, field.Invalid(path.Child("maxGroups"), constraint.MaxGroups, "must not be less than minGroups"))
		}
	}
	if fields.Len() > 0 && !fields.Has(policyv1alpha1.SpreadByCluster) {
		problems = append(problems, field.Required(list, "a spread by region, zone or provider needs one with spreadByField cluster too"))
	}
	return problems
}

func validateWeights(scheduling *policyv1alpha1.ReplicaScheduling, list *field.Path) field.ErrorList {
	if scheduling == nil || scheduling.WeightPreference == nil {
		return nil
	}
	weights := scheduling.WeightPreference.StaticWeightList
	problems := tooMany(list, len(weights), maxStaticWeights)
	if problems != nil {
		return problems
	}
	for i, weight := range weights {
		problems = append(problems, validateAffinity(weight.TargetCluster, list.Index(i).Child("targetCluster"))...)
	}
	return problems
}

func validateWorkloadAffinity(rules *policyv1alpha1.WorkloadAffinity, path *field.Path) field.ErrorList {
	if rules == nil {
		return nil
	}
	var problems field.ErrorList
	if together := rules.Affinity; together != nil {
		problems = metavalidation.ValidateLabelName(together.GroupByLabelKey, path.Child("affinity", "groupByLabelKey"))
	}
	if apart := rules.AntiAffinity; apart != nil {
		key := path.Child("antiAffinity", "groupByLabelKey")
		problems = append(problems, metavalidation.ValidateLabelName(apart.GroupByLabelKey, key)...)
		if rules.Affinity != nil && *rules.Affinity == *apart {
			problems = append(problems, field.Invalid(key, apart.GroupByLabelKey, "must differ from the affinity's key"))
		}
	}
	return problems
}

func divided(placement policyv1alpha1.Placement) bool {
	return placement.ReplicaScheduling != nil && placement.ReplicaScheduling.ReplicaSchedulingType != policyv1alpha1.Duplicated
}

func aggregated(placement policyv1alpha1.Placement) bool {
	return divided(placement) && placement.ReplicaScheduling.ReplicaDivisionPreference == policyv1alpha1.Aggregated
}

func dynamic(placement policyv1alpha1.Placement) bool {
	return divided(placement) && placement.ReplicaScheduling.WeightPreference != nil &&
		placement.ReplicaScheduling.WeightPreference.DynamicWeight != ""
}
