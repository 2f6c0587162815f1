package admission

import (
	"fmt"
	"regexp"
	"strconv"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	policyv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/policy/v1alpha1"
)

// Limits of a policy's rollout. A stage's name has to fit in the label that approves it.
const (
	maxStages          = 32
	maxStageNameLength = 32
	maxRolloutWait     = 30 * 24 * time.Hour
)

var (
	rolloutPath = specPath.Child("rollout")
	percentage  = regexp.MustCompile(`^([0-9]{1,3})%$`)
)

// validateRolloutTimes reads the durations in place, since an error in decoding one would not name its field.
func validateRolloutTimes(policy *unstructured.Unstructured) (problems field.ErrorList) {
	check := func(parent map[string]any, path *field.Path, name string, least time.Duration) {
		text, set := parent[name].(string)
		if !set {
			return
		}
		if wait, err := time.ParseDuration(text); err != nil {
			problems = append(problems, field.Invalid(path.Child(name), text, "must be a duration such as 90s, 10m or 24h"))
		} else if wait < least || wait > maxRolloutWait {
			problems = append(problems, field.Invalid(path.Child(name), text, fmt.Sprintf("must be from %s to %.0fh", least, maxRolloutWait.Hours())))
		}
	}
	spec, _ := policy.Object["spec"].(map[string]any)
	rollout, _ := spec["rollout"].(map[string]any)
	check(rollout, rolloutPath, "progressDeadline", time.Second)
	stages, _ := rollout["stages"].([]any)
	for i, stage := range stages {
		stage, _ := stage.(map[string]any)
		check(stage, rolloutPath.Child("stages").Index(i), "soak", 0)
	}
	return problems
}

func validateRollout(rollout *policyv1alpha1.Rollout) field.ErrorList {
	if rollout == nil {
		return nil
	}
	list := rolloutPath.Child("stages")
	problems := tooMany(list, len(rollout.Stages), maxStages)
	if problems != nil {
		return problems
	}
	names := sets.New[string]()
	for i, stage := range rollout.Stages {
		path := list.Index(i)
		switch name := path.Child("name"); {
		case len(stage.Name) > maxStageNameLength:
			problems = append(problems, field.TooLong(name, "", maxStageNameLength))
		case names.Has(stage.Name):
			problems = append(problems, field.Duplicate(name, stage.Name))
		case stage.Name == policyv1alpha1.LastStage && stage.Clusters != nil:
			problems = append(problems, field.Invalid(name, stage.Name, "is the name of the stage for all other clusters: choose another, or leave out clusters"))
		default:
			problems = append(problems, invalid(name, stage.Name, validation.IsDNS1123Label(stage.Name))...)
		}
		names.Insert(stage.Name)
		if stage.Clusters != nil {
			problems = append(problems, validateAffinity(*stage.Clusters, path.Child("clusters"))...)
		} else if i < len(rollout.Stages)-1 {
			problems = append(problems, field.Required(path.Child("clusters"), "only the last stage may take all clusters that are left"))
		}
		problems = append(problems, validateCount(stage.MaxConcurrent, 1, path.Child("maxConcurrent"))...)
	}
	return append(problems, validateCount(rollout.MaxFailures, 0, rolloutPath.Child("maxFailures"))...)
}

// validateCount checks a number of clusters, or a percentage of them.
func validateCount(count *intstr.IntOrString, least int, path *field.Path) field.ErrorList {
	if count == nil || count.Type == intstr.Int && int(count.IntVal) >= least {
		return nil
	}
	if match := percentage.FindStringSubmatch(count.StrVal); match != nil {
		if percent, _ := strconv.Atoi(match[1]); percent >= least && percent <= 100 {
			return nil
		}
	}
	return field.ErrorList{field.Invalid(path, count, fmt.Sprintf("must be a number of at least %d, or a percentage from %d%% to 100%%", least, least))}
}
