// Package provisioning decides what the provisioning admission check asks of an autoscaler, and what its answers mean.
package provisioning

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	kueue "github.com/flotilla-federation/flotilla/pkg/apis/external/kueue/v1beta2"
	"github.com/flotilla-federation/flotilla/pkg/queueing/workload"
)

const configKind = "ProvisioningRequestConfig"

// ErrBadParameters is wrapped by the error for an AdmissionCheck that leads to no config.
var ErrBadParameters = errors.New("bad parameters")

// Check is one of a Workload's admission checks that is, or may be, a provisioning one.
type Check struct {
	// State is the one that the Workload has now.
	State kueue.AdmissionCheckState
	// Config is nil while the check is not active.
	Config *kueue.ProvisioningRequestConfigSpec
	// Unknown is set if there is no such AdmissionCheck, so that it may be another controller's.
	Unknown bool
}

// ChecksOf returns a Workload's checks, less those of other controllers.
func ChecksOf(ctx context.Context, reader client.Reader, w *kueue.Workload) ([]Check, error) {
	var checks []Check
	for _, state := range w.Status.AdmissionChecks {
		var check kueue.AdmissionCheck
		switch err := reader.Get(ctx, client.ObjectKey{Name: state.Name}, &check); {
		case apierrors.IsNotFound(err):
			checks = append(checks, Check{State: state, Unknown: true})
		case err != nil:
			return nil, fmt.Errorf("reading the AdmissionCheck %s: %w", state.Name, err)
		case check.Spec.ControllerName == kueue.ProvisioningController:
			config, err := ConfigOf(ctx, reader, &check)
			if err != nil && !errors.Is(err, ErrBadParameters) {
				return nil, err
			}
			checks = append(checks, Check{State: state, Config: config})
		}
	}
	return checks, nil
}

// ConfigOf returns the config that an AdmissionCheck names.
func ConfigOf(ctx context.Context, reader client.Reader, check *kueue.AdmissionCheck) (*kueue.ProvisioningRequestConfigSpec, error) {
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

// Needed reports whether some check of a reserved Workload needs a request, so that the Workload needs one member
// before it starts. When the answer changes with a config, so does the check's state in the Workload.
func Needed(ctx context.Context, reader client.Reader, w *kueue.Workload) (bool, error) {
	checks, err := ChecksOf(ctx, reader, w)
	return slices.ContainsFunc(checks, func(check Check) bool {
		if check.State.State == kueue.CheckReady {
			// What has been passed does not follow later edits of the config.
			return !check.Unknown && len(check.State.PodSetUpdates) > 0
		}
		return check.Config != nil && len(managed(w, check.Config)) > 0
	}), err
}

// managed returns the pod sets that a request is to cover.
func managed(w *kueue.Workload, config *kueue.ProvisioningRequestConfigSpec) []kueue.PodSet {
	return slices.DeleteFunc(slices.Clone(w.Spec.PodSets), func(set kueue.PodSet) bool {
		asks := func(name corev1.ResourceName) bool { return requests(&set.Template.Spec, name) }
		return workload.CountOf(w, &set) == 0 || len(config.ManagedResources) > 0 && !slices.ContainsFunc(config.ManagedResources, asks)
	})
}

func requests(pod *corev1.PodSpec, name corev1.ResourceName) bool {
	asks := func(resources corev1.ResourceRequirements) bool {
		amount := requestsOf(resources)[name]
		return !amount.IsZero()
	}
	return pod.Resources != nil && asks(*pod.Resources) ||
		slices.ContainsFunc(slices.Concat(pod.InitContainers, pod.Containers), func(c corev1.Container) bool { return asks(c.Resources) })
}

// requestsOf lets limits stand in for absent requests, as they will in the pod.
func requestsOf(resources corev1.ResourceRequirements) corev1.ResourceList {
	all := corev1.ResourceList{}
	maps.Copy(all, resources.Limits)
	maps.Copy(all, resources.Requests)
	return all
}
