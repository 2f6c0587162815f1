package federation

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	reviewv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/review/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/controllers/propagation"
	"github.com/flotilla-federation/flotilla/pkg/kube/authz"
	"github.com/flotilla-federation/flotilla/pkg/server/reviewapi"
)

// Reviews returns the questions that the hub answers.
func (f *Federation) Reviews() []reviewapi.Resource {
	return []reviewapi.Resource{
		reviewapi.NewResource(reviewv1alpha1.Explanations, reviewv1alpha1.ExplanationKind, reviewapi.Limits{Bytes: 16 << 10, Concurrent: 4}, byController(f, (*propagation.Controller).Explain)),
		f.plans(),
	}
}

// byController has a method of the controller answer, once that has read everything that it decides from.
func byController[T any](f *Federation, answer func(*propagation.Controller, context.Context, *authz.Caller, T) error) func(context.Context, *authz.Caller, T) error {
	return func(ctx context.Context, caller *authz.Caller, asked T) error {
		controller := f.controller.Load()
		if controller == nil || !f.works.IsOpen() {
			err := apierrors.NewServiceUnavailable("the hub is still starting")
			err.ErrStatus.Details = &metav1.StatusDetails{RetryAfterSeconds: 1}
			return err
		}
		return answer(controller, ctx, caller, asked)
	}
}
