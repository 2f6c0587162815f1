package queuedpod

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-federation/flotilla/internal/queue/pods"
)

// addOverhead has quota charged for a RuntimeClass that the hub knows. Members do not get the field, and fill in their own.
func (p *plugin) addOverhead(ctx context.Context, spec *corev1.PodSpec) error {
	if spec.RuntimeClassName == nil {
		return nil
	}
	var class nodev1.RuntimeClass
	err := p.class(ctx, *spec.RuntimeClassName, &class)
	if class.Overhead != nil {
		spec.Overhead = class.Overhead.PodFixed
	}
	return err
}

// roleHash tells pods apart by their priority too, which the hub does not write into them.
func (p *plugin) roleHash(ctx context.Context, spec corev1.PodSpec) (string, error) {
	var class schedulingv1.PriorityClass
	if err := p.class(ctx, spec.PriorityClassName, &class); err != nil {
		return "", err
	}
	spec.Priority = &class.Value
	return pods.RoleHash(&spec)
}

// class leaves into empty if the hub has no such class. A malformed name is for the pod's validation to refuse.
func (p *plugin) class(ctx context.Context, name string, into client.Object) error {
	if len(validation.IsDNS1123Subdomain(name)) > 0 {
		return nil
	}
	return client.IgnoreNotFound(p.live.Get(ctx, client.ObjectKey{Name: name}, into))
}
