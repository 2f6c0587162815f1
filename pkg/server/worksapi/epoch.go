package worksapi

import (
	"context"
	"fmt"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/util/retry"

	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	"github.com/flotilla-federation/flotilla/pkg/works/workstore"
)

const epochKey = "epoch"

// NextEpoch stores and returns the epoch of this start's resource versions, for workstore.Store.Begin.
func NextEpoch(ctx context.Context, client kubernetes.Interface) (uint64, error) {
	configMaps := client.CoreV1().ConfigMaps(object.SystemNamespace)
	raced := func(err error) bool { return apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) }
	var epoch uint64
	err := retry.OnError(retry.DefaultRetry, raced, func() error {
		record, err := configMaps.Get(ctx, object.EpochConfigMap, metav1.GetOptions{})
		if apierrors.IsNotFound(err) {
			record = &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: object.EpochConfigMap}}
		} else if err != nil {
			return err
		}
		if epoch, err = workstore.EpochAfter(record.Data[epochKey], time.Now()); err != nil {
			return err
		}
		record.Data = map[string]string{epochKey: strconv.FormatUint(epoch, 10)}
		if record.ResourceVersion == "" {
			_, err = configMaps.Create(ctx, record, metav1.CreateOptions{})
		} else {
			_, err = configMaps.Update(ctx, record, metav1.UpdateOptions{})
		}
		return err
	})
	if err != nil {
		return 0, fmt.Errorf("advancing the epoch in ConfigMap %s/%s: %w", object.SystemNamespace, object.EpochConfigMap, err)
	}
	return epoch, nil
}
