package render

import (
	"fmt"
	"slices"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	resources "k8s.io/apiserver/pkg/quota/v1"

	"github.com/flotilla-federation/flotilla/pkg/kinds/interpreter"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/quota"
	"github.com/flotilla-federation/flotilla/pkg/works/override"
)

// checkQuota rejects a copy if the namespace's own overrides make it request more of a limited resource, since its
// quota was charged only for the share. Cluster-wide overrides are the administrator's, and may add more.
func (in Input) checkQuota(share, overridden *unstructured.Unstructured, applied []override.Applied, target override.Target) error {
	if len(in.Limited) == 0 || !interpreter.MayMakePods(in.Key.GroupKind()) {
		return nil
	}
	var wide, own []*override.Policy
	for _, rule := range applied {
		if rule.Policy.Namespace == "" {
			wide = append(wide, rule.Policy)
		} else {
			own = append(own, rule.Policy)
		}
	}
	if len(own) == 0 {
		return nil
	}
	withClusterWide, _, err := override.Apply(share, slices.Compact(wide), target)
	if err != nil {
		return err
	}
	var demands [3]quota.Demand
	for i, manifest := range []*unstructured.Unstructured{share, withClusterWide, overridden} {
		demand, counted, err := quota.DemandOf(manifest, in.Content.Rules)
		if demands[i] = demand; err != nil || !counted && in.Content.Workload != nil {
			// The cause may quote the object.
			return override.Rejection(slices.Compact(own), "the copy's replicas and requests cannot be counted against the namespace's FederatedResourceQuota")
		}
	}
	// A larger pod could outlast the override in a paused copy, and be scaled to the template's replicas.
	for _, part := range []struct {
		what           string
		allowed, asked corev1.ResourceList
	}{
		{"the copy", resources.Max(demands[0].Total, demands[1].Total), demands[2].Total},
		{"each replica", resources.Max(demands[0].Unit, demands[1].Unit), demands[2].Unit},
	} {
		for _, name := range in.Limited {
			if before, after := part.allowed[name], part.asked[name]; after.Cmp(before) > 0 {
				return override.Rejection(slices.Compact(own), fmt.Sprintf("%s would request %s of %s in place of %s, "+
					"which the namespace's FederatedResourceQuota cannot count; raise the template, and let overrides lower it", part.what, &after, name, &before))
			}
		}
	}
	return nil
}

// oneRunAtATime keeps a CronJob's runs from overlapping if they use a limited resource, since its quota is charged for one.
func (in Input) oneRunAtATime(manifest *unstructured.Unstructured) *unstructured.Unstructured {
	spec, _ := manifest.Object["spec"].(map[string]any)
	if len(in.Limited) == 0 || in.Key.GroupKind() != interpreter.CronJobKind || spec == nil || spec["concurrencyPolicy"] == string(batchv1.ReplaceConcurrent) {
		return manifest
	}
	if demand, _, err := quota.DemandOf(manifest, in.Content.Rules); err == nil && len(resources.Mask(demand.Total, in.Limited)) == 0 {
		return manifest
	}
	return &unstructured.Unstructured{Object: interpreter.Fields(manifest.Object).With(string(batchv1.ForbidConcurrent), "spec", "concurrencyPolicy")}
}
