package manifest

import (
	"errors"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
)

// Scope is a part of an object: the names of the fields that lead to it, through every item of any list. The empty
// scope is the whole object.
type Scope []string

func (s Scope) holds(path fieldpath.Path) bool {
	for _, element := range path {
		if len(s) > 0 && element.FieldName != nil {
			if *element.FieldName != s[0] {
				return false
			}
			s = s[1:]
		}
	}
	return len(s) == 0
}

// IsRejected reports whether the member's validation or admission has refused the object that an apply would
// have made. err may be nil.
func IsRejected(err error) bool {
	return (apierrors.IsInvalid(err) || apierrors.IsForbidden(err) || apierrors.IsBadRequest(err)) && !strings.Contains(err.Error(), schemaRefusal)
}

// RejectedScopes returns the parts of an object that hold the fields which a refusal names, from the smallest to the
// whole object.
func RejectedScopes(refusal error) []Scope {
	scopes := []Scope{{}}
	if status, ok := errors.AsType[*apierrors.StatusError](refusal); ok && status.ErrStatus.Details != nil {
		for _, cause := range status.ErrStatus.Details.Causes {
			names := Scope(strings.Split(listItem.ReplaceAllString(cause.Field, ""), "."))
			// A field is refused for its neighbours: an item for its name, a choice for another that is set.
			for length := len(names) - 1; length > 0; length-- {
				if !slices.ContainsFunc(scopes, func(other Scope) bool { return slices.Equal(other, names[:length]) }) {
					scopes = append(scopes, names[:length])
				}
			}
		}
	}
	slices.SortStableFunc(scopes, func(a, b Scope) int { return len(b) - len(a) })
	return scopes
}
