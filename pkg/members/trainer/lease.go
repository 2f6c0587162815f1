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
	if apierrors.IsNotFound(err) {
		return held, raw, err
	}
	return held, raw, l.report(ctx, err)
}

func (l reportingLock) Create(ctx context.Context, held resourcelock.LeaderElectionRecord) error {
	return l.report(ctx, l.Interface.Create(ctx, held))
}

func (l reportingLock) Update(ctx context.Context, held resourcelock.LeaderElectionRecord) error {
	return l.report(ctx, l.Interface.Update(ctx, held))
}

func (l reportingLock) report(ctx context.Context, err error) error {
	if err != nil && !apierrors.IsConflict(err) && !apierrors.IsAlreadyExists(err) {
		l.trainer.fail(ctx, "hold the Lease "+l.Describe(), err)
	}
	return err
}
