package trainer

import (
	"context"
	"os"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/uuid"
	coordinationclient "k8s.io/client-go/kubernetes/typed/coordination/v1"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
	"k8s.io/klog/v2"

	"github.com/flotilla-federation/flotilla/pkg/kube/leader"
)

// whileLeading calls work each time that it wins the Lease, and cancels it on losing it, until ctx ends.
func (t *trainer) whileLeading(ctx context.Context, leases coordinationclient.LeasesGetter, work func(context.Context, leader.Fence) error) error {
	host, _ := os.Hostname() // It only helps a reader to find the holder.
	lock := &resourcelock.LeaseLock{
		LeaseMeta:  metav1.ObjectMeta{Namespace: metav1.NamespaceSystem, Name: Name},
		Client:     leases,
		LockConfig: resourcelock.ResourceLockConfig{Identity: host + "_" + string(uuid.NewUUID())},
	}
	logger := klog.FromContext(ctx).WithValues("lease", lock.Describe())
	return leader.TakeTurns(ctx, "The training controller", reportingLock{lock, t}, func(term context.Context, fence leader.Fence) error {
		logger.Info("The training controller has started")
		defer logger.Info("The training controller has stopped")
		return work(term, fence)
	})
}

// reportingLock passes on the failures that the elector only logs.
type reportingLock struct {
	resourcelock.Interface
	trainer *trainer
}

func (l reportingLock) Get(ctx context.Context) (*resourcelock.LeaderElectionRecord, []byte, error) {
	held, raw, err := l.Interface.Get(ctx)
	if !apierrors.IsNotFound(err) {
		l.report(ctx, err)
	}
	return held, raw, err
}

func (l reportingLock) Create(ctx context.Context, held resourcelock.LeaderElectionRecord) error {
	err := l.Interface.Create(ctx, held)
	l.report(ctx, err)
	return err
}

func (l reportingLock) Update(ctx context.Context, held resourcelock.LeaderElectionRecord) error {
	err := l.Interface.Update(ctx, held)
	l.report(ctx, err)
	return err
}

func (l reportingLock) report(ctx context.Context, err error) {
	if err != nil && !apierrors.IsConflict(err) && !apierrors.IsAlreadyExists(err) {
		l.trainer.fail(ctx, "hold the Lease "+l.Describe(), err)
	}
}
