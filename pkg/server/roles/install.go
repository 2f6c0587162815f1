package roles

import (
	"context"
	"fmt"
	"maps"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	rbacclient "k8s.io/client-go/kubernetes/typed/rbac/v1"
	"k8s.io/client-go/util/retry"
	"k8s.io/klog/v2"
)

// Install creates the roles or brings them up to date. One that is current is not written.
func Install(ctx context.Context, api rbacclient.RbacV1Interface) error {
	for _, role := range All() {
		if err := retry.RetryOnConflict(retry.DefaultBackoff, func() error { return install(ctx, api.ClusterRoles(), role) }); err != nil {
			return fmt.Errorf("installing the ClusterRole %s: %w", role.Name, err)
		}
	}
	if err := bindReviewer(ctx, api); err != nil {
		return fmt.Errorf("installing the ClusterRoleBinding %s: %w", Reviewer, err)
	}
	return nil
}

// bindReviewer leaves an existing binding alone, so that an administrator can narrow its subjects. Nor does it give
// everyone a role that someone else has made under that name.
func bindReviewer(ctx context.Context, api rbacclient.RbacV1Interface) error {
	role, err := api.ClusterRoles().Get(ctx, Reviewer, metav1.GetOptions{})
	if err != nil || role.Labels[managedByLabel] != manager {
		return err
	}
	if _, err = api.ClusterRoleBindings().Get(ctx, Reviewer, metav1.GetOptions{}); apierrors.IsNotFound(err) {
		_, err = api.ClusterRoleBindings().Create(ctx, everyoneReviews(), metav1.CreateOptions{})
	}
	return err
}

func install(ctx context.Context, api rbacclient.ClusterRoleInterface, wanted *rbacv1.ClusterRole) error {
	stored, err := api.Get(ctx, wanted.Name, metav1.GetOptions{})
	switch {
	case apierrors.IsNotFound(err):
		_, err = api.Create(ctx, wanted, metav1.CreateOptions{})
	case err != nil:
	case stored.Labels[managedByLabel] != manager:
		// Taking it over would change what its holders can do.
		klog.InfoS("Leaving a ClusterRole as it is, because someone else manages it", "role", wanted.Name)
	default:
		if next := current(stored, wanted); !equality.Semantic.DeepEqual(stored, next) {
			_, err = api.Update(ctx, next, metav1.UpdateOptions{})
		}
	}
	return err
}

// current returns stored as it should be. It keeps an administrator's labels, and rules that aggregation has filled in.
func current(stored, wanted *rbacv1.ClusterRole) *rbacv1.ClusterRole {
	next := stored.DeepCopy()
	maps.Copy(next.Labels, wanted.Labels)
	if next.AggregationRule = wanted.AggregationRule; wanted.AggregationRule == nil {
		next.Rules = wanted.Rules
	}
	return next
}
