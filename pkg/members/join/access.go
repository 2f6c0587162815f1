package join

import (
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/apis/object"
)

// leavingMember is the member of a Cluster that is being removed.
type leavingMember struct {
	member server
	// obstacle says why nothing can be removed from it, if so.
	obstacle string
}

func (r leavingMember) removable() bool { return r.obstacle == "" }

// connectToMember makes sure that config reaches this Cluster's member and no other. A member that does not answer is
// no error, since one that is gone for good must be removed too.
func connectToMember(ctx context.Context, config *rest.Config, cluster *clusterv1alpha1.Cluster, timeout time.Duration) (r leavingMember, err error) {
	if config == nil {
		return leavingMember{obstacle: "no --cluster-kubeconfig was given"}, nil
	}
	if r.member, err = connect("member", config); err != nil {
		return r, err
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	switch id, err := r.member.id(ctx); {
	case apierrors.IsUnauthorized(err) || apierrors.IsForbidden(err):
		return r, err
	case err != nil:
		r.obstacle = fmt.Sprintf("the member did not answer (%v)", err)
	case id != cluster.Spec.ID:
		return r, fmt.Errorf("the member at %s is not cluster %q: its id is %q and the Cluster's is %q; correct --cluster-context, or leave out --cluster-kubeconfig",
			config.Host, cluster.Name, id, cluster.Spec.ID)
	}
	return r, nil
}

// access is what a join made on the member to let the hub in.
type access struct {
	leavingMember
	cluster, namespace string
	// shared is set once another hub is found to use the namespace.
	shared bool
}

func accessOf(member leavingMember, cluster *clusterv1alpha1.Cluster, namespace string) *access {
	if namespace == "" {
		namespace = object.ClusterNamespace
		if ref := cluster.Spec.SecretRef; ref != nil {
			namespace = ref.Namespace
		}
	}
	return &access{leavingMember: member, cluster: cluster.Name, namespace: namespace}
}

// remove deletes the hub's accounts, and returns those that stay.
func (a *access) remove(ctx context.Context) []Leftover {
	left := []string{
		"ClusterRoleBinding " + roleName(a.cluster),
		"ClusterRole " + roleName(a.cluster),
		"ServiceAccount " + a.namespace + "/" + accountName(a.cluster),
		"ServiceAccount " + a.namespace + "/" + impersonatorAccount,
	}
	if a.obstacle != "" {
		return []Leftover{{Why: "the hub's accounts, because " + a.obstacle, Objects: left}}
	}
	deleting := func(obj client.Object) func() error {
		return func() error { return a.member.Delete(ctx, obj) }
	}
	for i, step := range []func() error{
		deleting(newRoleBinding(a.namespace, a.cluster)),
		deleting(newRole(a.cluster)),
		deleting(newAccount(a.namespace, accountName(a.cluster))),
		func() error { return a.removeShared(ctx) },
	} {
		if err := client.IgnoreNotFound(step()); err != nil {
			return []Leftover{{Why: fmt.Sprintf("the hub's accounts, because deleting them failed (%v)", err), Objects: left[i:]}}
		}
	}
	if a.shared {
		return nil
	}
	return a.member.removeNamespace(ctx, a.namespace)
}

// removeShared deletes the impersonator unless another hub uses it.
func (a *access) removeShared(ctx context.Context) error {
	var accounts corev1.ServiceAccountList
	if err := a.member.List(ctx, &accounts, client.InNamespace(a.namespace)); err != nil {
		return err
	}
	a.shared = slices.ContainsFunc(accounts.Items, func(account corev1.ServiceAccount) bool {
		return madeByJoin(&account) && account.Name != impersonatorAccount && account.Name != accountName(a.cluster)
	})
	if a.shared {
		return nil
	}
	return a.member.Delete(ctx, newAccount(a.namespace, impersonatorAccount))
}
