package join

import (
	"context"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-federation/flotilla/pkg/members/agent/remote"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/deletion"
)

// removeNamespace deletes a namespace that a join or a register made, if nothing else has been put in it. What
// cannot be listed counts as content. It returns the namespace if that stays.
func (s server) removeNamespace(ctx context.Context, name string) []Leftover {
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}
	err := client.IgnoreNotFound(s.Get(ctx, client.ObjectKeyFromObject(namespace), namespace))
	if err == nil && madeByJoin(namespace) {
		if err = s.checkEmpty(ctx, name); err == nil {
			err = client.IgnoreNotFound(s.Delete(ctx, namespace, client.Preconditions{UID: &namespace.UID}))
		}
	}
	if err == nil {
		return nil
	}
	return []Leftover{{Why: fmt.Sprintf("a namespace, because %v", err), Objects: []string{s.describe(namespace)}}}
}

// checkEmpty fails if deleting a namespace would take along something that somebody put there.
func (s server) checkEmpty(ctx context.Context, namespace string) error {
	// The agents' client does not trust a server that is not ready to say that a kind is absent.
	api, err := remote.NewClient(s.config)
	if err != nil {
		return err
	}
	resources, err := api.Stored(ctx)
	if err != nil {
		return fmt.Errorf("its content could not be listed: %w", err)
	}
	for _, resource := range resources {
		kind := resource.GroupKind()
		if !resource.Namespaced || deletion.Transient(kind) {
			continue
		}
		items, err := api.List(ctx, resource, namespace, "")
		if err != nil {
			return fmt.Errorf("its content could not be listed: %w", err)
		}
		for _, item := range items {
			if !incidental(kind, &item) {
				return fmt.Errorf("it holds %s %s", kind.Kind, item.Name)
			}
		}
	}
	return nil
}

// incidental reports whether an object is one that Kubernetes has made, or that goes with what has just been deleted:
// an account's token, or the agent's pods.
func incidental(kind schema.GroupKind, obj metav1.Object) bool {
	return deletion.Incidental(kind, obj) || obj.GetAnnotations()[corev1.ServiceAccountNameKey] != "" ||
		len(obj.GetOwnerReferences()) > 0 && strings.HasPrefix(obj.GetName(), agentName+"-")
}
