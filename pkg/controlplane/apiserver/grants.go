package apiserver

import (
	"context"
	"errors"
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apiserver/pkg/authorization/authorizer"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/tools/cache"
	"k8s.io/kubernetes/plugin/pkg/auth/authorizer/rbac"
)

const userIndex = "user"

// ownGrantsFirst returns RBAC with a short cut: the bindings that name the user are tried before all of them are
// scanned. Each pull agent has its own, so the scans of a fleet's requests would grow as its square.
func ownGrantsFirst(all authorizer.Authorizer, factory informers.SharedInformerFactory) (authorizer.Authorizer, error) {
	api := factory.Rbac().V1()
	wide, local := api.ClusterRoleBindings().Informer(), api.RoleBindings().Informer()
	indexers := cache.Indexers{userIndex: usersOf}
	if err := errors.Join(wide.AddIndexers(indexers), local.AddIndexers(indexers)); err != nil {
		return nil, err
	}
	roles, clusterRoles := &rbac.RoleGetter{Lister: api.Roles().Lister()}, &rbac.ClusterRoleGetter{Lister: api.ClusterRoles().Lister()}
	return authorizer.AuthorizerFunc(func(ctx context.Context, a authorizer.Attributes) (authorizer.Decision, string, error) {
		if a.GetUser() != nil {
			own := bindingsOf{user: a.GetUser().GetName(), wide: wide.GetIndexer(), local: local.GetIndexer()}
			if decision, reason, _ := rbac.New(roles, own, clusterRoles, own).Authorize(ctx, a); decision == authorizer.DecisionAllow {
				return decision, reason, nil
			}
		}
		return all.Authorize(ctx, a)
	}), nil
}

func usersOf(obj any) (keys []string, _ error) {
	var namespace string
	var subjects []rbacv1.Subject
	switch binding := obj.(type) {
	case *rbacv1.RoleBinding:
		namespace, subjects = binding.Namespace, binding.Subjects
	case *rbacv1.ClusterRoleBinding:
		subjects = binding.Subjects
	}
	for _, subject := range subjects {
		if subject.Kind == rbacv1.UserKind {
			keys = append(keys, namespace+"/"+subject.Name)
		}
	}
	return keys, nil
}

// bindingsOf lists the bindings that name one user.
type bindingsOf struct {
	user        string
	wide, local cache.Indexer
}

func (b bindingsOf) ListClusterRoleBindings(context.Context) ([]*rbacv1.ClusterRoleBinding, error) {
	return indexed[*rbacv1.ClusterRoleBinding](b.wide, "/"+b.user)
}

func (b bindingsOf) ListRoleBindings(_ context.Context, namespace string) ([]*rbacv1.RoleBinding, error) {
	bindings, err := indexed[*rbacv1.RoleBinding](b.local, namespace+"/"+b.user)
	// A user's name may hold a slash, and so may the namespace of an access review.
	return slices.DeleteFunc(bindings, func(binding *rbacv1.RoleBinding) bool { return binding.Namespace != namespace }), err
}

func indexed[T any](indexer cache.Indexer, key string) ([]T, error) {
	items, err := indexer.ByIndex(userIndex, key)
	typed := make([]T, len(items))
	for i, item := range items {
		typed[i] = item.(T)
	}
	return typed, err
}
