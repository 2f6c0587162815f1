package propagation

import (
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	workv1alpha2 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha2"
	"github.com/flotilla-federation/flotilla/pkg/kinds/customkind"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/binding"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/failover"
	"github.com/flotilla-federation/flotilla/pkg/works/aggregate"
)

// summaryOf returns nil if the binding may show the whole status of its copies.
func (c *Controller) summaryOf(b *binding.Binding) *customkind.Summary {
	return c.kinds.registry.Summary(kindOf(b.Spec.Resource), failover.PreservedPaths(b.Spec.Failover))
}

// summarizeRuns cuts down the statuses in the spec of a binding that is about to be stored.
func (c *Controller) summarizeRuns(next *binding.Binding) {
	for i, run := range next.Spec.Runs {
		next.Spec.Runs[i].Status = c.summaryOf(next).Of(run.Status)
	}
}

// summarize returns a binding's status as it is stored, and as the template's is worked out from. They differ in
// how much they have of a custom kind's status. template may be nil.
func (c *Controller) summarize(reports aggregate.Reports, status workv1alpha2.BindingStatus, template *unstructured.Unstructured) (shown, whole workv1alpha2.BindingStatus) {
	shown, whole = status, status
	summary := c.summaryOf(reports.Binding)
	if summary == nil {
		return shown, whole
	}
	shown.AggregatedStatus, whole.AggregatedStatus = slices.Clone(status.AggregatedStatus), slices.Clone(status.AggregatedStatus)
	for i, item := range status.AggregatedStatus {
		shown.AggregatedStatus[i].Status = summary.Of(item.Status)
		if work := reports.Works[item.ClusterName]; template != nil && (work == nil || len(work.Status.ManifestStatuses) == 0) {
			whole.AggregatedStatus[i].Status = summary.Completed(item.Status, template)
		}
	}
	return shown, whole
}
