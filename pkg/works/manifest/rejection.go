package manifest

import (
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
)

// A manifest that does not fit the schema is rejected with a plain message and no causes, so only the text identifies it.
const schemaRejection = "failed to create typed patch object"

var (
	listItem     = regexp.MustCompile(`\[(?:"(?:[^"\\]|\\.)*"|[^\]"])*\]`)
	unknownField = regexp.MustCompile(`(?m) \.(\S+): field not declared in schema$`)
)

// UnknownFields returns the paths, in the form that Without takes, of the fields that a rejected apply reports as
// missing from the member's schema. A member reports at most one for each map.
func UnknownFields(rejection error) [][]string {
	if !strings.Contains(rejection.Error(), schemaRejection) {
		return nil
	}
	var paths [][]string
	for _, match := range unknownField.FindAllStringSubmatch(listItem.ReplaceAllString(rejection.Error(), ".*"), -1) {
		path := strings.Split(match[1], ".")
		if !slices.ContainsFunc(paths, func(other []string) bool { return slices.Equal(path, other) }) {
			paths = append(paths, path)
		}
	}
	return paths
}

// HasDuplicateKeys reports whether an apply was rejected because items of a list share a key, which a create or an update allows.
func HasDuplicateKeys(rejection error) bool {
	return strings.Contains(rejection.Error(), schemaRejection) && strings.Contains(rejection.Error(), "duplicate entries for key")
}

// Redact removes from message the values of those objects that are Secrets. Nil objects are ignored.
func Redact(message string, objects ...*unstructured.Unstructured) string {
	var forms []string
	for _, obj := range objects {
		if obj == nil || obj.GetKind() != "Secret" || obj.GetAPIVersion() != "v1" {
			continue
		}
		for _, field := range []string{"data", "stringData"} {
			values, _ := obj.Object[field].(map[string]any)
			for _, value := range values {
				forms = append(forms, encodings(fmt.Sprint(value))...)
			}
		}
	}
	// Longest first, so that a value inside another does not leave the rest of that one behind.
	slices.SortFunc(forms, func(a, b string) int { return cmp.Or(len(b)-len(a), cmp.Compare(a, b)) })
	var pairs []string
	for _, form := range forms {
		// Replacing a very short value everywhere would garble the message and give the value away.
		if len(form) < 4 {
			form = strconv.Quote(form)
		}
		pairs = append(pairs, form, "[redacted]")
	}
	return strings.NewReplacer(pairs...).Replace(message)
}

// encodings returns the ways in which a server or a webhook may print a value.
func encodings(value string) []string {
	texts := []string{value, base64.StdEncoding.EncodeToString([]byte(value))}
	if decoded, err := base64.StdEncoding.DecodeString(value); err == nil {
		texts = append(texts, string(decoded), strings.TrimSpace(string(decoded)), fmt.Sprintf("%d", decoded))
	}
	var forms []string
	for _, text := range texts {
		if quoted := strconv.Quote(text); text != "" {
			forms = append(forms, text, quoted[1:len(quoted)-1])
		}
	}
	return forms
}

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

// IsRejected reports whether the member's validation or admission rejected the result of an apply. err may be nil.
func IsRejected(err error) bool {
	return (apierrors.IsInvalid(err) || apierrors.IsForbidden(err) || apierrors.IsBadRequest(err)) && !strings.Contains(err.Error(), schemaRejection)
}

// RejectedScopes returns the parts of an object that contain the fields which an error names, from the smallest to the
// whole object.
func RejectedScopes(rejection error) []Scope {
	scopes := []Scope{{}}
	if status, ok := errors.AsType[*apierrors.StatusError](rejection); ok && status.ErrStatus.Details != nil {
		for _, cause := range status.ErrStatus.Details.Causes {
			names := Scope(strings.Split(listItem.ReplaceAllString(cause.Field, ""), "."))
			// A field may be rejected because of its siblings: a list item for a duplicate name, a union member for another that is set.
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
