package interpreter

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"slices"

	"k8s.io/apimachinery/pkg/api/resource"
	kjson "k8s.io/apimachinery/pkg/util/json"

	"github.com/flotilla-federation/flotilla/pkg/kube/limits"
)

// quantityFields hold quantities, or maps of them, in pod templates and replica requirements.
var quantityFields = []string{"requests", "limits", "overhead", "resourceRequest", "sizeLimit", "divisor"}

// labelFields hold keys of the user's choosing.
var labelFields = []string{"labels", "annotations", "matchLabels", "nodeSelector"}

// ParseQuantity reads a quantity that no API server has checked.
func ParseQuantity(text string) (resource.Quantity, error) {
	if limits.CostlyQuantity(text) {
		return resource.Quantity{}, fmt.Errorf("%.50q is not a quantity of at most 64 characters and an exponent below 100", text)
	}
	amount, err := resource.ParseQuantity(text)
	if err != nil {
		return amount, fmt.Errorf("%.50q is not a quantity: %w", text, err)
	}
	return amount, nil
}

// Decode fills a typed value from JSON values that no API server has checked.
func Decode(value, into any) error {
	if err := checkQuantities(value, false); err != nil {
		return err
	}
	raw, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return kjson.Unmarshal(raw, into)
}

func checkQuantities(value any, isQuantity bool) (err error) {
	switch value := value.(type) {
	case string:
		if isQuantity {
			_, err = ParseQuantity(value)
		}
	case []any:
		for i := 0; i < len(value) && err == nil; i++ {
			err = checkQuantities(value[i], false)
		}
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			if err == nil && (isQuantity || !slices.Contains(labelFields, key)) {
				err = checkQuantities(value[key], isQuantity || slices.Contains(quantityFields, key))
			}
		}
	}
	return err
}

// Count reads a number of replicas.
func Count(value any) (int32, error) {
	if number, ok := value.(float64); ok && number == math.Trunc(number) && math.Abs(number) <= math.MaxInt32 {
		value = int64(number)
	}
	if count, ok := value.(int64); ok && count >= 0 && count <= math.MaxInt32 {
		return int32(count), nil
	}
	if text, ok := value.(string); ok {
		return 0, fmt.Errorf("the string %.50q is not a number of replicas", text)
	}
	return 0, fmt.Errorf("%.50s is not a number of replicas", fmt.Sprint(value))
}
