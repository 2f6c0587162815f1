package federation

import (
	"context"

	"github.com/flotilla-federation/flotilla/internal/apis/review"
	"github.com/flotilla-federation/flotilla/internal/controllers/propagation"
	"github.com/flotilla-federation/flotilla/internal/planapi"
	"github.com/flotilla-federation/flotilla/internal/reviewapi"
)

func (f *Federation) plans() reviewapi.Resource {
	answer := func(controller *propagation.Controller, ctx context.Context, caller *reviewapi.Caller, asked *review.Plan) error { //nolint:revive // It stands for a method.
		return planapi.Answer(ctx, controller, f.clients.Load().loopback, caller, asked)
	}
	return reviewapi.NewResource(review.Plans, review.PlanKind, planapi.Limits, byController(f, answer))
}
