package placement

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/klog/v2"

	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
)

// screen turns down the clusters that may not even keep a copy, and returns the others.
func (p *plan) screen(tiers []affinity) []*candidate {
	return where(p.fleet, func(c *candidate) bool {
		if c.DeletionTimestamp != nil {
			return c.refuse(RuleLifecycle, "being deleted")
		}
		if slices.Contains(p.Evicted, c.Name) {
			return c.refuse(RuleEviction, "the object is being evicted from it")
		}
		if p.AssignedCluster != "" && c.Name != p.AssignedCluster {
			return c.refuse(RuleSingle, "not the member of its Workload")
		}
		if p.uncovered(c) {
			return c.refuse(RuleJob, "has a full copy of the Job, which the queue's quota does not cover")
		}
		c.tier = slices.IndexFunc(tiers, func(tier affinity) bool { return tier.objection(c.Cluster) == "" })
		switch {
		case c.tier >= 0:
			return true
		case p.Finished && c.current != nil:
			// It gets no other copy, so this may be the last.
			return true
		case p.term != nil:
			return c.refuse(RuleAffinity, "not selected by the term "+p.term.AffinityName+" of clusterAffinities")
		}
		return c.refuse(RuleAffinity, tiers[0].objection(c.Cluster))
	})
}

// eligible reports whether a cluster that passed the screen can be chosen.
func (p *plan) eligible(c *candidate) bool {
	for _, bound := range p.bounds {
		if len(bound.groupsOf(c.Cluster)) == 0 {
			return c.refuse(RuleTopology, "has no "+bound.name()+", which a spread constraint needs")
		}
	}
	if c.current != nil {
		return true
	}
	if rule, message := p.barrier(c); rule != "" {
		return c.refuse(rule, message)
	}
	return true
}

// barrier says what keeps a new copy from the cluster, or nothing. It does not remove a copy that is there.
func (p *plan) barrier(c *candidate) (rule, message string) {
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
		// Its nodes are not known, and not worth waiting for.
		return RuleReadiness, notReady
	}
	objection := p.Filter(c.Cluster)
	p.deferred, p.lacksNodes = p.deferred || objection.Unknown, p.lacksNodes || objection.Rule == RuleFlavor
	return objection.Rule, objection.Message
}

const notReady = "not ready, so it takes no new replicas"

// reachable reports whether the cluster can take part in a division: it is ready, or has a share to keep.
func (p *plan) reachable(c *candidate) bool {
	if c.ready || c.current != nil && (c.current.Replicas > 0 || p.Replicas == 0) {
		return true
	}
	return c.refuse(RuleReadiness, notReady)
}

// drained reports whether the cluster is free of any copy that it was told to remove.
func (p *plan) drained(c *candidate) bool {
	if c.current == nil && (p.Draining.Has(c.Name) || p.Job != nil && p.Job.Draining.Has(c.Name)) {
		if p.Job != nil {
			return c.refuse(RuleJob, "still removing an earlier copy of the Job")
		}
		return c.refuse(RuleJob, "still removing an earlier copy")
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
