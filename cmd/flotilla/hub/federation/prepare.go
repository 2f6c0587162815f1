package federation

import (
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	"github.com/flotilla-federation/flotilla/pkg/server/roles"
	"github.com/flotilla-federation/flotilla/pkg/server/worksapi"
)

// prepare makes the hub's own namespace and roles, begins a new epoch of Works, and returns the hub's id.
func (f *Federation) prepare(ctx context.Context, hub kubernetes.Interface) (string, error) {
	system := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: object.SystemNamespace}}
	if _, err := hub.CoreV1().Namespaces().Create(ctx, system, metav1.CreateOptions{}); client.IgnoreAlreadyExists(err) != nil {
		return "", fmt.Errorf("creating namespace %s: %w", system.Name, err)
	}
	if err := roles.Install(ctx, hub.RbacV1()); err != nil {
		return "", err
	}
	epoch, err := worksapi.NextEpoch(ctx, hub)
	if err != nil {
		return "", err
	}
	f.works.Begin(epoch)

	// The id is the UID of kube-system, which cannot be deleted and is part of any backup.
	var id string
	err = wait.PollUntilContextCancel(ctx, 20*time.Millisecond, true, func(ctx context.Context) (bool, error) {
		namespace, err := hub.CoreV1().Namespaces().Get(ctx, metav1.NamespaceSystem, metav1.GetOptions{})
		if apierrors.IsNotFound(err) {
			return false, nil
		} else if err != nil {
			return false, fmt.Errorf("reading the hub's id: %w", err)
		}
		id = string(namespace.UID)
		return true, nil
	})
	return id, err
}
