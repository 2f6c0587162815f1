package render

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/flotilla-federation/flotilla/internal/binding"
	"github.com/flotilla-federation/flotilla/internal/override"
	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
	policyv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/policy/v1alpha1"
	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
)

// setOverridden gives a Work its manifest, as the override policies change it for the cluster.
func (in Input) setOverridden(work *workv1alpha1.Work, plain *unstructured.Unstructured, cluster *clusterv1alpha1.Cluster) error {
	target := override.Target{Cluster: cluster, Divided: in.Binding != nil && binding.Divided(in.Binding)}
	manifest, applied, err := override.Apply(plain, in.selected(), target)
	if err == nil {
		err = in.withinAllowance(plain, manifest, applied, target)
	}
	if err == nil && in.Queued && len(applied) > 0 {
		err = in.withinAdmission(plain, manifest, applied)
	}
	if err != nil {
		return err
	}
	if _, added := manifest.Object["status"]; added {
		manifest = &unstructured.Unstructured{Object: maps.Clone(manifest.Object)}
		delete(manifest.Object, "status")
	}
	// The copy gets the annotations that the Work has by now, which leaves out those below.
	in.setManifest(work, manifest, in.Content.Template)
	return noteApplied(work, applied)
}

// noteApplied lists the rules on the Work, by kind of policy.
func noteApplied(work *workv1alpha1.Work, applied []override.Applied) error {
	if len(applied) == 0 {
		return nil
	}
	slices.SortStableFunc(applied, func(a, b override.Applied) int { return cmp.Compare(a.PolicyName, b.PolicyName) })
	lists := map[string][]override.Applied{}
	for _, rule := range applied {
		key := policyv1alpha1.AppliedOverridesAnnotation
		if rule.Policy.Namespace == "" {
			key = policyv1alpha1.AppliedClusterOverridesAnnotation
		}
		lists[key] = append(lists[key], rule)
	}
	for key, list := range lists {
		text, err := json.Marshal(list)
		if err != nil {
			return fmt.Errorf("listing the applied overrides: %w", err)
		}
		work.Annotations[key] = string(text)
	}
	return nil
}
