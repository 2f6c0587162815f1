package workstore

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
)

const (
	// A resource version is an epoch followed by a counter of this many bits. A counter that overflows runs into
	// the epochs that follow, which the clock has long since passed.
	counterBits = 32

	epochKey = "epoch"
)

// NextEpoch stores and returns an epoch later than any before it. The stored epoch covers a clock that was set back,
// and the clock covers a hub that was restored from a backup.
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
		if epoch, err = epochAfter(record.Data[epochKey], time.Now()); err != nil {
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

func epochAfter(stored string, now time.Time) (uint64, error) {
	clock := uint64(max(now.Unix(), 1))
	if stored == "" {
		return clock, nil
	}
	last, err := strconv.ParseUint(stored, 10, 64-counterBits)
	if err != nil {
		return 0, err
	}
	return max(last+1, clock), nil
}
