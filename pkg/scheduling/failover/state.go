package failover

import (
	"errors"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/client-go/util/jsonpath"

	policyv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/policy/v1alpha1"
)

// ParsePath parses the jsonPath of a rule. A loop is refused: it cannot yield one value, and nested ones take for ever.
func ParsePath(text string) (*jsonpath.JSONPath, error) {
	parsed, err := jsonpath.Parse("jsonPath", text)
	if err != nil {
		return nil, err
	}
	for _, node := range parsed.Root.Nodes {
		if list, action := node.(*jsonpath.ListNode); action {
			for _, step := range list.Nodes {
				if step.Type() == jsonpath.NodeIdentifier {
					return nil, errors.New("must be a path such as {.checkpoint.id}, with no range")
				}
			}
		}
	}
	path := jsonpath.New("jsonPath")
	return path, path.Parse(text)
}

// preserve reads labels from a copy's status. A rule that yields no label is left out, since a member would refuse
// the whole replacement for a bad one.
func preserve(rules []policyv1alpha1.StatePreservationRule, status *runtime.RawExtension) (labels map[string]string, lost []error) {
	labels = map[string]string{}
	for _, rule := range rules {
		value, err := read(rule.JSONPath, status)
		if err != nil {
			lost = append(lost, fmt.Errorf("the replacement gets no label %s: %w", rule.AliasLabelName, err))
			continue
		}
		labels[rule.AliasLabelName] = value
	}
	return labels, lost
}

func read(text string, status *runtime.RawExtension) (string, error) {
	if status == nil {
		return "", errors.New("the old copy has reported no status")
	}
	// This decoder keeps large integers exact.
	var fields map[string]any
	if err := json.Unmarshal(status.Raw, &fields); err != nil {
		return "", err
	}
	path, err := ParsePath(text)
	if err != nil {
		return "", err
	}
	var value strings.Builder
	if err := path.Execute(&value, fields); err != nil {
		return "", err
	}
	if len(validation.IsValidLabelValue(value.String())) > 0 {
		return "", fmt.Errorf("%.80q is not a valid label value", value.String())
	}
	return value.String(), nil
}
