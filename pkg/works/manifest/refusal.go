package manifest

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// A manifest that does not fit the schema is refused with a plain message and no causes, so the text is all
// there is to go by.
const schemaRefusal = "failed to create typed patch object"

var (
	listItem     = regexp.MustCompile(`\[(?:"(?:[^"\\]|\\.)*"|[^\]"])*\]`)
	unknownField = regexp.MustCompile(`(?m) \.(\S+): field not declared in schema$`)
)

// UnknownFields returns the paths, as Without takes them, of the fields that a refused apply names as not being
// in the member's schema. A member names at most one for each map.
func UnknownFields(refusal error) [][]string {
	if !strings.Contains(refusal.Error(), schemaRefusal) {
		return nil
	}
	var paths [][]string
	for _, match := range unknownField.FindAllStringSubmatch(listItem.ReplaceAllString(refusal.Error(), ".*"), -1) {
		path := strings.Split(match[1], ".")
		if !slices.ContainsFunc(paths, func(other []string) bool { return slices.Equal(path, other) }) {
			paths = append(paths, path)
		}
	}
	return paths
}

// HasDuplicateKeys reports whether an apply was refused because items of a list share a key, which a create or an
// update allows.
func HasDuplicateKeys(refusal error) bool {
	return strings.Contains(refusal.Error(), schemaRefusal) && strings.Contains(refusal.Error(), "duplicate entries for key")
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
				forms = append(forms, spellings(fmt.Sprint(value))...)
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

// spellings returns the ways in which a server or a webhook may print a value.
func spellings(value string) []string {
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
