package render

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	resources "k8s.io/apiserver/pkg/quota/v1"

	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
	policyv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/policy/v1alpha1"
	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/kinds/interpreter"
	"github.com/flotilla-federation/flotilla/pkg/kube/limits"
	"github.com/flotilla-federation/flotilla/pkg/kube/podsecurity"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/binding"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/quota"
	"github.com/flotilla-federation/flotilla/pkg/works/override"
)

// maxListedBytes bounds the list of rules on a Work. Past it, the list has only the names of their policies.
const maxListedBytes = 64 << 10

// variant identifies the copies that the same rules make of the same manifest.
type variant struct {
	plain *unstructured.Unstructured
	rules string
}

// overridden is what those copies share.
type overridden struct {
	manifest *unstructured.Unstructured
	// lists are the Work's annotations that name the rules.
	lists map[string]string
	err   error
}

// setOverridden gives a Work its manifest, as the override policies change it for the cluster.
func (in Input) setOverridden(work *workv1alpha1.Work, plain *unstructured.Unstructured, cluster *clusterv1alpha1.Cluster) error {
	target := override.Target{Cluster: cluster, Divided: in.Binding != nil && binding.Divided(in.Binding), Budget: in.memo.budget}
	rules, err := override.Matching(in.selected(), target)
	if err != nil {
		return err
	}
	key := variant{plain, rules.ID}
	result, known := in.memo.variants[key]
	if !known {
		result = in.override(plain, rules, target)
		in.memo.variants[key] = result
	}
	if result.err != nil {
		return result.err
	}
	// The copy gets the annotations that the Work has at this point, and not those added below.
	in.setManifest(work, result.manifest, in.Content.Template)
	maps.Copy(work.Annotations, result.lists)
	if in.PodSecurity != "" {
		work.Annotations[podsecurity.Annotation] = in.PodSecurity
	}
	return nil
}

func (in Input) override(plain *unstructured.Unstructured, rules override.Rules, target override.Target) overridden {
	manifest, err := rules.Apply(plain, target)
	if err == nil {
		err = in.checkQuota(plain, manifest, rules.Applied, target)
	}
	if err == nil && in.Queued && len(rules.Applied) > 0 {
		err = in.checkAdmitted(plain, manifest, rules.Applied)
	}
	if err != nil {
		return overridden{err: err}
	}
	if _, added := manifest.Object["status"]; added {
		manifest = &unstructured.Unstructured{Object: maps.Clone(manifest.Object)}
		delete(manifest.Object, "status")
	}
	if manifest = in.oneRunAtATime(manifest); len(rules.Applied) == 0 {
		return overridden{manifest: manifest}
	}
	if err := limits.CheckCopy(manifest.Object); err != nil {
		return overridden{err: override.Rejection(rules.Policies(), "the copy is past a limit: "+err.Error())}
	}
	lists, err := listsOf(rules.Applied)
	if own, has := lists[policyv1alpha1.AppliedOverridesAnnotation]; has && in.Reserve != nil {
		if added := limits.AddedSize(manifest.Object, plain.Object) + len(own) - override.FreeBytes; added > 0 && !in.Reserve(added) {
			err = override.Rejection(rules.Policies(), override.OverMemoryLimit)
		}
	}
	return overridden{manifest, lists, err}
}

// listsOf lists the rules, by the annotation for their kind of policy.
func listsOf(applied []override.Applied) (map[string]string, error) {
	byKind := map[string][]override.Applied{}
	for _, rule := range slices.SortedStableFunc(slices.Values(applied), func(a, b override.Applied) int { return cmp.Compare(a.PolicyName, b.PolicyName) }) {
		key := policyv1alpha1.AppliedOverridesAnnotation
		if rule.Policy.Namespace == "" {
			key = policyv1alpha1.AppliedClusterOverridesAnnotation
		}
		byKind[key] = append(byKind[key], rule)
	}
	lists := map[string]string{}
	for key, list := range byKind {
		var text []byte
		var err error
		// Large values are not encoded only to be left out.
		if plaintextBytes(list) <= maxListedBytes {
			text, err = json.Marshal(list)
		}
		if err == nil && (text == nil || len(text) > maxListedBytes) {
			list = slices.CompactFunc(list, func(a, b override.Applied) bool { return a.Policy == b.Policy })
			for i := range list {
				list[i].Overriders = &policyv1alpha1.Overriders{}
			}
			text, err = json.Marshal(list)
		}
		if err != nil {
			return nil, fmt.Errorf("listing the applied overrides: %w", err)
		}
		lists[key] = string(text)
	}
	return lists, nil
}

func plaintextBytes(applied []override.Applied) (bytes int) {
	for _, rule := range applied {
		for _, operation := range rule.Overriders.Plaintext {
			bytes += len(operation.Value.Raw)
		}
	}
	return bytes
}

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
