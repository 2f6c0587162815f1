package federation

import (
	"context"
	"net/http"

	"k8s.io/apiserver/pkg/endpoints/request"
	"k8s.io/client-go/rest"

	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
	reviewv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/review/v1alpha1"
	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
)

// toLeader has the leader answer the requests that depend on its memory. Any replica answers the rest.
func (f *Federation) toLeader(next http.Handler) http.Handler {
	leader, anyone := f.election.OnLeader(next), f.election.OwnMetrics(next)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if info, ok := request.RequestInfoFrom(r.Context()); ok && needsLeader(info) {
			leader.ServeHTTP(w, r)
		} else {
			anyone.ServeHTTP(w, r)
		}
	})
}

func needsLeader(info *request.RequestInfo) bool {
	switch {
	case info.APIGroup == reviewv1alpha1.GroupVersion.Group:
		return true
	case info.APIGroup == clusterv1alpha1.GroupVersion.Group && info.Resource == "clusters":
		return info.Subresource != "" && info.Subresource != "status" && info.Subresource != "proxy"
	case info.APIGroup != workv1alpha1.GroupVersion.Group:
		return false
	case info.Resource == "resourcebindings":
		// Their admission charges the ledger of quotas.
		return info.Subresource == "" && (info.Verb == "create" || info.Verb == "update" || info.Verb == "patch")
	}
	return info.Resource == "works"
}

// memberTask is something that the hub does to a member until ctx ends.
type memberTask = func(ctx context.Context, cluster string, member *rest.Config)

// fenced keeps a task from touching its member once this hub no longer leads.
func (f *Federation) fenced(task memberTask) memberTask {
	return func(ctx context.Context, cluster string, member *rest.Config) {
		task(ctx, cluster, f.election.Fence(member))
	}
}
