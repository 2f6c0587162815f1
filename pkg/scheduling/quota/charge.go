package quota

import (
	"encoding/json"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	resources "k8s.io/apiserver/pkg/quota/v1"

	workv1alpha2 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha2"
	"github.com/flotilla-federation/flotilla/pkg/kinds/interpreter"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/binding"
)

// ChargeAnnotation holds a Charge, on a binding in a namespace that has a quota.
const ChargeAnnotation = "flotilla.dev/quota-charge"

// Charge is the part of a binding's usage that its spec does not show.
type Charge struct {
	// Requests are those of one unit (a pod, or a CronJob's run) of a kind whose replicas the hub does not schedule.
	Requests corev1.ResourceList `json:"requests,omitempty"`
	// Units is how many of those each copy has. A DaemonSet has one on each node that NodeClaim allows.
	Units     int32                   `json:"units,omitempty"`
	NodeClaim *workv1alpha2.NodeClaim `json:"nodeClaim,omitempty"`
	// Earlier is the largest unit among the earlier templates whose pods may still run. Any replica may be of that size,
	// since a controller that is paused, partitioned or stuck scales the old template.
	Earlier *EarlierPods `json:"earlier,omitempty"`
}

// EarlierPods is the part of a Charge that lasts until every member has replaced its pods.
type EarlierPods struct {
	Requests corev1.ResourceList `json:"requests"`
	// Replicas, if set, caps each copy of a Duplicated workload until then, because more would exceed the quota.
	Replicas *int32 `json:"replicas,omitempty"`
}

// ChargeOf returns a binding's Charge. An invalid one counts as none, until the next reconcile writes it again.
func ChargeOf(b *binding.Binding) Charge {
	var charge Charge
	var fields map[string]any
	if text := b.Annotations[ChargeAnnotation]; text == "" || json.Unmarshal([]byte(text), &fields) != nil || interpreter.Decode(fields, &charge) != nil {
		return Charge{}
	}
	return charge
}

// ReplicaCap returns the replicas that each copy is kept at, or nil.
func (c Charge) ReplicaCap() *int32 {
	if c.Earlier == nil {
		return nil
	}
	return c.Earlier.Replicas
}

// SetOn writes the Charge on a binding. The zero Charge removes it.
func (c Charge) SetOn(b *binding.Binding) {
	if len(c.Requests) == 0 && c.Earlier == nil {
		delete(b.Annotations, ChargeAnnotation)
		return
	}
	// Encoding these field types cannot fail.
	text, _ := json.Marshal(c)
	metav1.SetMetaDataAnnotation(&b.ObjectMeta, ChargeAnnotation, string(text))
}

// unit returns what one replica requests, or one whole copy of a workload with components.
func (c Charge) unit(spec *workv1alpha2.BindingSpec) corev1.ResourceList {
	if needs := spec.ReplicaRequirements; needs != nil && len(spec.Components) == 0 {
		return needs.ResourceRequest
	}
	total := c.Requests
	for _, component := range spec.Components {
		if needs := component.ReplicaRequirements; needs != nil {
			total = resources.Add(total, times(needs.ResourceRequest, int64(component.Replicas)))
		}
	}
	return total
}

// largest is unit for whichever template may be running.
func (c Charge) largest(spec *workv1alpha2.BindingSpec) corev1.ResourceList {
	if c.Earlier == nil {
		return c.unit(spec)
	}
	return resources.Max(c.unit(spec), c.Earlier.Requests)
}

// NewCharge returns the Charge of a template, without any earlier pods.
func NewCharge(content *binding.Content) (Charge, error) {
	pods, err := interpreter.UnscheduledPods(content.Manifest)
	if content.Workload != nil || pods == nil {
		return Charge{}, err
	}
	charge := Charge{Units: pods.Replicas}
	if needs := pods.Requirements; needs != nil {
		charge.Requests = needs.ResourceRequest
		switch content.Manifest.GroupVersionKind().GroupKind() {
		case interpreter.DaemonSetKind:
			charge.NodeClaim = needs.NodeClaim
		case interpreter.CronJobKind:
			charge.Requests, charge.Units = times(needs.ResourceRequest, int64(pods.Replicas)), 1
		}
	}
	return charge, nil
}

// After returns the Charge of next for as long as the pods of before may still run.
func (c Charge) After(before, next *binding.Binding) Charge {
	if earlier := ChargeOf(before).largest(&before.Spec); len(before.Spec.Clusters) > 0 && raises(c.unit(&next.Spec), earlier) {
		c.Earlier = &EarlierPods{Requests: earlier}
	}
	return c
}
