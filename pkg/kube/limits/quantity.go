package limits

import (
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/client-go/kubernetes/scheme"
)

const (
	maxQuantityLength = 64
	// anyStep is the path element that matches any map key or list index.
	anyStep = "*"
)

var (
	quantityType = reflect.TypeFor[resource.Quantity]()
	hugeExponent = regexp.MustCompile(`^[-+]?[\d.]*[eE][-+]?0*[1-9]\d\d`)
)

// CostlyQuantity reports whether parsing a string as a quantity could take unbounded CPU time. Kubernetes computes
// every digit of 1e-999999999.
func CostlyQuantity(text string) bool {
	text = strings.TrimSpace(text)
	return text != "" && strings.IndexByte("+-.0123456789eE", text[0]) >= 0 && (len(text) > maxQuantityLength || hugeExponent.MatchString(text))
}

// HugeExponent reports whether a text is a number with an exponent of more than two digits. Unlike CostlyQuantity it
// suits a text that may be no quantity at all, such as a message or a hash.
func HugeExponent(text string) bool {
	text = strings.TrimSpace(text)
	return CostlyQuantity(text) && hugeExponent.MatchString(text) && strings.Trim(text[strings.IndexAny(text, "eE")+1:], "+-0123456789") == ""
}

func errQuantity(where string) error {
	return fmt.Errorf("%.200s is a quantity of more than %d characters, or with an exponent of more than two digits", where, maxQuantityLength)
}

// quantityPaths returns the paths at which any built-in kind has a quantity. All are checked for every object, because
// the API server decodes a body as the kind that it claims to be, and a patch can change that claim.
var quantityPaths = sync.OnceValue(func() [][]string {
	found := map[string][]string{}
	var walk func(t reflect.Type, path []string, within []reflect.Type)
	walk = func(t reflect.Type, path []string, within []reflect.Type) {
		switch kind := t.Kind(); {
		case t == quantityType:
			found[strings.Join(path, ".")] = slices.Clone(path)
		case kind == reflect.Pointer:
			walk(t.Elem(), path, within)
		case kind == reflect.Map || kind == reflect.Slice:
			walk(t.Elem(), append(path, anyStep), within)
		case kind == reflect.Struct && !slices.Contains(within, t):
			for field := range t.Fields() {
				if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" {
					walk(field.Type, append(path, name), append(within, t))
				} else if field.Anonymous {
					walk(field.Type, path, append(within, t))
				}
			}
		}
	}
	for _, t := range scheme.Scheme.AllKnownTypes() {
		walk(t, nil, nil)
	}
	return slices.Collect(maps.Values(found))
})

// isPrefixOf reports whether a path is the start of a pattern.
func isPrefixOf(path, pattern []string) bool {
	return len(path) <= len(pattern) &&
		slices.EqualFunc(path, pattern[:len(path)], func(step, wanted string) bool { return step == wanted || wanted == anyStep })
}

func isQuantity(path []string) bool {
	return slices.ContainsFunc(quantityPaths(), func(pattern []string) bool { return len(pattern) == len(path) && isPrefixOf(path, pattern) })
}

// checkQuantities rejects a costly quantity in a decoded value, which is at path in its object.
func checkQuantities(value any, path []string) error {
	switch value := value.(type) {
	case string:
		if CostlyQuantity(value) && isQuantity(path) {
			return errQuantity(strings.Join(path, "."))
		}
	case float64:
		return checkQuantities(fmt.Sprint(value), path)
	case map[string]any:
		for key, item := range value {
			if err := checkQuantities(item, append(path, key)); err != nil {
				return err
			}
		}
	case []any:
		for _, item := range value {
			if err := checkQuantities(item, append(path, anyStep)); err != nil {
				return err
			}
		}
	}
	return nil
}

// CheckCopy checks an object that no API server has validated before it is sent to a member.
func CheckCopy(content map[string]any) error {
	if Depth(content) > MaxDepth {
		return ErrTooDeep
	}
	if Size(content) > MaxBytes {
		return fmt.Errorf("it is larger than %d MiB", MaxBytes>>20)
	}
	return checkQuantities(content, nil)
}
