package federation

import (
	"context"

	"github.com/flotilla-federation/flotilla/pkg/apis/review/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/controllers/propagation"
	"github.com/flotilla-federation/flotilla/pkg/server/planapi"
	"github.com/flotilla-federation/flotilla/pkg/server/reviewapi"
)

func (f *Federation) plans() reviewapi.Resource {
	answer := func(controller *propagation.Controller, ctx context.Context, caller *reviewapi.Caller, asked *review.Plan) error { //nolint:revive // It stands for a method.
		return planapi.Answer(ctx, controller, f.clients.Load().loopback, caller, asked)
	}
	return reviewapi.NewResource(review.Plans, review.PlanKind, planapi.Limits, byController(f, answer))
}
