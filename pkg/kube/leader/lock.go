package leader

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/uuid"
	coordinationv1 "k8s.io/client-go/kubernetes/typed/coordination/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
	"k8s.io/client-go/util/retry"
)

// NewLeaseLock returns a lock for RunOnMember, with an identity of its own.
func NewLeaseLock(config *rest.Config, namespace, name string) (resourcelock.Interface, error) {
	host, _ := os.Hostname() // It only helps a reader to find the holder.
	return newLeaseLock(config, namespace, name, host)
}

func newLeaseLock(config *rest.Config, namespace, name, host string) (resourcelock.Interface, error) {
	client, err := coordinationv1.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	return &resourcelock.LeaseLock{
		LeaseMeta:  metav1.ObjectMeta{Namespace: namespace, Name: name},
		Client:     client,
		LockConfig: resourcelock.ResourceLockConfig{Identity: host + "_" + string(uuid.NewUUID())},
	}, nil
}

// lock tells an Election what client-go's elector reads and writes. The elector alone would not do: after a pause it
// goes on leading for another renew deadline. One goroutine uses it at a time.
type lock struct {
	resourcelock.Interface
	election *Election
	// otherSeen is when another replica was last found to hold the lease.
	otherSeen time.Time
}

// Get implements resourcelock.Interface.
func (l *lock) Get(ctx context.Context) (*resourcelock.LeaderElectionRecord, []byte, error) {
	record, raw, err := l.Interface.Get(ctx)
	if err != nil {
		return nil, nil, err
	}
	// The elector times a lease from the last change of these bytes, which would miss renewals within one second.
	raw = record.RenewTime.AppendFormat(raw, time.RFC3339Nano)
	if record.HolderIdentity == l.Identity() {
		return record, raw, nil
	}
	if l.election.term.begun() {
		l.election.term.end(fmt.Errorf("%w: its holder is now %q", ErrLost, record.HolderIdentity))
	}
	if record.HolderIdentity != "" {
		l.otherSeen = time.Now()
	}
	l.election.follow(record.HolderIdentity)
	return record, raw, nil
}

// Create implements resourcelock.Interface.
func (l *lock) Create(ctx context.Context, record resourcelock.LeaderElectionRecord) error {
	switch term := l.election.term; {
	case term.held():
	case term.begun():
		term.end(fmt.Errorf("%w: it was deleted, so another may have led meanwhile", ErrLost))
	case time.Since(l.otherSeen) < l.election.options.LeaseDuration:
		return errors.New("the Lease was deleted, and its holder may still be leading")
	}
	return l.write(ctx, record, l.Interface.Create)
}

// Update implements resourcelock.Interface.
func (l *lock) Update(ctx context.Context, record resourcelock.LeaderElectionRecord) error {
	return l.write(ctx, record, l.Interface.Update)
}

func (l *lock) write(ctx context.Context, record resourcelock.LeaderElectionRecord, send func(context.Context, resourcelock.LeaderElectionRecord) error) error {
	term, sent := l.election.term, time.Now()
	if !term.held() && term.over.Err() != nil {
		return context.Cause(term.over)
	}
	if err := send(ctx, record); err != nil {
		return err
	}
	term.extend(sent)
	l.election.follow("")
	return nil
}

// release spares the next leader the wait. The elector's own would also release a lease that another has taken since.
func (l *lock) release(ctx context.Context) error {
	// A renewal that was cancelled may still land.
	return retry.RetryOnConflict(retry.DefaultRetry, func() error {
		record, _, err := l.Interface.Get(ctx)
		if err != nil || record.HolderIdentity != l.Identity() {
			return err
		}
		record.HolderIdentity = ""
		return l.Interface.Update(ctx, *record)
	})
}
