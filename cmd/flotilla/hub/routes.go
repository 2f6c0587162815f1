package hub

import (
	"context"
	"net/http"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/endpoints/request"
	genericapiserver "k8s.io/apiserver/pkg/server"

	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
	reviewv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/review/v1alpha1"
	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/controlplane/apiserver"
	"github.com/flotilla-federation/flotilla/pkg/kube/authz"
	"github.com/flotilla-federation/flotilla/pkg/server/agentapi"
	"github.com/flotilla-federation/flotilla/pkg/server/planapi"
	"github.com/flotilla-federation/flotilla/pkg/server/proxy"
	"github.com/flotilla-federation/flotilla/pkg/server/reviewapi"
	"github.com/flotilla-federation/flotilla/pkg/server/worksapi"
)

const startingMessage = "the hub is still starting"

// routes puts the hub's own endpoints in front of the API server's storage. An authorized request passes them from
// the last line up to the first.
func (r *replica) routes(next http.Handler) http.Handler {
	next = limitRequests(next)
	next = agentapi.Routes(r.agentAPI, next)
	next = proxy.New(r.live, next)
	next = r.forwardToLeader(next)
	return r.agentFilter.Wrap(next)
}

func (r *replica) agentAPI() *agentapi.Server {
	if c := r.controllers(); c != nil {
		return c.agentAPI
	}
	return nil
}

// extension serves the resources that etcd does not store: Works and reviews.
func (r *replica) extension() *apiserver.Extension {
	return &apiserver.Extension{
		GroupVersions: []schema.GroupVersion{workv1alpha1.GroupVersion, reviewv1alpha1.GroupVersion},
		New: func(base *genericapiserver.Config, delegate genericapiserver.DelegationTarget) (*genericapiserver.GenericAPIServer, error) {
			server, err := worksapi.NewServer(r.works, base, delegate)
			if err != nil {
				return nil, err
			}
			return server, reviewapi.Install(server, r.reviews()...)
		},
	}
}

// reviews returns the questions that the hub answers.
func (r *replica) reviews() []reviewapi.Resource {
	explain := func(ctx context.Context, caller *authz.Caller, asked *reviewv1alpha1.Explanation) error {
		return r.controllers().propagation.Explain(ctx, caller, asked)
	}
	plan := func(ctx context.Context, caller *authz.Caller, asked *reviewv1alpha1.Plan) error {
		return planapi.Answer(ctx, r.controllers().propagation, r.config, caller, asked)
	}
	return []reviewapi.Resource{
		reviewapi.NewResource(reviewv1alpha1.Explanations, reviewv1alpha1.ExplanationKind, reviewapi.Limits{Bytes: 16 << 10, Concurrent: 4}, onceReady(r, explain)),
		reviewapi.NewResource(reviewv1alpha1.Plans, reviewv1alpha1.PlanKind, planapi.Limits, onceReady(r, plan)),
	}
}

// onceReady rejects a question until the controllers have read everything that they decide from.
func onceReady[T any](r *replica, answer func(context.Context, *authz.Caller, T) error) func(context.Context, *authz.Caller, T) error {
	return func(ctx context.Context, caller *authz.Caller, asked T) error {
		if r.ready() != nil {
			err := apierrors.NewServiceUnavailable(startingMessage)
			err.ErrStatus.Details = &metav1.StatusDetails{RetryAfterSeconds: 1}
			return err
		}
		return answer(ctx, caller, asked)
	}
}

// forwardToLeader has the leader answer the requests that depend on its memory. Any replica answers the rest.
func (r *replica) forwardToLeader(next http.Handler) http.Handler {
	leader, anyone := r.election.OnLeader(next), r.election.OwnMetrics(next)
	return http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		if info, ok := request.RequestInfoFrom(req.Context()); ok && needsLeader(info) {
			leader.ServeHTTP(w, req)
		} else {
			anyone.ServeHTTP(w, req)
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
