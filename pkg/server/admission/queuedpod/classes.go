package queuedpod

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-federation/flotilla/pkg/controllers/queueing/queued"
	"github.com/flotilla-federation/flotilla/pkg/queueing/pods"
)

// defaultTolerationSeconds is Kubernetes' default.
const defaultTolerationSeconds = 300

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

// roleHash is of the pod as a cluster's admission would complete it, since Kueue's is. The hub writes none of that into it.
func (p *plugin) roleHash(ctx context.Context, spec corev1.PodSpec) (string, error) {
	class := &schedulingv1.PriorityClass{}
	err := p.class(ctx, spec.PriorityClassName, class)
	if spec.PriorityClassName == "" {
		class, err = queued.DefaultClass(ctx, p.live)
	}
	if err != nil {
		return "", err
	}
	if spec.Priority = new(int32(0)); class != nil {
		spec.Priority = &class.Value
	}
	for _, taint := range []string{corev1.TaintNodeNotReady, corev1.TaintNodeUnreachable} {
		if !slices.ContainsFunc(spec.Tolerations, func(t corev1.Toleration) bool {
			return (t.Key == taint || t.Key == "") && (t.Effect == corev1.TaintEffectNoExecute || t.Effect == "")
		}) {
			spec.Tolerations = append(slices.Clip(spec.Tolerations), corev1.Toleration{
				Key: taint, Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoExecute, TolerationSeconds: new(int64(defaultTolerationSeconds)),
			})
		}
	}
	return pods.RoleHash(&spec)
}

// class leaves into empty if the hub has no such class. A malformed name is for the pod's validation to reject.
func (p *plugin) class(ctx context.Context, name string, into client.Object) error {
	if len(validation.IsDNS1123Subdomain(name)) > 0 {
		return nil
	}
	return client.IgnoreNotFound(p.live.Get(ctx, client.ObjectKey{Name: name}, into))
}
