package placement

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"slices"

	"k8s.io/utils/ptr"

	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
	policyv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/policy/v1alpha1"
	workv1alpha2 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha2"
)

// candidate is one cluster, with what is being decided about it.
type candidate struct {
	*clusterv1alpha1.Cluster
	ready bool
	// current is its stored share, if it has one.
	current *workv1alpha2.TargetCluster
	weight  uint64
	// tieBreak orders otherwise equal clusters, differently for each template.
	tieBreak uint64
	// tier is 0 for a cluster of the affinity itself, and from 1 up for those of its overflowAffinities.
	tier int
	// capacity is the total number of replicas that it can run. It is set only when needed.
	capacity int64

	replicas    int64
	completions *int32
	verdict     Verdict
}

// reject records why the cluster gets no copy. It returns false, so that a filter can return its result.
func (c *candidate) reject(rule, message string) bool {
	c.verdict = Verdict{Cluster: c.Name, Rule: rule, Message: message}
	return false
}

func (c *candidate) choose(rule, message string) {
	c.verdict = Verdict{Cluster: c.Name, Chosen: true, Rule: rule, Message: message}
}

func isCurrent(c *candidate) bool { return c.current != nil }
func isNew(c *candidate) bool     { return c.current == nil }
func isReady(c *candidate) bool   { return c.ready }
func isUnready(c *candidate) bool { return !c.ready }

// placer is one attempt to place an object, under one term of clusterAffinities.
type placer struct {
	Request
	placement policyv1alpha1.Placement
	// term is the term of clusterAffinities that is being tried, if there are any.
	term    *policyv1alpha1.ClusterAffinityTerm
	bounds  []bound
	weights []weight
	// overflows is set if the term's overflowAffinities apply.
	overflows bool
	// candidates has every cluster, sorted by name.
	candidates []*candidate
	// allowed are the clusters that may keep a copy.
	allowed []*candidate
	// lacksCapacity and deferred become InsufficientCapacity and Deferred in the Decision.
	lacksCapacity, deferred bool
	// lacksNodes is set if a cluster was rejected because it has no node of the required flavor.
	lacksNodes bool
}

// weight is a parsed entry of staticWeightList.
type weight struct {
	affinity
	value uint64
}

// outcome is the Scheduled condition. The clusters are in the candidates' verdicts.
type outcome struct{ reason, message string }

func success(message string) outcome { return outcome{workv1alpha2.ReasonSuccess, message} }

var noClusterFit = outcome{reason: workv1alpha2.ReasonNoClusterFit}

func newPlacer(req Request, clusters []*clusterv1alpha1.Cluster, term *policyv1alpha1.ClusterAffinityTerm) *placer {
	p := &placer{Request: req, term: term, placement: ptr.Deref(req.Placement, policyv1alpha1.Placement{})}
	p.overflows = (req.Workload || req.Colocated) && byCapacity(&p.placement)
	if req.AssignedCluster != "" {
		p.placement.ReplicaScheduling = nil
	}
	if !p.single() {
		p.bounds = boundsOf(p.placement.SpreadConstraints)
	}
	candidates := make([]candidate, len(clusters))
	p.candidates = make([]*candidate, len(clusters))
	for i, cluster := range clusters {
		c := &candidates[i]
		c.Cluster, c.ready = cluster, cluster.IsReady()
		if at, found := slices.BinarySearchFunc(req.Current, workv1alpha2.TargetCluster{Name: cluster.Name}, byName); found {
			c.current = &req.Current[at]
		}
		p.candidates[i] = c
	}
	slices.SortFunc(p.candidates, func(a, b *candidate) int { return cmp.Compare(a.Name, b.Name) })
	return p
}

