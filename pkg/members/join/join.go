package join

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	"github.com/flotilla-federation/flotilla/pkg/members/probe"
)

const (
	tokenTimeout  = 30 * time.Second
	accessTimeout = 10 * time.Second
)

// Options describes the cluster to join.
type Options struct {
	// Name of the Cluster.
	Name string
	// Namespace holds the credentials, on both sides. Empty means karmada-cluster.
	Namespace string
	// Provider, Region and Zones say where the member is.
	Provider, Region string
	Zones            []string
	// DryRun stops after the checks, having written nothing.
	DryRun bool
}

// Join gives the hub an account on the member and creates the Cluster. It does not wait for Ready.
// If it fails, or ctx ends first, it removes what it created.
func Join(ctx context.Context, hub, member *rest.Config, opts Options) error {
	opts.Namespace = cmp.Or(opts.Namespace, object.ClusterNamespace)
	if problems := validation.IsDNS1123Label(opts.Namespace); len(problems) > 0 {
		return fmt.Errorf("invalid cluster namespace %q: %s", opts.Namespace, strings.Join(problems, "; "))
	}
	j := joining{namespace: opts.Namespace}
	var err error
	if j.hub, err = connect("hub", hub); err != nil {
		return err
	}
	if j.member, err = connect("member", member); err != nil {
		return err
	}
	id, err := j.member.id(ctx)
	if err != nil {
		return err
	}
	if j.cluster, err = newCluster(member, id, opts); err != nil {
		return err
	}
	if err := check(ctx, j.hub, j.cluster); err != nil || opts.DryRun {
		return err
	}

	if err = j.run(ctx); err == nil || j.lostRace(ctx) {
		return err
	}
	return j.rollBack(ctx, err)
}

// joining is one attempt.
type joining struct {
	undoLog
	hub, member server
	namespace   string
	cluster     *clusterv1alpha1.Cluster
}

func (j *joining) run(ctx context.Context) error {
	secrets, err := j.prepareMember(ctx)
	if err != nil {
		return err
	}
	if err := j.ensure(ctx, j.hub, newNamespace(j.namespace)); err != nil {
		return err
	}
	for _, secret := range secrets {
		if err := j.store(ctx, secret.DeepCopy()); err != nil {
			return err
		}
	}
	if err := j.create(ctx, j.hub, j.cluster); err != nil {
		return err
	}
	// The hub may already be placing copies, so it is too late to be interrupted.
	for _, secret := range secrets {
		if err := j.own(context.WithoutCancel(ctx), secret); err != nil {
			return err
		}
	}
	return nil
}

// lostRace reports whether a concurrent join of the same member has succeeded. That one relies on what this one created.
func (j *joining) lostRace(ctx context.Context) bool {
	if j.cluster.UID != "" || ctx.Err() != nil {
		return false
	}
	var winner clusterv1alpha1.Cluster
	return j.hub.Get(ctx, client.ObjectKeyFromObject(j.cluster), &winner) == nil && winner.Spec.ID == j.cluster.Spec.ID
}

// prepareMember makes the member's accounts, and returns the Secrets in which the hub is to keep their tokens.
func (j *joining) prepareMember(ctx context.Context) ([]*corev1.Secret, error) {
	name := j.cluster.Name
	for _, obj := range []client.Object{
		newNamespace(j.namespace),
		newAccount(j.namespace, impersonatorAccount),
		newAccount(j.namespace, accountName(name)),
		newRole(name),
		newRoleBinding(j.namespace, name),
		newTokenSecret(j.namespace, impersonatorAccount),
		newTokenSecret(j.namespace, accountName(name)),
	} {
		if err := j.ensure(ctx, j.member, obj); err != nil {
			return nil, err
		}
	}
	impersonator, err := j.awaitToken(ctx, impersonatorAccount)
	if err != nil {
		return nil, err
	}
	account, err := j.awaitToken(ctx, accountName(name))
	if err != nil {
		return nil, err
	}
	credentials := newHubSecret(j.cluster.Spec.SecretRef, map[string][]byte{
		clusterv1alpha1.SecretTokenKey: account.Data[corev1.ServiceAccountTokenKey],
		clusterv1alpha1.SecretCAKey:    account.Data[corev1.ServiceAccountRootCAKey],
	})
	if err := j.tryCredentials(ctx, credentials); err != nil {
		return nil, fmt.Errorf("the token and CA of the member's %s do not work at %s: %w", j.member.describe(account), j.cluster.Spec.APIEndpoint, err)
	}
	return []*corev1.Secret{
		newHubSecret(j.cluster.Spec.ImpersonatorSecretRef, map[string][]byte{
			clusterv1alpha1.SecretTokenKey: impersonator.Data[corev1.ServiceAccountTokenKey],
		}),
		credentials,
	}, nil
}

