package trainer

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
)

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
