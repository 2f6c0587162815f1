package worksapi

import (
	"context"
	"fmt"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	"github.com/flotilla-federation/flotilla/pkg/works/workstore"
)

const epochKey = "epoch"

// NextEpoch stores and returns the epoch of this start's resource versions, for workstore.Store.Begin.
// hub must not read from a cache.
func NextEpoch(ctx context.Context, hub client.Client) (epoch uint64, err error) {
	raced := func(err error) bool { return apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) }
	err = retry.OnError(retry.DefaultRetry, raced, func() error {
		record := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: object.SystemNamespace, Name: object.EpochConfigMap}}
		_, err := controllerutil.CreateOrUpdate(ctx, hub, record, func() (err error) {
			epoch, err = workstore.EpochAfter(record.Data[epochKey], time.Now())
			record.Data = map[string]string{epochKey: strconv.FormatUint(epoch, 10)}
			return err
		})
		return err
	})
	if err != nil {
		return 0, fmt.Errorf("advancing the epoch in ConfigMap %s/%s: %w", object.SystemNamespace, object.EpochConfigMap, err)
	}
	return epoch, nil
}
