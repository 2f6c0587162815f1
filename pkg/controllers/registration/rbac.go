package registration

import (
	"context"
	"errors"
	"fmt"
	"strings"

	certificatesv1 "k8s.io/api/certificates/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	"github.com/flotilla-federation/flotilla/pkg/members/bootstrap"
	"github.com/flotilla-federation/flotilla/pkg/members/protocol"
)

const (
	// tokenRole names what every token of bootstrap.TokenGroup may do. It is also its key in the queue.
	tokenRole  = "flotilla:enrol"
	rolePrefix = "system:karmada:"
	// workers keeps up with a fleet that joins at once. An agent without rights gets 403, and its cluster would turn Unknown.
	workers = 16
)

var tokenRequest = reconcile.Request{NamespacedName: client.ObjectKey{Name: tokenRole}}

// grant is a role and its binding, which have one name. With no namespace they are cluster-wide.
type grant struct {
	namespace, name string
	subject         rbacv1.Subject
	rules           []rbacv1.PolicyRule
}

func csrRule(resource string, names []string, verbs ...string) rbacv1.PolicyRule {
	return rbacv1.PolicyRule{APIGroups: []string{certificatesv1.GroupName}, Resources: []string{resource}, ResourceNames: names, Verbs: verbs}
}

func tokenGrant() grant {
	return grant{
		name:    tokenRole,
		subject: rbacv1.Subject{APIGroup: rbacv1.GroupName, Kind: rbacv1.GroupKind, Name: bootstrap.TokenGroup},
		rules:   []rbacv1.PolicyRule{csrRule(csrResource, nil, "create", "get"), csrRule(csrResource+"/"+enrolSubresource, nil, "create")},
	}
}

func agentGrants(cluster string) []grant {
	agent := rbacv1.Subject{APIGroup: rbacv1.GroupName, Kind: rbacv1.UserKind, Name: bootstrap.UserName(cluster)}
	clusterWide, works, lease := protocol.Permissions(cluster)
	// RBAC cannot limit a creation to one name. Admission does.
	clusterWide = append(clusterWide, csrRule(csrResource, nil, "create"), csrRule(csrResource, []string{agent.Name}, "get", "delete"))
	name := rolePrefix + cluster + ":agent"
	return []grant{
		{name: name, subject: agent, rules: clusterWide},
		{namespace: object.ClusterNamespace, name: name + "-lease", subject: agent, rules: lease},
		{namespace: clusterv1alpha1.ExecutionNamespacePrefix + cluster, name: name + "-work", subject: agent, rules: works},
	}
}

// desired is one of a grant's two objects, and the function that sets its content.
type desired struct {
	client.Object
	mutate func()
}

func (g grant) objects() []desired {
	meta := metav1.ObjectMeta{Namespace: g.namespace, Name: g.name}
	ref := rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "Role", Name: g.name}
	subjects := []rbacv1.Subject{g.subject}
	if g.namespace == "" {
		ref.Kind = "ClusterRole"
		role, binding := &rbacv1.ClusterRole{ObjectMeta: meta}, &rbacv1.ClusterRoleBinding{ObjectMeta: meta}
		return []desired{{role, func() { role.Rules = g.rules }}, {binding, func() { binding.RoleRef, binding.Subjects = ref, subjects }}}
	}
	role, binding := &rbacv1.Role{ObjectMeta: meta}, &rbacv1.RoleBinding{ObjectMeta: meta}
	return []desired{{role, func() { role.Rules = g.rules }}, {binding, func() { binding.RoleRef, binding.Subjects = ref, subjects }}}
}

// rbacReconciler maintains the roles of tokens and agents. An agent's roles have no owner: a foreground deletion would take them
// from an agent that has yet to empty its member.
type rbacReconciler struct{ hub client.Client }

func addRBAC(mgr manager.Manager) error {
	b := builder.ControllerManagedBy(mgr).Named("agent-rights").WithOptions(controller.Options{MaxConcurrentReconciles: workers}).
		For(&clusterv1alpha1.Cluster{}, builder.WithPredicates(predicate.GenerationChangedPredicate{})).
		WatchesRawSource(source.Func(func(_ context.Context, queue workqueue.TypedRateLimitingInterface[reconcile.Request]) error {
			queue.Add(tokenRequest)
			return nil
		}))
	for _, kind := range []client.Object{&corev1.Namespace{}, &rbacv1.ClusterRole{}, &rbacv1.ClusterRoleBinding{}, &rbacv1.Role{}, &rbacv1.RoleBinding{}} {
		b.Watches(kind, handler.EnqueueRequestsFromMapFunc(subjectOf))
	}
	return b.Complete(rbacReconciler{mgr.GetClient()})
}

// subjectOf finds the agent or token whose rights depend on a namespace, a role or a binding.
func subjectOf(_ context.Context, obj client.Object) []reconcile.Request {
	name := obj.GetName()
	if cluster, ok := strings.CutPrefix(name, clusterv1alpha1.ExecutionNamespacePrefix); ok {
		name = cluster
	} else if rest, ok := strings.CutPrefix(name, rolePrefix); ok {
		name, _, _ = strings.Cut(rest, ":")
	} else if name != tokenRole {
		return nil
	}
	return []reconcile.Request{{NamespacedName: client.ObjectKey{Name: name}}}
}

func (r rbacReconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	grants, act := []grant{tokenGrant()}, r.ensure
	if request.Name != tokenRole {
		var cluster clusterv1alpha1.Cluster
		if err := r.hub.Get(ctx, request.NamespacedName, &cluster); client.IgnoreNotFound(err) != nil {
			return reconcile.Result{}, err
		}
		if grants = agentGrants(request.Name); cluster.Spec.SyncMode != clusterv1alpha1.Pull {
			act = r.remove
		}
	}
	var errs []error
	for _, g := range grants {
		for _, p := range g.objects() {
			// Each of these means that a change is on its way to the cache, and will bring the request back.
			err := act(ctx, p)
			if err != nil && !apierrors.IsAlreadyExists(err) && !apierrors.IsConflict(err) && !apierrors.IsNotFound(err) &&
				!apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause) {
				errs = append(errs, fmt.Errorf("%s: %w", p.GetName(), err))
			}
		}
	}
	return reconcile.Result{}, errors.Join(errs...)
}

func (r rbacReconciler) ensure(ctx context.Context, p desired) error {
	_, err := controllerutil.CreateOrUpdate(ctx, r.hub, p.Object, func() error {
		p.mutate()
		// The label keeps a policy that selects all roles from propagating these.
		if p.GetLabels()[clusterv1alpha1.SystemLabel] != "true" {
			p.SetLabels(map[string]string{clusterv1alpha1.SystemLabel: "true"})
		}
		return nil
	})
	return err
}

func (r rbacReconciler) remove(ctx context.Context, p desired) error {
	if err := r.hub.Get(ctx, client.ObjectKeyFromObject(p), p.Object); err != nil || p.GetLabels()[clusterv1alpha1.SystemLabel] != "true" {
		return err
	}
	return r.hub.Delete(ctx, p.Object)
}
