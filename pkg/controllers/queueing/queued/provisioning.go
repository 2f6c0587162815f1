package queued

import (
	"context"
	"errors"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	kueue "github.com/flotilla-federation/flotilla/pkg/apis/external/kueue/v1beta2"
	"github.com/flotilla-federation/flotilla/pkg/queueing/provisioning"
)

const configKind = "ProvisioningRequestConfig"

// ErrBadParameters is wrapped by the error for an AdmissionCheck that leads to no config.
var ErrBadParameters = errors.New("bad parameters")

// ProvisioningChecks returns a Workload's checks, without those of other controllers.
func ProvisioningChecks(ctx context.Context, reader client.Reader, w *kueue.Workload) ([]provisioning.Check, error) {
	var checks []provisioning.Check
	for _, state := range w.Status.AdmissionChecks {
		var check kueue.AdmissionCheck
		switch err := reader.Get(ctx, client.ObjectKey{Name: state.Name}, &check); {
		case apierrors.IsNotFound(err):
			checks = append(checks, provisioning.Check{State: state, Unknown: true})
		case err != nil:
			return nil, fmt.Errorf("reading the AdmissionCheck %s: %w", state.Name, err)
		case check.Spec.ControllerName == kueue.ProvisioningController:
			config, err := ProvisioningConfig(ctx, reader, &check)
			if err != nil && !errors.Is(err, ErrBadParameters) {
				return nil, err
			}
			checks = append(checks, provisioning.Check{State: state, Config: config})
		}
	}
	return checks, nil
}

// ProvisioningConfig returns the config that an AdmissionCheck names.
func ProvisioningConfig(ctx context.Context, reader client.Reader, check *kueue.AdmissionCheck) (*kueue.ProvisioningRequestConfigSpec, error) {
	ref := check.Spec.Parameters
	if ref == nil || ref.APIGroup != kueue.GroupVersion.Group || ref.Kind != configKind {
		return nil, fmt.Errorf("%w: spec.parameters must name a %s of the group %s", ErrBadParameters, configKind, kueue.GroupVersion.Group)
	}
	var config kueue.ProvisioningRequestConfig
	switch err := reader.Get(ctx, client.ObjectKey{Name: ref.Name}, &config); {
	case apierrors.IsNotFound(err):
		return nil, fmt.Errorf("%w: the %s %q does not exist", ErrBadParameters, configKind, ref.Name)
	case err != nil:
		return nil, fmt.Errorf("reading the %s %s: %w", configKind, ref.Name, err)
	}
	return &config.Spec, nil
}
