package join

import (
	"context"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/apis/object"
)

// check finds, without writing anything, every reason why the hub would not take the cluster.
func check(ctx context.Context, hub server, cluster *clusterv1alpha1.Cluster) error {
	if err := checkClashes(ctx, hub, cluster); err != nil {
		return err
	}
	// Who may join clusters need not be allowed to read namespaces, so an error here decides nothing.
	if id, err := hub.id(ctx); err == nil && id == cluster.Spec.ID {
		return errors.New("the member is the hub itself: name the member with --cluster-kubeconfig or --cluster-context")
	}
	if err := hub.Create(ctx, cluster.DeepCopy(), client.DryRunAll); err != nil {
		return fmt.Errorf("the hub refuses the Cluster: %w", err)
	}
	for _, ref := range secretRefs(cluster) {
		if _, err := staleSecret(ctx, hub, ref); err != nil {
			return err
		}
	}
	return nil
}

func checkClashes(ctx context.Context, hub server, cluster *clusterv1alpha1.Cluster) error {
	var clusters clusterv1alpha1.ClusterList
	switch err := hub.List(ctx, &clusters); {
	case apierrors.IsNotFound(err):
		return errors.New("the server given as the hub serves no Clusters: name the hub with --kubeconfig or --karmada-context")
	case err != nil:
		return fmt.Errorf("listing the hub's Clusters: %w", err)
	}
	return clash(cluster, clusters.Items)
}

// clash says why a cluster cannot join beside the others.
func clash(cluster *clusterv1alpha1.Cluster, others []clusterv1alpha1.Cluster) error {
	for _, other := range others {
		sameName, sameID := other.Name == cluster.Name, other.Spec.ID == cluster.Spec.ID
		switch {
		case (sameName || sameID) && other.DeletionTimestamp != nil:
			return fmt.Errorf("cluster %q is still being unjoined: try again when it is gone", other.Name)
		case sameID:
			return fmt.Errorf("this member (id %s) is already joined as %q", other.Spec.ID, other.Name)
		case sameName:
			return fmt.Errorf("the name %q is already taken by another member (id %s)", other.Name, other.Spec.ID)
		}
		for _, theirs := range secretRefs(&other) {
			if slices.Contains(secretRefs(cluster), theirs) {
				return fmt.Errorf("the hub's Secret %s/%s belongs to cluster %q: choose another name", theirs.Namespace, theirs.Name, other.Name)
			}
		}
	}
	return nil
}

func secretRefs(cluster *clusterv1alpha1.Cluster) []clusterv1alpha1.SecretReference {
	var refs []clusterv1alpha1.SecretReference
	for _, ref := range []*clusterv1alpha1.SecretReference{cluster.Spec.SecretRef, cluster.Spec.ImpersonatorSecretRef} {
		if ref != nil {
			refs = append(refs, *ref)
		}
	}
	return refs
}

// staleSecret returns the Secret that an earlier joining left at ref, if any. Anybody else's is an error.
func staleSecret(ctx context.Context, hub server, ref clusterv1alpha1.SecretReference) (*corev1.Secret, error) {
	secret := &corev1.Secret{}
	switch err := hub.Get(ctx, client.ObjectKey{Namespace: ref.Namespace, Name: ref.Name}, secret); {
	case apierrors.IsNotFound(err):
		return nil, nil
	case err != nil:
		return nil, fmt.Errorf("reading Secret %s/%s on the hub: %w", ref.Namespace, ref.Name, err)
	case !madeByJoin(secret) && ref.Namespace != object.ClusterNamespace:
		return nil, fmt.Errorf("the hub has a Secret %s/%s that no join made: choose another name or --cluster-namespace", ref.Namespace, ref.Name)
	}
	return secret, nil
}
