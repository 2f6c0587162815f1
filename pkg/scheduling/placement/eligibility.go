package placement

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/klog/v2"

	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
)

// filterAllowed rejects the clusters that may not even keep an existing copy, and returns the others.
func (p *placer) filterAllowed(tiers []affinity) []*candidate {
	return where(p.candidates, func(c *candidate) bool {
		if c.DeletionTimestamp != nil {
			return c.reject(RuleLifecycle, "being deleted")
		}
		if slices.Contains(p.Evicted, c.Name) {
			return c.reject(RuleEviction, "the object is being evicted from it")
		}
		if p.AssignedCluster != "" && c.Name != p.AssignedCluster {
			return c.reject(RuleSingle, "not the member of its Workload")
		}
		if p.outsideQuota(c) {
			return c.reject(RuleJob, "has a full copy of the Job, which the queue's quota does not cover")
		}
		c.tier = slices.IndexFunc(tiers, func(tier affinity) bool { return tier.mismatch(c.Cluster) == "" })
		switch {
		case c.tier >= 0:
			return true
		case p.Finished && c.current != nil:
			// A finished object gets no new copy, so this one may be its last.
			return true
		case p.term != nil:
			return c.reject(RuleAffinity, "not selected by the term "+p.term.AffinityName+" of clusterAffinities")
		}
		return c.reject(RuleAffinity, tiers[0].mismatch(c.Cluster))
	})
}

// eligible reports whether an allowed cluster can be chosen.
func (p *placer) eligible(c *candidate) bool {
	for _, bound := range p.bounds {
		if len(bound.groupsOf(c.Cluster)) == 0 {
			return c.reject(RuleTopology, "has no "+bound.name()+", which a spread constraint needs")
		}
	}
	if c.current != nil {
		return true
	}
	if rule, message := p.blocksNewCopy(c); rule != "" {
		return c.reject(rule, message)
	}
	return true
}

// blocksNewCopy returns the rule that keeps a new copy off the cluster, if any. It does not apply to an existing copy.
func (p *placer) blocksNewCopy(c *candidate) (rule, message string) {
	for i := range c.Spec.Taints {
		taint := &c.Spec.Taints[i]
		tolerates := func(t corev1.Toleration) bool { return t.ToleratesTaint(klog.Logger{}, taint, false) }
		if taint.Effect != corev1.TaintEffectPreferNoSchedule && !slices.ContainsFunc(p.placement.ClusterTolerations, tolerates) {
			return RuleTaint, fmt.Sprintf("taint %s:%s is not tolerated", taint.Key, taint.Effect)
		}
	}
	if !Serves(c.Cluster, p.APIVersion, p.Kind) {
		return RuleAPI, fmt.Sprintf("does not serve %s in %s", p.Kind, p.APIVersion)
	}
	if p.Peers.Together != nil && !p.Peers.Together.Has(c.Name) {
		return RuleWorkloadAffinity, "not used by every other workload of the affinity group"
	}
	if p.Peers.Apart.Has(c.Name) {
		return RuleWorkloadAffinity, "used by another workload of the anti-affinity group"
	}
	if p.Filter == nil {
		return "", ""
	}
	if !c.ready {
		// The nodes of an unready cluster are not known, and not worth waiting for.
		return RuleReadiness, notReady
	}
	rejection := p.Filter(c.Cluster)
	p.deferred, p.lacksNodes = p.deferred || rejection.Unknown, p.lacksNodes || rejection.Rule == RuleFlavor
	return rejection.Rule, rejection.Message
}

const notReady = "not ready, so it takes no new replicas"

// reachable reports whether the cluster can take part in a division: it is ready, or has a share to keep.
func (p *placer) reachable(c *candidate) bool {
	if c.ready || c.current != nil && (c.current.Replicas > 0 || p.Replicas == 0) {
		return true
	}
	return c.reject(RuleReadiness, notReady)
}

// drained reports whether the cluster is free of any copy that it was told to remove.
func (p *placer) drained(c *candidate) bool {
	if c.current == nil && (p.Draining.Has(c.Name) || p.Job != nil && p.Job.Draining.Has(c.Name)) {
		if p.Job != nil {
			return c.reject(RuleJob, "still removing an earlier copy of the Job")
		}
		return c.reject(RuleJob, "still removing an earlier copy")
	}
	return true
}

// Serves reports whether a cluster has a kind in this version.
func Serves(cluster *clusterv1alpha1.Cluster, apiVersion, kind string) bool {
	return slices.ContainsFunc(cluster.Status.APIEnablements, func(api clusterv1alpha1.APIEnablement) bool {
		return api.GroupVersion == apiVersion &&
			slices.ContainsFunc(api.Resources, func(resource clusterv1alpha1.APIResource) bool { return resource.Kind == kind })
	})
}

func sameTaint(a, b corev1.Taint) bool {
	return a.Key == b.Key && a.Value == b.Value && a.Effect == b.Effect
}

func sameAPIs(a, b clusterv1alpha1.APIEnablement) bool {
	return a.GroupVersion == b.GroupVersion && slices.Equal(a.Resources, b.Resources)
}
