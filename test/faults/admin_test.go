package faults

import (
	"context"
	"errors"
	"slices"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
)

const drainTaint = "faults.example.com/drain"

// admin does to Clusters what an administrator does. Each write is conditional, so that one which lands late does no harm.
type admin struct {
	hubs []*node
	// joined is the Cluster of the member that leaves, as it was joined.
	joined clusterv1alpha1.ClusterSpec
}

// newAdmin lets the credentials of the member that leaves outlive its Cluster, so that joining again is one write.
func newAdmin(hubs []*node) admin {
	GinkgoHelper()
	hub, cluster := hubs[0].api, &clusterv1alpha1.Cluster{}
	Eventually(hub.Get).WithArguments(ctx, client.ObjectKey{Name: leavingMember}, cluster).Should(Succeed())
	for _, ref := range []*clusterv1alpha1.SecretReference{cluster.Spec.SecretRef, cluster.Spec.ImpersonatorSecretRef} {
		secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: ref.Namespace, Name: ref.Name}}
		Eventually(hub.Patch).WithArguments(ctx, secret, client.RawPatch(client.Merge.Type(), []byte(`{"metadata": {"ownerReferences": null}}`))).Should(Succeed())
	}
	cluster.Spec.Taints = nil
	return admin{hubs: hubs, joined: cluster.Spec}
}

// persist reads a Cluster and acts on it, through each hub in turn, until that succeeds. One that is gone has no UID.
func (a admin) persist(name string, act func(context.Context, client.Client, *clusterv1alpha1.Cluster) error) {
	for turn := 0; ctx.Err() == nil; turn++ {
		limited, cancel := context.WithTimeout(ctx, requestTimeout)
		hub, cluster := a.hubs[turn%len(a.hubs)].api, &clusterv1alpha1.Cluster{ObjectMeta: metav1.ObjectMeta{Name: name}}
		err := hub.Get(limited, client.ObjectKeyFromObject(cluster), cluster)
		if err == nil || absent(err) {
			err = act(limited, hub, cluster)
		}
		if cancel(); err == nil {
			return
		}
		time.Sleep(retryPause)
	}
}

// drain taints a Cluster for a time.
func (a admin) drain(name string, lasts time.Duration) {
	set := func(taints ...corev1.Taint) {
		a.persist(name, func(ctx context.Context, hub client.Client, cluster *clusterv1alpha1.Cluster) error {
			cluster.Spec.Taints = append(slices.DeleteFunc(cluster.Spec.Taints, isDrain), taints...)
			return hub.Update(ctx, cluster)
		})
	}
	set(corev1.Taint{Key: drainTaint, Effect: corev1.TaintEffectNoExecute})
	time.Sleep(lasts)
	set()
}

func isDrain(taint corev1.Taint) bool { return taint.Key == drainTaint }

// unjoin deletes the Cluster of the member that leaves, and creates it again some time after it has gone.
func (a admin) unjoin(lasts time.Duration) {
	a.persist(leavingMember, func(ctx context.Context, hub client.Client, cluster *clusterv1alpha1.Cluster) error {
		switch {
		case missing(cluster):
			return nil
		case cluster.DeletionTimestamp != nil:
			return errors.New("it is being deleted")
		}
		return errors.Join(errors.New("it has not gone yet"), hub.Delete(ctx, cluster, client.Preconditions{UID: &cluster.UID}))
	})
	time.Sleep(lasts)
	a.persist(leavingMember, func(ctx context.Context, hub client.Client, cluster *clusterv1alpha1.Cluster) error {
		if cluster.Spec = a.joined; missing(cluster) {
			return hub.Create(ctx, cluster)
		}
		return nil
	})
}
