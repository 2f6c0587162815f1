package monitor

import (
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/members/probe"
)

// observation is what one sync learned about a member. What it did not learn is nil.
type observation struct {
	ready   metav1.Condition
	apis    *probe.APIs
	summary *probe.Summary
}

// applyTo changes only what was observed. The rest stays as stored, and so do the conditions of others.
func (o observation) applyTo(status *clusterv1alpha1.ClusterStatus, now metav1.Time) {
	set := func(condition metav1.Condition) {
		condition.LastTransitionTime = now
		meta.SetStatusCondition(&status.Conditions, condition)
	}
	set(o.ready)
	if o.apis != nil {
		status.KubernetesVersion = o.apis.Version
		status.APIEnablements = o.apis.Enablements(status.APIEnablements)
		set(enablementsCondition(o.apis))
	}
	if o.summary != nil {
		status.NodeSummary = o.summary.Nodes.DeepCopy()
		status.ResourceSummary = o.summary.Resources.DeepCopy()
	}
}

func enablementsCondition(apis *probe.APIs) metav1.Condition {
	const named = 20
	condition := metav1.Condition{Type: clusterv1alpha1.ConditionCompleteAPIEnablements, Status: metav1.ConditionFalse}
	switch {
	case len(apis.Served) == 0:
		condition.Reason, condition.Message = "Empty", "The member lists no API."
	case len(apis.Failed) > 0:
		condition.Reason = "Partial"
		condition.Message = "APIs that do not answer keep their last known kinds: " + strings.Join(apis.Failed[:min(len(apis.Failed), named)], ", ")
	default:
		condition.Status, condition.Reason, condition.Message = metav1.ConditionTrue, "Complete", "Every API of the member answered."
	}
	return condition
}
