package propagation

import (
	"cmp"
	"slices"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	resources "k8s.io/apiserver/pkg/quota/v1"

	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	workv1alpha2 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha2"
	"github.com/flotilla-federation/flotilla/pkg/kinds/interpreter"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/binding"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/quota"
)

func (q *quotas) limited(key object.Key) bool {
	return len(q.c.Quotas.LimitedResources(key.Namespace)) > 0
}

// charged reports whether a binding, which may be nil, has pods that request something.
func charged(b *binding.Binding) bool {
	return b != nil && b.Namespace != "" && (b.Spec.ReplicaRequirements != nil || len(b.Spec.Components) > 0 || b.Annotations[quota.ChargeAnnotation] != "")
}

func (q *quotas) usage(key object.Key, b *binding.Binding) corev1.ResourceList {
	if !charged(b) {
		return nil
	}
	view := q.c.fleet.Load()
	progress := q.c.progress(key, b, view)
	if !q.limited(key) {
		return quota.Usage(b, progress)
	}
	return quota.Members{
		Items: q.c.reports(key, b, view).Items(),
		Nodes: func(cluster string, claim *workv1alpha2.NodeClaim) int64 {
			return q.c.Capacity.Cluster(cluster).CountNodes(claim)
		},
	}.Usage(b, progress)
}

// charge gives a binding that has accepted its template the Charge of that. It returns standing, which may be nil.
func (q *quotas) charge(p *pass, next, standing *binding.Binding) *binding.Binding {
	if !q.limited(p.key) {
		quota.Charge{}.SetOn(next)
		return standing
	}
	charge, err := quota.NewCharge(p.content)
	p.problem = cmp.Or(p.problem, err)
	if standing != nil && standing.Spec.TemplateHash == next.Spec.TemplateHash && !charged(standing) {
		// It ran before there was a quota, so it is no growth.
		standing = standing.DeepCopy()
		charge.SetOn(standing)
	}
	if standing != nil {
		if lasting := charge.After(standing, next); lasting.Earlier != nil && !p.replaced(standing) {
			charge = lasting
		}
	}
	charge.SetOn(next)
	return standing
}

// replaced reports whether every copy of b runs the template as it is now, and nothing earlier.
func (p *pass) replaced(b *binding.Binding) bool {
	if p.last == nil || p.last.Spec.TemplateHash != p.content.Hash {
		return false
	}
	reports := p.reports(p.key, b, p.view)
	return !slices.ContainsFunc(reports.Items(), func(item workv1alpha2.AggregatedStatusItem) bool {
		work := reports.Works[item.ClusterName]
		if work == nil || !item.Applied {
			return true
		}
		manifest, _ := work.Spec.Workload.Manifests[0].Object.(*unstructured.Unstructured)
		return !interpreter.Replaced(manifest, item.Status)
	})
}

// recount has a workload's usage worked out again when a member reports on it.
func (q *quotas) recount(key object.Key) {
	if q.limited(key) && charged(q.c.bindings.Get(key)) {
		q.wake(key)
	}
}

// announce tells a CronJob's owner that its copies do not have the concurrencyPolicy that it asks for.
func (q *quotas) announce(p *pass) {
	if p.key.GroupKind() != interpreter.CronJobKind || p.template == nil || !charged(p.binding) ||
		charged(p.last) && p.last.Generation == p.binding.Generation {
		return
	}
	policy, _, _ := unstructured.NestedString(p.template.Object, "spec", "concurrencyPolicy")
	if policy == string(batchv1.AllowConcurrent) && len(resources.Mask(quota.ChargeOf(p.binding).Requests, p.Quotas.LimitedResources(p.key.Namespace))) > 0 {
		p.Recorder.Warning(p.template, "ConcurrencyLimited", "The namespace's FederatedResourceQuota counts one run on each cluster, "+
			"so the copies have the concurrencyPolicy Forbid in place of Allow.")
	}
}
