package proxy

import (
	"context"
	"slices"
	"time"

	authorizationv1 "k8s.io/api/authorization/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apiserver/pkg/authentication/user"
	rbacclient "k8s.io/client-go/kubernetes/typed/rbac/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/retry"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/kube/authz"
)

const (
	// impersonatorAccount and the ClusterRoleBinding joinedPrefix+NAME are made by a join, ours or Karmada's.
	impersonatorAccount = "karmada-impersonator"
	joinedPrefix        = "karmada-controller-manager:karmada-"
	// rolePrefix keeps the role apart from that of another hub, which Karmada would overwrite.
	rolePrefix = impersonatorAccount + ":karmada-"

	prunePeriod = 5 * time.Minute
)

// role is the ClusterRole and binding by which a member's impersonator may act for the callers that the hub has let
// through. They are added as they come, because the hub's bindings cannot tell who is in a group, nor which other
// groups a user has.
type role struct {
	cluster string
	member  rbacclient.RbacV1Interface
}

// TendRole sets up a member's impersonation role, and until ctx ends drops from it the callers whom the hub would no
// longer let through. It calls synced after the first pass and after each that drops someone.
func TendRole(ctx context.Context, hub client.Client, cluster string, config *rest.Config, synced func()) {
	member, err := rbacclient.NewForConfig(config)
	if err != nil {
		klog.FromContext(ctx).Error(err, "Cannot tend the impersonation role")
		return
	}
	for news := true; ; {
		pass, cancel := context.WithTimeout(ctx, prunePeriod)
		err := role{cluster, member}.edit(pass, func(callers []caller) []caller {
			kept := slices.DeleteFunc(slices.Clone(callers), func(who caller) bool { return revoked(pass, hub, who, cluster) })
			news = news || len(kept) < len(callers)
			return kept
		})
		cancel()
		if err == nil && news {
			news = false
			synced()
		} else if client.IgnoreNotFound(err) != nil && ctx.Err() == nil {
			klog.FromContext(ctx).Error(err, "Cannot tend the impersonation role")
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(prunePeriod):
		}
	}
}

// revoked reports whether the hub certainly refuses the caller every method.
func revoked(ctx context.Context, hub client.Client, who caller, cluster string) bool {
	info := &user.DefaultInfo{Name: who.name, Groups: append([]string{user.AllAuthenticated}, who.groups...)}
	return !slices.ContainsFunc([]string{"get", "create", "update", "patch", "delete"}, func(verb string) bool {
		allowed, err := mayProxy(ctx, hub, info, verb, cluster)
		return allowed || err != nil
	})
}

// mayProxy asks the hub's authorizers.
func mayProxy(ctx context.Context, hub client.Client, who user.Info, verb, cluster string) (bool, error) {
	return authz.Allowed(ctx, hub, who, authorizationv1.ResourceAttributes{
		Verb: verb, Group: clusterv1alpha1.GroupVersion.Group, Version: clusterv1alpha1.GroupVersion.Version,
		Resource: resource, Subresource: subresource, Name: cluster,
	})
}

// edit changes the role's callers, again if another replica of the hub gets in between. It answers "not found" for a
// member whose accounts no join has made.
func (r role) edit(ctx context.Context, change func([]caller) []caller) error {
	raced := func(err error) bool { return apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) }
	return retry.OnError(retry.DefaultBackoff, raced, func() error {
		joined, err := r.member.ClusterRoleBindings().Get(ctx, joinedPrefix+r.cluster, metav1.GetOptions{})
		if err != nil {
			return err
		}
		account := slices.IndexFunc(joined.Subjects, func(s rbacv1.Subject) bool { return s.Kind == rbacv1.ServiceAccountKind })
		if account < 0 {
			return apierrors.NewNotFound(rbacv1.Resource("subjects"), joined.Name)
		}
		// Every unjoin deletes the owner, and the member's garbage collector does the rest.
		meta := metav1.ObjectMeta{
			Name:   rolePrefix + r.cluster,
			Labels: map[string]string{clusterv1alpha1.SystemLabel: "true"},
			OwnerReferences: []metav1.OwnerReference{
				{APIVersion: rbacv1.SchemeGroupVersion.String(), Kind: "ClusterRoleBinding", Name: joined.Name, UID: joined.UID},
			},
		}
		if err := r.writeRole(ctx, meta, change); err != nil {
			return err
		}
		return r.writeBinding(ctx, meta, joined.Subjects[account].Namespace)
	})
}

func (r role) writeRole(ctx context.Context, meta metav1.ObjectMeta, change func([]caller) []caller) error {
	roles := r.member.ClusterRoles()
	stored, err := roles.Get(ctx, meta.Name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		_, err = roles.Create(ctx, &rbacv1.ClusterRole{ObjectMeta: meta, Rules: rulesFor(change(nil))}, metav1.CreateOptions{})
	} else if err == nil {
		wanted := stored.DeepCopy()
		wanted.OwnerReferences, wanted.Rules = meta.OwnerReferences, rulesFor(change(callersOf(stored.Rules)))
		if !equality.Semantic.DeepEqual(wanted, stored) {
			_, err = roles.Update(ctx, wanted, metav1.UpdateOptions{})
		}
	}
	return err
}

func (r role) writeBinding(ctx context.Context, meta metav1.ObjectMeta, namespace string) error {
	bindings := r.member.ClusterRoleBindings()
	subjects := []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Namespace: namespace, Name: impersonatorAccount}}
	stored, err := bindings.Get(ctx, meta.Name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		ref := rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "ClusterRole", Name: meta.Name}
		_, err = bindings.Create(ctx, &rbacv1.ClusterRoleBinding{ObjectMeta: meta, Subjects: subjects, RoleRef: ref}, metav1.CreateOptions{})
	} else if err == nil {
		wanted := stored.DeepCopy()
		wanted.OwnerReferences, wanted.Subjects = meta.OwnerReferences, subjects
		if !equality.Semantic.DeepEqual(wanted, stored) {
			_, err = bindings.Update(ctx, wanted, metav1.UpdateOptions{})
		}
	}
	return err
}
