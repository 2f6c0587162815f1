package propagation

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/binding"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/queuegate"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/withdrawal"
)

// claims returns the PersistentVolumeClaims that the pass's template names.
func (p *pass) claims() (keys []object.Key) {
	// A script that fails here holds the copies elsewhere.
	needs, _ := p.kinds.rules(p.template.GroupVersionKind()).Dependencies(p.template)
	for _, need := range needs {
		if need.APIVersion == "v1" && need.Kind == "PersistentVolumeClaim" && need.Name != "" {
			keys = append(keys, object.Key{Kind: need.Kind, Namespace: p.key.Namespace, Name: need.Name})
		}
	}
	return keys
}

// noteResumption records, before the queue stops a job with claims, the clusters that will have their data.
func (p *pass) noteResumption(next *binding.Binding) {
	if len(next.Spec.Clusters) > 0 && len(p.claims()) > 0 {
		next.Spec.ResumeOn = sets.List(clustersOf(&next.Spec))
	}
}

// tidyResumption forgets those clusters once the job is placed or has ended, and any that leaves the fleet.
func (p *pass) tidyResumption(next *binding.Binding) {
	next.Spec.ResumeOn = slices.DeleteFunc(next.Spec.ResumeOn, func(name string) bool {
		cluster := p.view.byName[name]
		return len(next.Spec.Clusters) > 0 || p.verdict.State == queuegate.Finished || cluster == nil || cluster.DeletionTimestamp != nil
	})
}

// dataOf returns the clusters that have the data of a queued job or pod which is not placed: those that it was stopped
// on or else, as for the replacement of a pod, those that its claims have left their data on.
func (p *pass) dataOf(b *binding.Binding) []string {
	if len(b.Spec.Clusters) > 0 || len(b.Spec.ResumeOn) > 0 {
		return b.Spec.ResumeOn
	}
	left := sets.New[string]()
	for _, key := range p.claims() {
		w, claim := p.withdrawals.Get(key), p.bindings.Get(key)
		if w != nil && claim != nil && binding.WantedClusters(claim).Len() == 0 {
			left = left.Union(withdrawal.ClustersOf(w.Spec.Entries, claim.Spec.Resource.UID))
		}
	}
	return sets.List(left)
}

// homeward narrows a job's filter to the clusters that have its data, for as long as it can run on any of them.
func (p *pass) homeward(next *binding.Binding, filter queuegate.Filter) queuegate.Filter {
	withData := p.dataOf(next)
	if len(withData) == 0 || next.Spec.Placement == nil {
		return filter
	}
	search := queuegate.Search{Owners: []queuegate.Owner{{Binding: next}}, Clusters: p.view.list, Narrow: filter, Now: time.Now()}
	homes, later := search.Homes(withData)
	p.wakeAt(later)
	return queuegate.Confine(homes, filter)
}
