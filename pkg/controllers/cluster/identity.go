package cluster

import (
	"cmp"
	"context"
	"fmt"
	"sync"

	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/kube/events"
)

const idIndex = "spec.id"

func idOf(cluster client.Object) []string {
	return []string{cluster.(*clusterv1alpha1.Cluster).Spec.ID}
}

// identities keeps each Push cluster's spec.id that of the member which it reaches.
type identities struct {
	hub      hub
	hubID    string
	recorder *events.Recorder
	// changing lets one Cluster at a time take a new id.
	changing sync.Mutex
}

// claim stores this id in a Cluster, and in the argument, or says why the Cluster cannot have it.
func (i *identities) claim(ctx context.Context, cluster *clusterv1alpha1.Cluster, id string) (problem string, err error) {
	if id == i.hubID {
		return "The address is that of the hub itself.", nil
	}
	ctx, cancel := context.WithTimeout(ctx, hubTimeout)
	defer cancel()
	var others clusterv1alpha1.ClusterList
	if err := i.hub.List(ctx, &others, client.MatchingFields{idIndex: id}, client.UnsafeDisableDeepCopy); err != nil {
		return "", fmt.Errorf("looking for other Clusters of this member: %w", err)
	}
	if problem := joinedTwice(cluster, id, others.Items); problem != "" || cluster.Spec.ID == id {
		return problem, nil
	}

	i.changing.Lock()
	defer i.changing.Unlock()
	others = clusterv1alpha1.ClusterList{}
	if err := i.hub.live.List(ctx, &others); err != nil {
		return "", fmt.Errorf("looking for other Clusters of this member: %w", err)
	}
	if problem := joinedTwice(cluster, id, others.Items); problem != "" {
		return problem, nil
	}
	before := cluster.DeepCopy()
	cluster.Spec.ID = id
	if err := i.hub.Patch(ctx, cluster, patchFrom(before)); err != nil {
		return "", fmt.Errorf("recording the member's id: %w", err)
	}
	if before.Spec.ID != "" {
		klog.FromContext(ctx).Info("Another cluster has taken the member's place", "id", id, "before", before.Spec.ID)
		i.recorder.Warning(cluster, "MemberReplaced", fmt.Sprintf(
			"The member's id has changed from %s to %s. The new cluster gets the copies; any on the old one are no longer managed.", before.Spec.ID, id))
	}
	return "", nil
}

// joinedTwice says which other Cluster has the member of this id, if any does. Of two that have the id, the older has it.
func joinedTwice(cluster *clusterv1alpha1.Cluster, id string, others []clusterv1alpha1.Cluster) string {
	for i := range others {
		other := &others[i]
		older := cmp.Or(other.CreationTimestamp.Compare(cluster.CreationTimestamp.Time), cmp.Compare(other.Name, cluster.Name)) < 0
		if other.Name != cluster.Name && other.Spec.ID == id && (cluster.Spec.ID != id || older) {
			return fmt.Sprintf("The member at this address (id %s) is already joined as %q. Correct the address, or unjoin one of the two.", id, other.Name)
		}
	}
	return ""
}
