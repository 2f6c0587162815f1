package manifest

import (
	"errors"
	"fmt"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

func TestScopesGrowFromARejectedFieldToTheWholeObject(t *testing.T) {
	invalid := func(paths ...string) error {
		var problems field.ErrorList
		for _, path := range paths {
			problems = append(problems, field.Required(field.NewPath(path), ""))
		}
		return apierrors.NewInvalid(schema.GroupKind{Kind: "A"}, "a", problems)
	}
	for want, rejection := range map[string]error{
		"[[spec ports] [spec] []]":        invalid("spec.ports[0].name", "spec.ports[1].name"),
		"[[spec b c] [spec b] [spec] []]": invalid("spec.a", "spec.b.c.d"),
		"[[spec resources] [spec] []]":    invalid("spec.resources.limits[example.com/gpu]"),
		"[[]]":                            apierrors.NewForbidden(schema.GroupResource{}, "a", errors.New("a webhook says no")),
	} {
		if got := fmt.Sprint(RejectedScopes(rejection)); got != want {
			t.Errorf("%v: got %s, want %s", rejection, got, want)
		}
	}
}