func (p *placer) decide() Decision {
	result := p.place()
	decision := Decision{
		Reason: result.reason, Message: result.message, Verdicts: make([]Verdict, len(p.candidates)),
		InsufficientCapacity: p.lacksCapacity || p.lacksNodes && result.reason != workv1alpha2.ReasonSuccess, Deferred: p.deferred,
	}
	for i, c := range p.candidates {
		decision.Verdicts[i] = c.verdict
		if c.verdict.Chosen {
			share := workv1alpha2.TargetCluster{Name: c.Name, Replicas: int32(c.replicas), Completions: c.completions}
			decision.Clusters = append(decision.Clusters, share)
		}
	}
	if result == noClusterFit {
		decision.Message = decision.noFitMessage()
	}
	decision.Retired = p.retire(decision.Clusters)
	return decision
}

func (p *placer) place() outcome {
	tiers, err := p.tiers()
	p.allowed = p.filterAllowed(tiers)
	if err != nil {
		return p.fail(workv1alpha2.ReasonSchedulerError, err.Error())
	}
	if err := p.parseWeights(); err != nil {
		return p.fail(workv1alpha2.ReasonSchedulerError, err.Error())
	}
	switch {
	case p.Job != nil:
		return p.placeJob()
	case p.Finished:
		return p.placeFinished()
	case p.single():
		return p.placeSingle()
	case p.Workload && p.divided():
		return p.divide()
	case p.Components && onOneCluster(p.bounds):
		return p.placeComponents()
	}
	return p.duplicate()
}

func (p *placer) divided() bool { return Divided(&p.placement) }

// duplicate gives the whole object to every cluster that the spread constraints leave.
func (p *placer) duplicate() outcome {
	candidates := where(where(p.allowed, p.eligible), p.drained)
	if len(candidates) == 0 {
		return noClusterFit
	}
	// Weights only rank the clusters here, so that a ConfigMap prefers the same ones as its Deployment.
	p.weigh(candidates)
	chosen, err := spread(candidates, p.bounds)
	if err != nil {
		return p.fail(workv1alpha2.ReasonUnschedulable, err.Error())
	}
	for _, c := range chosen {
		if p.Workload {
			c.replicas = int64(p.Replicas)
		}
		c.choose(RuleCopy, "gets a full copy")
	}
	return success("copied to " + count(len(chosen), "cluster"))
}

// fail leaves every allowed cluster as it is.
func (p *placer) fail(reason, message string) outcome {
	for _, c := range p.allowed {
		switch {
		case c.current != nil:
			c.replicas, c.completions = int64(c.current.Replicas), c.current.Completions
			c.choose(RuleKept, "keeps its copy until scheduling succeeds")
		case c.verdict.Rule == "" || c.verdict.Chosen:
			c.reject(RuleKept, "eligible, but gets no copy until scheduling succeeds")
		}
	}
	return outcome{reason, message}
}

func (p *placer) parseWeights() error {
	if !p.divided() || byCapacity(&p.placement) || p.placement.ReplicaScheduling.WeightPreference == nil {
		return nil
	}
	for i, entry := range p.placement.ReplicaScheduling.WeightPreference.StaticWeightList {
		selects, err := parseAffinity(&entry.TargetCluster)
		if err != nil {
			return fmt.Errorf("staticWeightList[%d].targetCluster.labelSelector: %w", i, err)
		}
		p.weights = append(p.weights, weight{selects, uint64(max(entry.Weight, 0))})
	}
	return nil
}

// weigh gives each candidate the largest weight that matches it, or 1 to all if none matches any.
func (p *placer) weigh(candidates []*candidate) {
	matched := false
	for _, c := range candidates {
		c.weight = 0
		for _, entry := range p.weights {
			if entry.value > c.weight && entry.mismatch(c.Cluster) == "" {
				c.weight, matched = entry.value, true
			}
		}
	}
	for _, c := range candidates {
		if !matched {
			c.weight = 1
		}
		// With FNV, names that differ only in their last byte would keep much the same order under every UID.
		sum := sha256.Sum256([]byte(string(p.UID) + "/" + c.Name))
		c.tieBreak = binary.BigEndian.Uint64(sum[:])
	}
}

func count[N int | int32 | int64](n N, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
