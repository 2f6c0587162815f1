package placement

import (
	"sync"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/flotilla-federation/flotilla/internal/object"
	workv1alpha2 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha2"
)

// Groups knows where the workloads of each affinity and anti-affinity group are placed.
type Groups struct {
	mu sync.RWMutex
	// members holds the clusters of each group's workloads, and joined the groups of each workload.
	members map[group]map[object.Key]sets.Set[string]
	joined  map[object.Key]sets.Set[group]
}

type group struct {
	namespace, name string
	apart           bool
}

// NewGroups returns Groups with no workloads.
func NewGroups() *Groups {
	return &Groups{members: map[group]map[object.Key]sets.Set[string]{}, joined: map[object.Key]sets.Set[group]{}}
}

func groupsOf(key object.Key, names *workv1alpha2.WorkloadAffinityGroups) sets.Set[group] {
	if names == nil {
		return nil
	}
	groups := sets.New[group]()
	if names.AffinityGroup != "" {
		groups.Insert(group{key.Namespace, names.AffinityGroup, false})
	}
	if names.AntiAffinityGroup != "" {
		groups.Insert(group{key.Namespace, names.AntiAffinityGroup, true})
	}
	return groups
}

// Peers returns where the other workloads of these groups are.
func (g *Groups) Peers(key object.Key, names *workv1alpha2.WorkloadAffinityGroups) Peers {
	g.mu.RLock()
	defer g.mu.RUnlock()
	var peers Peers
	for group := range groupsOf(key, names) {
		for peer, clusters := range g.members[group] {
			switch {
			case peer == key || clusters.Len() == 0:
			case group.apart:
				peers.Apart = clusters.Union(peers.Apart)
			case peers.Together == nil:
				peers.Together = clusters
			default:
				peers.Together = clusters.Intersection(peers.Together)
			}
		}
	}
	return peers
}

// Reserve records a placement that is about to be stored, and returns the peers that this may affect. The write may
// fail, so the clusters that the workload is leaving stay closed to its anti-affinity group.
func (g *Groups) Reserve(key object.Key, names *workv1alpha2.WorkloadAffinityGroups, clusters sets.Set[string]) []object.Key {
	g.mu.Lock()
	defer g.mu.Unlock()
	var affected []object.Key
	groups := groupsOf(key, names)
	for group := range groups {
		if group.apart {
			affected = append(affected, g.put(group, key, clusters.Union(g.members[group][key]))...)
		} else {
			affected = append(affected, g.put(group, key, clusters)...)
		}
	}
	g.joined[key] = groups.Union(g.joined[key])
	return affected
}

// Settle records a workload's stored groups and clusters, and returns the peers that this may affect.
func (g *Groups) Settle(key object.Key, names *workv1alpha2.WorkloadAffinityGroups, clusters sets.Set[string]) []object.Key {
	g.mu.RLock()
	before := g.joined[key]
	g.mu.RUnlock()
	if before == nil && names == nil {
		return nil
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	var affected []object.Key
	groups := groupsOf(key, names)
	for group := range before.Difference(groups) {
		affected = append(affected, g.put(group, key, nil)...)
		if delete(g.members[group], key); len(g.members[group]) == 0 {
			delete(g.members, group)
		}
	}
	for group := range groups {
		affected = append(affected, g.put(group, key, clusters)...)
	}
	if g.joined[key] = groups; names == nil {
		delete(g.joined, key)
	}
	return affected
}

// put sets a member's clusters, and returns the other members if that may open a cluster to them.
func (g *Groups) put(group group, key object.Key, clusters sets.Set[string]) []object.Key {
	if g.members[group] == nil {
		g.members[group] = map[object.Key]sets.Set[string]{}
	}
	before := g.members[group][key]
	g.members[group][key] = clusters
	if before.Len() == 0 || before.Equal(clusters) || group.apart && clusters.IsSuperset(before) {
		return nil
	}
	var peers []object.Key
	for peer := range g.members[group] {
		if peer != key {
			peers = append(peers, peer)
		}
	}
	return peers
}
