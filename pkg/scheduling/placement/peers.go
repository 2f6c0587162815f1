package placement

import (
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	workv1alpha2 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha2"
)

// GroupIndex knows where the workloads of each affinity and anti-affinity group are placed.
type GroupIndex struct {
	mu sync.Mutex
	// members holds each group's workloads, and joined the groups of each workload.
	members map[group]map[object.Key]*groupMember
	joined  map[object.Key]sets.Set[group]
}

type group struct {
	namespace, name string
	apart           bool
}

type groupMember struct {
	// reserved is nil unless a placement is being stored. shown are the reservations that peers have decided on.
	stored, reserved sets.Set[string]
	shown            []sets.Set[string]
}

// NewGroupIndex returns an empty GroupIndex.
func NewGroupIndex() *GroupIndex {
	return &GroupIndex{members: map[group]map[object.Key]*groupMember{}, joined: map[object.Key]sets.Set[group]{}}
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

// Peers returns where the other workloads of these groups are. When that changes, Commit returns this workload's key.
func (g *GroupIndex) Peers(key object.Key, names *workv1alpha2.WorkloadAffinityGroups) Peers {
	var peers Peers
	if names == nil {
		return peers
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	for group := range groupsOf(key, names) {
		own := g.join(group, key)
		for _, peer := range g.members[group] {
			if peer == own {
				continue
			}
			clusters := peer.stored
			if peer.reserved != nil {
				clusters, peer.shown = peer.reserved, append(peer.shown, peer.reserved)
			}
			switch {
			case group.apart:
				// The write may fail, so the clusters that the peer is leaving are not free yet.
				peers.Apart = clusters.Union(peer.stored).Union(peers.Apart)
			case clusters.Len() == 0:
			case peers.Together == nil:
				peers.Together = clusters
			default:
				peers.Together = clusters.Intersection(peers.Together)
			}
		}
	}
	return peers
}

// Reserve records a placement that is about to be stored.
func (g *GroupIndex) Reserve(key object.Key, names *workv1alpha2.WorkloadAffinityGroups, clusters sets.Set[string]) {
	g.mu.Lock()
	defer g.mu.Unlock()
	for group := range groupsOf(key, names) {
		g.join(group, key).reserved = clusters
	}
}

// Commit records a workload's stored groups and clusters, and returns the peers that may now have another cluster to choose.
func (g *GroupIndex) Commit(key object.Key, names *workv1alpha2.WorkloadAffinityGroups, clusters sets.Set[string]) []object.Key {
	g.mu.Lock()
	defer g.mu.Unlock()
	groups := groupsOf(key, names)
	for group := range groups {
		g.join(group, key)
	}
	var affected []object.Key
	for group := range g.joined[key] {
		before, after := g.members[group][key], &groupMember{stored: clusters}
		if g.members[group][key] = after; !groups.Has(group) {
			after.stored = nil
			g.leave(group, key)
		}
		// Peers may have decided on any of these.
		if slices.ContainsFunc(append(before.shown, before.stored), func(seen sets.Set[string]) bool {
			return seen.Len() > 0 && !seen.Equal(after.stored)
		}) {
			for peer := range g.members[group] {
				if peer != key {
					affected = append(affected, peer)
				}
			}
		}
	}
	return affected
}

func (g *GroupIndex) join(to group, key object.Key) *groupMember {
	if g.members[to] == nil {
		g.members[to] = map[object.Key]*groupMember{}
	}
	if g.members[to][key] == nil {
		g.members[to][key], g.joined[key] = &groupMember{}, sets.New(to).Union(g.joined[key])
	}
	return g.members[to][key]
}

func (g *GroupIndex) leave(from group, key object.Key) {
	if delete(g.members[from], key); len(g.members[from]) == 0 {
		delete(g.members, from)
	}
	if g.joined[key].Delete(from).Len() == 0 {
		delete(g.joined, key)
	}
}