func (j *joining) awaitToken(ctx context.Context, account string) (*corev1.Secret, error) {
	secret := &corev1.Secret{}
	key := client.ObjectKey{Namespace: j.namespace, Name: account}
	err := wait.PollUntilContextTimeout(ctx, pollInterval, tokenTimeout, true, func(context.Context) (bool, error) {
		if err := j.member.Get(ctx, key, secret); err != nil {
			return false, fmt.Errorf("reading Secret %s on the member: %w", key, err)
		}
		return len(secret.Data[corev1.ServiceAccountTokenKey]) > 0, nil
	})
	if timedOut(err) {
		return nil, fmt.Errorf("the member put no token into Secret %s within %s: is its kube-controller-manager running?", key, tokenTimeout)
	}
	return secret, err
}

// tryCredentials connects as the hub will, so that a join does not succeed for a cluster that can never be Ready.
func (j *joining) tryCredentials(ctx context.Context, secret *corev1.Secret) error {
	connection, err := probe.ConnectionOf(&j.cluster.Spec, secret)
	if err != nil {
		return err
	}
	asHub, err := probe.NewClient(connection)
	if err != nil {
		return err
	}
	// A new account and its role take a moment to reach the API server's caches.
	backoff := wait.Backoff{Duration: pollInterval, Steps: int(accessTimeout / pollInterval)}
	notYet := func(err error) bool { return apierrors.IsUnauthorized(err) || apierrors.IsForbidden(err) }
	return retry.OnError(backoff, notYet, func() error {
		ctx, cancel := context.WithTimeout(ctx, requestTimeout)
		defer cancel()
		_, err := asHub.ID(ctx)
		return err
	})
}

// store creates a Secret on the hub. One left by an earlier joining is replaced and not updated, since the garbage
// collector may be about to delete it.
func (j *joining) store(ctx context.Context, secret *corev1.Secret) error {
	stale, err := staleSecret(ctx, j.hub, clusterv1alpha1.SecretReference{Namespace: secret.Namespace, Name: secret.Name})
	if err != nil {
		return err
	}
	if stale != nil {
		// It is not stale if another join has taken the name since the first check.
		if err := checkClashes(ctx, j.hub, j.cluster); err != nil {
			return err
		}
		err := j.hub.Delete(ctx, stale, client.Preconditions{UID: &stale.UID, ResourceVersion: &stale.ResourceVersion})
		if client.IgnoreNotFound(err) != nil && !apierrors.IsConflict(err) {
			return fmt.Errorf("replacing %s on the hub: %w", j.hub.describe(stale), err)
		}
	}
	// Between two joins under one name, it is the creation of the Cluster that decides.
	return client.IgnoreAlreadyExists(j.create(ctx, j.hub, secret))
}

// own ties a Secret's life to the Cluster's. It writes the data again, in case a join that lost the name replaced it.
func (j *joining) own(ctx context.Context, want *corev1.Secret) error {
	raced := func(err error) bool {
		return apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) || apierrors.IsNotFound(err)
	}
	err := retry.OnError(retry.DefaultRetry, raced, func() error {
		secret := &corev1.Secret{ObjectMeta: systemMeta(want.Namespace, want.Name)}
		_, err := controllerutil.CreateOrUpdate(ctx, j.hub, secret, func() error {
			secret.Data = want.Data
			secret.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(j.cluster, clusterv1alpha1.GroupVersion.WithKind("Cluster"))}
			return nil
		})
		return err
	})
	if err != nil {
		return fmt.Errorf("updating %s on the hub: %w", j.hub.describe(want), err)
	}
	return nil
}
