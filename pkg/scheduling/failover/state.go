package failover

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/client-go/util/jsonpath"

	policyv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/policy/v1alpha1"
)

// ParsePath parses the jsonPath of a rule. It rejects a range, which cannot yield one value and is very slow when nested.
func ParsePath(text string) (*jsonpath.JSONPath, error) {
	parsed, err := jsonpath.Parse("jsonPath", text)
	if err != nil {
		return nil, err
	}
	isIdentifier := func(step jsonpath.Node) bool { return step.Type() == jsonpath.NodeIdentifier }
	for _, node := range parsed.Root.Nodes {
		if action, is := node.(*jsonpath.ListNode); is && slices.ContainsFunc(action.Nodes, isIdentifier) {
			return nil, errors.New("must be a path such as {.checkpoint.id}, with no range")
		}
	}
	path := jsonpath.New("jsonPath")
	return path, path.Parse(text)
}

// preserve reads labels from a copy's status. It skips an invalid value, for which a member would reject the whole replacement.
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

// PreservedPaths returns the leading field names of each status path that state preservation reads. spec may be nil.
func PreservedPaths(spec *policyv1alpha1.Failover) (paths [][]string) {
	var rules []policyv1alpha1.StatePreservationRule
	if spec != nil && spec.Application != nil && spec.Application.StatePreservation != nil {
		rules = append(rules, spec.Application.StatePreservation.Rules...)
	}
	if spec != nil && spec.Cluster != nil && spec.Cluster.StatePreservation != nil {
		rules = append(rules, spec.Cluster.StatePreservation.Rules...)
	}
	for _, rule := range rules {
		parsed, err := jsonpath.Parse("jsonPath", rule.JSONPath)
		if err != nil {
			continue
		}
		for _, node := range parsed.Root.Nodes {
			if action, is := node.(*jsonpath.ListNode); is {
				paths = append(paths, leadingFields(action))
			}
		}
	}
	return paths
}

func leadingFields(action *jsonpath.ListNode) (path []string) {
	for _, step := range action.Nodes {
		field, is := step.(*jsonpath.FieldNode)
		if !is {
			break
		}
		if field.Value != "" {
			path = append(path, field.Value)
		}
	}
	return path
}
