package join

import (
	"context"
	"errors"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/metadata"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-federation/flotilla/internal/deletion"
)

// removeNamespace deletes a namespace that a join or a register made, if nothing else has come to live in it. What
// cannot be looked at counts as content. It returns the namespace if that stays.
func (s side) removeNamespace(ctx context.Context, name string) []Leftover {
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}
	err := s.Get(ctx, client.ObjectKeyFromObject(namespace), namespace)
	if err == nil && madeByJoin(namespace) {
		if err = s.checkVacant(ctx, name); err == nil {
			err = s.Delete(ctx, namespace, client.Preconditions{UID: &namespace.UID})
		}
	}
	if client.IgnoreNotFound(err) == nil {
		return nil
	}
	return []Leftover{{Why: fmt.Sprintf("a namespace, because %v", err), Objects: []string{s.describe(namespace)}}}
}

// checkVacant fails if deleting a namespace would take along something that somebody put there.
func (s side) checkVacant(ctx context.Context, namespace string) error {
	kinds, discoveryErr := discovery.NewDiscoveryClientForConfig(s.config)
	objects, err := metadata.NewForConfig(s.config)
	if err := errors.Join(discoveryErr, err); err != nil {
		return err
	}
	served, err := kinds.ServerPreferredNamespacedResourcesWithContext(ctx)
	if err != nil {
		return fmt.Errorf("its content could not be listed: %w", err)
	}
	for _, group := range discovery.FilteredBy(discovery.SupportsAllVerbs{Verbs: []string{"list", "delete"}}, served) {
		for _, resource := range group.APIResources {
			kind := schema.FromAPIVersionAndKind(group.GroupVersion, resource.Kind)
			list, err := objects.Resource(kind.GroupVersion().WithResource(resource.Name)).Namespace(namespace).List(ctx, metav1.ListOptions{})
			if apierrors.IsNotFound(err) {
				continue
			} else if err != nil {
				return fmt.Errorf("its content could not be listed: %w", err)
			}
			for _, item := range list.Items {
				if !incidental(kind.GroupKind(), &item) {
					return fmt.Errorf("it holds %s %s", kind.Kind, item.Name)
				}
			}
		}
	}
	return nil
}

// incidental reports whether an object is one that Kubernetes has made, or that goes with what has just been deleted:
// an account's token, or the agent's pods.
func incidental(kind schema.GroupKind, obj metav1.Object) bool {
	return deletion.Transient(kind) || deletion.Incidental(kind, obj) || obj.GetAnnotations()[corev1.ServiceAccountNameKey] != "" ||
		len(obj.GetOwnerReferences()) > 0 && strings.HasPrefix(obj.GetName(), agentName+"-")
}
