package explain

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	policyv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/policy/v1alpha1"
	reviewv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/review/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/works/override"
)

// addOverrides goes by what the Works say was applied, which in a rollout can be an earlier form of a policy.
func (s *builder) addOverrides() {
	uses := s.applied()
	var order []Reference
	for _, policy := range s.Selected {
		order = append(order, overrideReference(policy.Namespace, policy.Name))
	}
	for _, policy := range slices.SortedFunc(maps.Keys(uses), func(a, b Reference) int { return strings.Compare(a.Kind+a.Name, b.Kind+b.Name) }) {
		if !slices.Contains(order, policy) {
			order = append(order, policy)
		}
	}
	for _, policy := range order {
		switch {
		case !s.mayRead(policy):
			s.Withheld.Overrides++
		case uses[policy] != nil:
			s.Overrides = append(s.Overrides, uses[policy]...)
		case s.Withheld.Clusters == 0:
			s.Overrides = append(s.Overrides, reviewv1alpha1.OverrideUse{Policy: policy})
		}
	}
}

func overrideReference(namespace, name string) Reference {
	return scoped(policyv1alpha1.GroupVersion, "OverridePolicy", namespace, name)
}

// applied returns, for each policy, the sets of changes that it makes on the clusters that the answer shows.
func (s *builder) applied() map[Reference][]reviewv1alpha1.OverrideUse {
	uses := map[Reference][]reviewv1alpha1.OverrideUse{}
	for annotation, namespace := range map[string]string{
		policyv1alpha1.AppliedClusterOverridesAnnotation: "", policyv1alpha1.AppliedOverridesAnnotation: s.Subject.Key.Namespace,
	} {
		// Most clusters have the same list.
		read := map[string]map[string][]string{}
		for _, cluster := range s.Clusters {
			work := s.Works[cluster.Name]
			if work == nil {
				continue
			}
			list := work.Annotations[annotation]
			if read[list] == nil {
				read[list] = changesByPolicy(list)
			}
			for name, changes := range read[list] {
				policy := overrideReference(namespace, name)
				at := slices.IndexFunc(uses[policy], func(use reviewv1alpha1.OverrideUse) bool { return slices.Equal(use.Changes, changes) })
				if at < 0 {
					at, uses[policy] = len(uses[policy]), append(uses[policy], reviewv1alpha1.OverrideUse{Policy: policy, Changes: changes})
				}
				uses[policy][at].Clusters = append(uses[policy][at].Clusters, cluster.Name)
			}
		}
	}
	return uses
}

func changesByPolicy(list string) map[string][]string {
	var applied []override.Applied
	// The hub wrote it, unless it is empty.
	_ = json.Unmarshal([]byte(list), &applied)
	changes := map[string][]string{}
	for _, rule := range applied {
		changes[rule.PolicyName] = append(changes[rule.PolicyName], changesOf(rule.Overriders)...)
	}
	return changes
}

// changesOf names the operations of a rule. Any value but an image's may be a secret, whatever the object's kind.
func changesOf(o *policyv1alpha1.Overriders) []string {
	var changes []string
	add := func(operator policyv1alpha1.Operator, format string, args ...any) {
		changes = append(changes, strings.TrimSpace(string(operator)+" "+fmt.Sprintf(format, args...)))
	}
	keys := func(values map[string]string) string { return strings.Join(slices.Sorted(maps.Keys(values)), ",") }
	for _, image := range o.ImageOverrider {
		add(image.Operator, "image %s %s", strings.ToLower(string(image.Component)), image.Value)
	}
	for _, command := range o.CommandOverrider {
		add(command.Operator, "command of %s", command.ContainerName)
	}
	for _, args := range o.ArgsOverrider {
		add(args.Operator, "args of %s", args.ContainerName)
	}
	for _, labels := range o.LabelsOverrider {
		add(labels.Operator, "label %s", keys(labels.Value))
	}
	for _, annotations := range o.AnnotationsOverrider {
		add(annotations.Operator, "annotation %s", keys(annotations.Value))
	}
	for _, field := range o.FieldOverrider {
		for _, patch := range slices.Concat(field.JSON, field.YAML) {
			add(patch.Operator, "%s in %s", patch.SubPath, field.FieldPath)
		}
	}
	for _, plain := range o.Plaintext {
		add(plain.Operator, "%s", plain.Path)
	}
	return changes
}
