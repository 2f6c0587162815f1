package binding

import (
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	flotillav1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/flotilla/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	policyv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/policy/v1alpha1"
	workv1alpha2 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha2"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/match"
)

// New returns the empty binding of a template, or the one that a Withdrawal has recorded for it.
func New(template *unstructured.Unstructured, last *flotillav1alpha1.LastPlacement) *Binding {
	key := object.KeyOf(template)
	b := &Binding{ObjectMeta: metav1.ObjectMeta{Namespace: key.Namespace, Name: key.BindingName()}}
	if last != nil && last.TemplateUID == template.GetUID() {
		last = last.DeepCopy()
		if last.Spec != nil {
			b.Spec = *last.Spec
		}
		b.Spec.Clusters, b.Spec.Retired, b.Spec.Rollout = last.Clusters, last.Retired, last.Rollout
		b.Annotations = merge(nil, map[string]string{
			policyv1alpha1.AppliedPlacementAnnotation: last.AppliedPlacement,
			flotillav1alpha1.StatusCountsAnnotation:   last.StatusCounts,
		})
	}
	return b
}

// LastPlacement returns what New needs to recreate b.
func LastPlacement(b *Binding) *flotillav1alpha1.LastPlacement {
	spec := b.Spec.DeepCopy()
	spec.Clusters, spec.Retired, spec.Rollout = nil, nil, nil
	// These are computed again, or were set on the binding itself and are deleted with it.
	spec.RequiredBy, spec.RescheduleTriggeredAt = nil, nil
	if spec.Suspension != nil {
		spec.Suspension = suspension(nil, &spec.Suspension.Suspension)
	}
	spec.Runs = withReports(b, spec.Runs)
	return &flotillav1alpha1.LastPlacement{
		Spec:             spec,
		StatusCounts:     b.Annotations[flotillav1alpha1.StatusCountsAnnotation],
		TemplateUID:      b.Spec.Resource.UID,
		AppliedPlacement: b.Annotations[policyv1alpha1.AppliedPlacementAnnotation],
		Clusters:         b.Spec.Clusters,
		Retired:          b.Spec.Retired,
		Rollout:          b.Spec.Rollout.DeepCopy(),
	}
}

// Accept updates b to this version of its template. It leaves the clusters to Schedule.
func Accept(b *Binding, content *Content) {
	template, scope := content.Template, ScopeOf(b)
	b.Labels = merge(b.Labels, map[string]string{scope.IDLabel: string(DerivedID(template.GetUID()))})
	if Orphaned(b) {
		b.OwnerReferences = append(b.OwnerReferences, *metav1.NewControllerRef(template, template.GroupVersionKind()))
	}
	// The garbage collector cannot follow a reference in a version that is no longer served.
	metav1.GetControllerOfNoCopy(b).APIVersion = template.GetAPIVersion()
	if !slices.Contains(b.Finalizers, scope.Finalizer) {
		b.Finalizers = append(b.Finalizers, scope.Finalizer)
	}

	spec := &b.Spec
	if spec.TemplateHash != content.Hash {
		spec.TemplateHash = content.Hash
		spec.Resource = workv1alpha2.ObjectReference{
			APIVersion: template.GetAPIVersion(), Kind: template.GetKind(),
			Namespace: template.GetNamespace(), Name: template.GetName(),
			UID: template.GetUID(), ResourceVersion: template.GetResourceVersion(),
		}
	}
	spec.Replicas, spec.ReplicaRequirements, spec.Components = 0, nil, nil
	if workload := content.Workload; workload != nil {
		spec.Replicas, spec.ReplicaRequirements, spec.Components = workload.Replicas, workload.Requirements, workload.Components
	}
}

// ApplyPolicy copies a policy's settings to b.
func ApplyPolicy(b *Binding, policy *match.Policy) {
	b.Annotations = merge(b.Annotations, map[string]string{
		flotillav1alpha1.StatusCountsAnnotation: policy.Annotations[flotillav1alpha1.StatusCountsAnnotation],
	})
	spec := &b.Spec
	spec.Placement = &policy.Spec.Placement
	spec.PropagateDeps = policy.Spec.PropagateDeps
	spec.SchedulerName = policy.Spec.SchedulerName
	spec.Failover = policy.Spec.Failover
	spec.ConflictResolution = policy.Spec.ConflictResolution
	spec.PreserveResourcesOnDeletion = policy.Spec.PreserveResourcesOnDeletion
	spec.Suspension = suspension(spec.Suspension, policy.Spec.Suspension)
}

// MatchesPolicy reports whether b has a policy's settings already.
func MatchesPolicy(b *Binding, policy *match.Policy) bool {
	followed := b.DeepCopy()
	ApplyPolicy(followed, policy)
	return equality.Semantic.DeepEqual(b, followed)
}

// SetClaim writes a claim on b. The zero Claim removes it.
func SetClaim(b *Binding, claim match.Claim) {
	b.Labels = merge(b.Labels, claim.Labels())
	b.Annotations = merge(b.Annotations, claim.Annotations())
}

// suspension combines the policy's dispatching settings with the binding's own scheduling setting.
func suspension(own *workv1alpha2.Suspension, policy *policyv1alpha1.Suspension) *workv1alpha2.Suspension {
	var merged workv1alpha2.Suspension
	if own != nil {
		merged.Scheduling = own.Scheduling
	}
	if policy != nil {
		merged.Suspension = *policy
	}
	if merged == (workv1alpha2.Suspension{}) {
		return nil
	}
	return &merged
}

// merge applies changes to target. An empty value removes its key.
func merge(target, changes map[string]string) map[string]string {
	if target == nil {
		target = map[string]string{}
	}
	for key, value := range changes {
		if target[key] = value; value == "" {
			delete(target, key)
		}
	}
	return target
}
