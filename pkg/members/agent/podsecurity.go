package agent

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	"github.com/flotilla-federation/flotilla/pkg/kube/podsecurity"
)

// checkPodSecurity says why the copy must not be written: its namespace on the member lets pods do more than the hub's.
func (d *delivery) checkPodSecurity(ctx context.Context) error {
	level := d.work.Annotations[podsecurity.Annotation]
	if level == "" {
		return nil
	}
	key := object.Key{Kind: "Namespace", Name: d.key.Namespace}
	// The hub's own copy of the namespace is watched, so the usual case costs no request.
	for _, copies := range d.watches.Started(key.GroupKind()) {
		if namespace := copies.Get(key).Current; namespace != nil && podsecurity.Check(level, namespace.GetLabels()) == nil {
			return nil
		}
	}
	resource, err := d.client.Find(ctx, corev1.SchemeGroupVersion.WithKind(key.Kind))
	if err != nil {
		return err
	}
	namespace, err := d.client.Object(resource, key).Get(ctx)
	if err != nil {
		return fmt.Errorf("reading the namespace's pod security level: %w", err)
	}
	if namespace == nil {
		return apierrors.NewNotFound(resource.GroupResource(), key.Name)
	}
	return podsecurity.Check(level, namespace.GetLabels())
}
