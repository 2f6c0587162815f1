package failover

import (
	"k8s.io/client-go/util/jsonpath"

	policyv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/policy/v1alpha1"
)

// PreservedPaths returns the fields of a copy's status that state preservation rules read, each as far as its path
// names fields. spec may be nil.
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
