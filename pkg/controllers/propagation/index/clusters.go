package index

import (
	"maps"
	"slices"
	"strings"

	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/withdrawal"
)

// Clusters are the Clusters at one moment. They never change, so that a reconcile decides everything from one view.
type Clusters struct {
	ByName withdrawal.Clusters
	// List is in the order of names, since placement sorts it for every object.
	List []*clusterv1alpha1.Cluster
}

// With returns the Clusters after a watch event.
func (c *Clusters) With(cluster *clusterv1alpha1.Cluster, deleted bool) *Clusters {
	next := &Clusters{ByName: make(withdrawal.Clusters, len(c.ByName)+1), List: slices.Clone(c.List)}
	maps.Copy(next.ByName, c.ByName)
	at, found := slices.BinarySearchFunc(c.List, cluster.Name, func(c *clusterv1alpha1.Cluster, name string) int { return strings.Compare(c.Name, name) })
	if found {
		delete(next.ByName, cluster.Name)
		next.List = slices.Delete(next.List, at, at+1)
	}
	if !deleted {
		next.ByName[cluster.Name], next.List = cluster, slices.Insert(next.List, at, cluster)
	}
	return next
}
