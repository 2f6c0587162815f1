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
}

func accessOf(member leavingMember, cluster *clusterv1alpha1.Cluster, namespace string) *access {
	if ref := cluster.Spec.SecretRef; namespace == "" && ref != nil {
		namespace = ref.Namespace
	} else if namespace == "" {
		namespace = object.ClusterNamespace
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
	failed := func(err error, left []string) []Leftover {
		return []Leftover{{Why: fmt.Sprintf("the hub's accounts, because deleting them failed (%v)", err), Objects: left}}
	}
	own := []client.Object{newRoleBinding(a.namespace, a.cluster), newRole(a.cluster), newAccount(a.namespace, accountName(a.cluster))}
	for i, obj := range own {
		if err := a.member.Delete(ctx, obj); client.IgnoreNotFound(err) != nil {
			return failed(err, left[i:])
		}
	}
	if shared, err := a.removeShared(ctx); client.IgnoreNotFound(err) != nil {
		return failed(err, left[len(own):])
	} else if shared {
		return nil
	}
	return a.member.removeNamespace(ctx, a.namespace)
}

// removeShared deletes the impersonator unless another hub uses the namespace.
func (a *access) removeShared(ctx context.Context) (shared bool, err error) {
	var accounts corev1.ServiceAccountList
	if err := a.member.List(ctx, &accounts, client.InNamespace(a.namespace)); err != nil {
		return false, err
	}
	if slices.ContainsFunc(accounts.Items, func(account corev1.ServiceAccount) bool {
		return madeByJoin(&account) && account.Name != impersonatorAccount && account.Name != accountName(a.cluster)
	}) {
		return true, nil
	}
	return false, a.member.Delete(ctx, newAccount(a.namespace, impersonatorAccount))
}
