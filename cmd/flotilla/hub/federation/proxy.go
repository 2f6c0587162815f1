package federation

import (
	"context"
	"net/http"

	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/server/proxy"
)

// toMembers serves clusters/proxy. It needs no controller, so every replica does it.
func (f *Federation) toMembers(next http.Handler) http.Handler {
	return proxy.New(f.live, next)
}

// tendImpersonation looks after the proxy's role on a member until ctx ends.
func (a pushAgents) tendImpersonation(ctx context.Context, name string, member *rest.Config) {
	var cluster clusterv1alpha1.Cluster
	if a.hub.Get(ctx, client.ObjectKey{Name: name}, &cluster) != nil || cluster.Spec.ImpersonatorSecretRef == nil {
		return
	}
	proxy.TendRole(ctx, a.hub, name, member, func() {
		a.recorder.Routine(&cluster, "SyncImpersonationConfigSucceed", "The member lets the hub impersonate only callers that may use its proxy")
	})
}
