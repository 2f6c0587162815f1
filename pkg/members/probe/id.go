package probe

import (
	"context"
	"errors"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// ClusterID returns what tells a hub or a member from any other cluster: the UID of its kube-system namespace, which
// cannot be deleted and is part of any backup.
func ClusterID(ctx context.Context, cluster client.Reader) (string, error) {
	var system corev1.Namespace
	err := cluster.Get(ctx, client.ObjectKey{Name: metav1.NamespaceSystem}, &system)
	return string(system.UID), err
}

// ID returns the member's ClusterID.
func (c *Client) ID(ctx context.Context) (string, error) {
	var system corev1.Namespace
	err := c.discovery.RESTClient().Get().AbsPath("/api/v1/namespaces", metav1.NamespaceSystem).
		SetHeader("Accept", runtime.ContentTypeJSON).Do(ctx).Into(&system)
	if err == nil && system.UID == "" {
		err = errors.New("its answer is not a namespace")
	}
	return string(system.UID), err
}
