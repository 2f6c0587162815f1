package quota

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	resources "k8s.io/apiserver/pkg/quota/v1"
	"k8s.io/utils/ptr"

	workv1alpha2 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha2"
	"github.com/flotilla-federation/flotilla/pkg/kinds/interpreter"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/binding"
)

// Members is what is known of the clusters that a workload runs on.
type Members struct {
	// Items are the clusters' reports.
	Items []workv1alpha2.AggregatedStatusItem
	// Nodes, if set, counts the nodes of a cluster that a pod is allowed on.
	Nodes func(cluster string, claim *workv1alpha2.NodeClaim) int64
}

// Usage returns the usage of a binding, assuming that its members run exactly what it says.
func Usage(b *binding.Binding, progress map[string]interpreter.Progress) corev1.ResourceList {
	return Members{}.Usage(b, progress)
}

// Usage returns what a binding's pods can request: the scheduled pods or, if they are more, those that members still
// run. A finished copy uses nothing. Nor does one that is being evicted, or a full quota would block every failover. A
// copy that a move has yet to remove does count.
func (m Members) Usage(b *binding.Binding, progress map[string]interpreter.Progress) corev1.ResourceList {
	charge, kind, shares := ChargeOf(b), binding.Key(b).GroupKind(), map[string]int32{}
	var units, reported int64
	for _, share := range binding.RunningShares(b) {
		if progress[share.Name].Finished {
			continue
		}
		shares[share.Name] = share.Replicas
		switch {
		case len(b.Spec.Components) > 0:
			units++
		case kind == interpreter.DaemonSetKind && m.Nodes != nil && charge.Units > 0:
			units += m.Nodes(share.Name, charge.NodeClaim)
		case charge.Units > 0:
			units += int64(charge.Units)
		case binding.Divided(b) || share.Completions != nil:
			units += int64(share.Replicas)
		default:
			// The cluster gets the template as it is, whatever its share says.
			units += int64(ptr.Deref(charge.ReplicaCap(), max(share.Replicas, b.Spec.Replicas)))
		}
	}
	for _, item := range m.Items {
		share, counted := shares[item.ClusterName]
		if !counted || len(b.Spec.Components) > 0 {
			continue
		}
		pods := interpreter.ReportedPods(kind, item.Status)
		if item.Applied && binding.Divided(b) && charge.Units == 0 {
			// What an autoscaler adds to a share is written back to the template, and checked there.
			pods = min(pods, int64(share))
		}
		reported += pods
	}
	return times(charge.largest(&b.Spec), max(units, reported))
}

func times(requests corev1.ResourceList, count int64) corev1.ResourceList {
	product := corev1.ResourceList{}
	for name, request := range requests {
		if request.Sign() > 0 && count > 0 {
			request = request.DeepCopy()
			request.Mul(count)
			product[name] = request
		}
	}
	return product
}

// RequestName returns the pod request that a quota's entry limits. The hub counts nothing else.
func RequestName(limit corev1.ResourceName) (request corev1.ResourceName, counted bool) {
	name := strings.TrimPrefix(string(limit), corev1.DefaultResourceRequestsPrefix)
	if domain, _, extended := strings.Cut(name, "/"); extended {
		objects := domain == "count" || strings.HasSuffix(domain, ".k8s.io")
		return corev1.ResourceName(name), !objects && !strings.HasPrefix(domain, "limits.")
	}
	request = corev1.ResourceName(name)
	return request, request == corev1.ResourceCPU || request == corev1.ResourceMemory ||
		request == corev1.ResourceEphemeralStorage || strings.HasPrefix(name, corev1.ResourceHugePagesPrefix)
}

// UsageByLimit returns usage under the names, and in the units, of the limits that the hub counts.
func UsageByLimit(limits, usage corev1.ResourceList) corev1.ResourceList {
	used := corev1.ResourceList{}
	for name, limit := range limits {
		if request, counted := RequestName(name); counted {
			used[name] = inUnitsOf(limit, usage[request])
		}
	}
	return used
}

func inUnitsOf(model, amount resource.Quantity) resource.Quantity {
	var result resource.Quantity
	result.Add(amount)
	result.Format = model.Format
	return result
}

// shortages describes each limit that a workload would exceed by growing from before to after.
func shortages(limits, others, before, after corev1.ResourceList) []string {
	others, before, after = UsageByLimit(limits, others), UsageByLimit(limits, before), UsageByLimit(limits, after)
	excess := resources.Subtract(resources.Add(others, after), limits)
	var found []string
	for _, name := range slices.Sorted(maps.Keys(after)) {
		limit, rest, needed := limits[name], others[name], after[name]
		if short := inUnitsOf(limit, excess[name]); short.Sign() > 0 && needed.Cmp(before[name]) > 0 {
			found = append(found, fmt.Sprintf("%s is short by %s (the workload needs %s, others use %s, the limit is %s)",
				name, &short, &needed, &rest, &limit))
		}
	}
	return found
}

// raises reports whether after has more of anything than before.
func raises(before, after corev1.ResourceList) bool {
	return !resources.Equals(before, resources.Max(before, after))
}

// Demand is what the pods of one copy request: in total, and for each of the units that a Charge counts.
type Demand struct{ Total, Unit corev1.ResourceList }

// DemandOf returns a copy's Demand, and whether it has pods that the hub can count. The manifest need not be valid. A
// DaemonSet is assumed to have one node.
func DemandOf(manifest *unstructured.Unstructured, rules interpreter.Rules) (demand Demand, counted bool, err error) {
	// The round trip reads it as a member will, where 50.0 has become an integer.
	raw, err := json.Marshal(manifest.Object)
	if err != nil {
		return demand, false, err
	}
	sent := &binding.Content{Manifest: &unstructured.Unstructured{}}
	if err := sent.Manifest.UnmarshalJSON(raw); err != nil {
		return demand, false, err
	}
	if sent.Workload, err = rules.WorkloadOf(sent.Manifest); err != nil {
		return demand, false, err
	}
	charge, err := NewCharge(sent)
	b := &binding.Binding{Spec: workv1alpha2.BindingSpec{Clusters: []workv1alpha2.TargetCluster{{}}}}
	if workload := sent.Workload; workload != nil {
		b.Spec.Replicas, b.Spec.ReplicaRequirements, b.Spec.Components = workload.Replicas, workload.Requirements, workload.Components
	}
	charge.SetOn(b)
	return Demand{Total: Usage(b, nil), Unit: charge.unit(&b.Spec)}, sent.Workload != nil || charge.Units > 0, err
}

// LimitedResources returns the pod requests that a namespace's quotas limit, in order.
func (l *Ledger) LimitedResources(namespace string) []corev1.ResourceName {
	l.mu.Lock()
	defer l.mu.Unlock()
	a := l.accounts[namespace]
	if a == nil {
		return nil
	}
	var names []corev1.ResourceName
	for _, limits := range a.limits {
		for limit := range limits {
			if name, counted := RequestName(limit); counted {
				names = append(names, name)
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}
