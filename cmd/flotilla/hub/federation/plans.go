package federation

import (
	"context"

	reviewv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/review/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/controllers/propagation"
	"github.com/flotilla-federation/flotilla/pkg/kube/authz"
	"github.com/flotilla-federation/flotilla/pkg/server/planapi"
	"github.com/flotilla-federation/flotilla/pkg/server/reviewapi"
)

func (f *Federation) plans() reviewapi.Resource {
	answer := func(controller *propagation.Controller, ctx context.Context, caller *authz.Caller, asked *reviewv1alpha1.Plan) error { //nolint:revive // It stands for a method.
		return planapi.Answer(ctx, controller, f.clients.Load().loopback, caller, asked)
	}
	return reviewapi.NewResource(reviewv1alpha1.Plans, reviewv1alpha1.PlanKind, planapi.Limits, byController(f, answer))
}
