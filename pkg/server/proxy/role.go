package proxy

import (
	"context"
	"slices"
	"time"

	authorizationv1 "k8s.io/api/authorization/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apiserver/pkg/authentication/serviceaccount"
	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/retry"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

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
	member  client.Client
}

func newRole(cluster string, member *rest.Config) (role, error) {
	// A fixed mapper saves the member a discovery.
	mapper := meta.NewDefaultRESTMapper(nil)
	mapper.Add(rbacv1.SchemeGroupVersion.WithKind("ClusterRole"), meta.RESTScopeRoot)
	mapper.Add(rbacv1.SchemeGroupVersion.WithKind("ClusterRoleBinding"), meta.RESTScopeRoot)
	c, err := client.New(member, client.Options{Mapper: mapper})
	return role{cluster, c}, err
}

// TendRole sets up a member's impersonation role, and until ctx ends drops from it the callers whom the hub would no
// longer let through. It calls synced after the first sync and after each that drops someone.
func TendRole(ctx context.Context, hub client.Client, cluster string, config *rest.Config, synced func()) {
	r, err := newRole(cluster, config)
	if err != nil {
		klog.FromContext(ctx).Error(err, "Cannot tend the impersonation role")
		return
	}
	changed := true
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		limited, cancel := context.WithTimeout(ctx, prunePeriod)
		err := r.edit(limited, func(callers []caller) []caller {
			kept := slices.DeleteFunc(slices.Clone(callers), func(who caller) bool { return revoked(limited, hub, who, cluster) })
			changed = changed || len(kept) < len(callers)
			return kept
		})
		cancel()
		if err == nil && changed {
			changed = false
			synced()
		} else if client.IgnoreNotFound(err) != nil && ctx.Err() == nil {
			klog.FromContext(ctx).Error(err, "Cannot tend the impersonation role")
		}
	}, prunePeriod)
}

// revoked reports whether the hub certainly denies the caller every method.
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
		var joined rbacv1.ClusterRoleBinding
		if err := r.member.Get(ctx, client.ObjectKey{Name: joinedPrefix + r.cluster}, &joined); err != nil {
			return err
		}
		account := slices.IndexFunc(joined.Subjects, func(s rbacv1.Subject) bool { return s.Kind == rbacv1.ServiceAccountKind })
		if account < 0 {
			return apierrors.NewNotFound(rbacv1.Resource("subjects"), joined.Name)
		}
		// Every unjoin deletes the owner, and the member's garbage collector does the rest.
		owners := []metav1.OwnerReference{{APIVersion: rbacv1.SchemeGroupVersion.String(), Kind: "ClusterRoleBinding", Name: joined.Name, UID: joined.UID}}
		named := func() metav1.ObjectMeta {
			return metav1.ObjectMeta{Name: rolePrefix + r.cluster, Labels: map[string]string{clusterv1alpha1.SystemLabel: "true"}}
		}
		clusterRole := &rbacv1.ClusterRole{ObjectMeta: named()}
		if _, err := controllerutil.CreateOrUpdate(ctx, r.member, clusterRole, func() error {
			clusterRole.OwnerReferences, clusterRole.Rules = owners, rulesFor(change(callersOf(clusterRole.Rules)))
			return nil
		}); err != nil {
			return err
		}
		binding := &rbacv1.ClusterRoleBinding{ObjectMeta: named(), RoleRef: rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "ClusterRole", Name: clusterRole.Name}}
		_, err := controllerutil.CreateOrUpdate(ctx, r.member, binding, func() error {
			binding.OwnerReferences = owners
			binding.Subjects = []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Namespace: joined.Subjects[account].Namespace, Name: impersonatorAccount}}
			return nil
		})
		return err
	})
}

// rulesFor returns the rules that allow impersonating these callers and no one else. They are also the only record
// of the callers: each one's rules start with one for users.
func rulesFor(callers []caller) []rbacv1.PolicyRule {
	var rules []rbacv1.PolicyRule
	allow := func(resource string, names ...string) {
		// A rule with no names would allow all.
		if len(names) > 0 {
			rules = append(rules, rbacv1.PolicyRule{
				Verbs: []string{"impersonate"}, APIGroups: []string{""}, Resources: []string{resource}, ResourceNames: names,
			})
		}
	}
	for _, who := range callers {
		allow("users", who.name)
		if _, account, err := serviceaccount.SplitUsername(who.name); err == nil {
			allow("serviceaccounts", account)
		}
		allow("groups", who.groups...)
	}
	return rules
}

// callersOf is the inverse of rulesFor.
func callersOf(rules []rbacv1.PolicyRule) []caller {
	var callers []caller
	for _, rule := range rules {
		switch {
		case slices.Equal(rule.Resources, []string{"users"}) && len(rule.ResourceNames) == 1:
			callers = append(callers, caller{name: rule.ResourceNames[0]})
		case slices.Equal(rule.Resources, []string{"groups"}) && len(callers) > 0:
			callers[len(callers)-1].groups = rule.ResourceNames
		}
	}
	return callers
}

// Limits on a member's role, which has to fit into one object.
const (
	maxCallers   = 1000
	maxNameBytes = 512 << 10
)

// withCaller adds a caller, unless it is there. Past the limits, those that were added first are dropped. They come back
// with a later request.
func withCaller(callers []caller, who caller) []caller {
	if key := who.key(); slices.ContainsFunc(callers, func(other caller) bool { return other.key() == key }) {
		return callers
	}
	first, size := len(callers), len(who.key())
	for first > 0 && len(callers)-first+1 < maxCallers {
		if size += len(callers[first-1].key()); size > maxNameBytes {
			break
		}
		first--
	}
	return append(slices.Clone(callers[first:]), who)
}
