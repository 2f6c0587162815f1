package admission

import (
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apiserver/pkg/admission"
	"sigs.k8s.io/controller-runtime/pkg/client"

	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
)

// maxClusters keeps a binding that names every cluster within what can be stored.
const maxClusters = 2000

// limitFleet rejects one Cluster too many. Those that are created at the same moment do not see each other.
func (p *plugin) limitFleet(ctx context.Context, a admission.Attributes) error {
	if a.GetOperation() != admission.Create || a.GetKind() != clusterv1alpha1.GroupVersion.WithKind("Cluster") {
		return nil
	}
	first := &metav1.PartialObjectMetadataList{}
	first.SetGroupVersionKind(clusterv1alpha1.GroupVersion.WithKind("ClusterList"))
	// A hub that is starting may not list the kind in its discovery yet.
	if err := p.hub.Client.List(ctx, first, client.Limit(1)); err != nil && !meta.IsNoMatchError(err) {
		return fmt.Errorf("counting the Clusters: %w", err)
	}
	if others := first.RemainingItemCount; others != nil && *others+1 >= maxClusters {
		return admission.NewForbidden(a, fmt.Errorf("a hub has at most %d Clusters: unjoin one, or use another hub", maxClusters))
	}
	return nil
}
