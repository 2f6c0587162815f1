package quota

import (
	"encoding/json"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	workv1alpha2 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha2"
	"github.com/flotilla-federation/flotilla/pkg/kinds/interpreter"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/binding"
)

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
