package admission

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/validation/field"

	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
)

func defaultModels() []clusterv1alpha1.ResourceModel {
	const gi = 1 << 30
	cpu := []int64{0, 1, 2, 4, 8, 16, 32, 64, 128, math.MaxInt64}
	memory := []int64{0, 4 * gi, 16 * gi, 32 * gi, 64 * gi, 128 * gi, 256 * gi, 512 * gi, 1024 * gi, math.MaxInt64}
	between := func(name corev1.ResourceName, bounds []int64, format resource.Format) clusterv1alpha1.ResourceModelRange {
		return clusterv1alpha1.ResourceModelRange{Name: name, Min: *resource.NewQuantity(bounds[0], format), Max: *resource.NewQuantity(bounds[1], format)}
	}
	models := make([]clusterv1alpha1.ResourceModel, len(cpu)-1)
	for grade := range models {
		models[grade] = clusterv1alpha1.ResourceModel{Grade: int32(grade), Ranges: []clusterv1alpha1.ResourceModelRange{
			between(corev1.ResourceCPU, cpu[grade:], resource.DecimalSI),
			between(corev1.ResourceMemory, memory[grade:], resource.BinarySI),
		}}
	}
	return models
}

// validateModels checks that grades are distinct, and that each range starts where that of the grade below ends.
func validateModels(models []clusterv1alpha1.ResourceModel, list *field.Path) field.ErrorList {
	problems := tooMany(list, len(models), maxResourceModels)
	if problems != nil {
		return problems
	}
	order := make([]int, len(models))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(models[a].Grade, models[b].Grade) })

	var below *clusterv1alpha1.ResourceModel
	for _, i := range order {
		model, path := &models[i], list.Index(i)
		switch {
		case model.Grade < 0:
			problems = append(problems, field.Invalid(path.Child("grade"), model.Grade, "must not be negative"))
		case below != nil && below.Grade == model.Grade:
			problems = append(problems, field.Duplicate(path.Child("grade"), model.Grade))
		case below != nil && len(below.Ranges) != len(model.Ranges):
			problems = append(problems, field.Invalid(path.Child("ranges"), field.OmitValueType{}, "every grade must bound the same resources"))
		default:
			problems = append(problems, validateRanges(model.Ranges, below, path.Child("ranges"))...)
		}
		below = model
	}
	return problems
}

func validateRanges(ranges []clusterv1alpha1.ResourceModelRange, below *clusterv1alpha1.ResourceModel, list *field.Path) field.ErrorList {
	problems := tooMany(list, len(ranges), maxResourceModels)
	if problems != nil {
		return problems
	}
	for i, bounds := range ranges {
		path := list.Index(i)
		same := func(other clusterv1alpha1.ResourceModelRange) bool { return other.Name == bounds.Name }
		if slices.ContainsFunc(ranges[:i], same) {
			problems = append(problems, field.Duplicate(path.Child("name"), bounds.Name))
		}
		if bounds.Max.Cmp(bounds.Min) <= 0 {
			problems = append(problems, field.Invalid(path.Child("max"), bounds.Max.String(), "must be greater than min"))
		}
		if below == nil {
			continue
		}
		if at := slices.IndexFunc(below.Ranges, same); at < 0 {
			problems = append(problems, field.Invalid(path.Child("name"), bounds.Name, "every grade must bound the same resources"))
		} else if end := below.Ranges[at].Max; end.Cmp(bounds.Min) != 0 {
			problems = append(problems, field.Invalid(path.Child("min"), bounds.Min.String(),
				fmt.Sprintf("must be %s, where grade %d ends", &end, below.Grade)))
		}
	}
	return problems
}
