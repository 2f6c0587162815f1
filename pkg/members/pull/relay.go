package pull

import (
	"context"
	"sync/atomic"
	"time"

	"k8s.io/klog/v2"

	"github.com/flotilla-federation/flotilla/pkg/kube/task"
	"github.com/flotilla-federation/flotilla/pkg/members/protocol"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/capacity"
)

const (
	// A burst of changes shares one inventory. After each, the agent waits in proportion to its size.
	debounce        = 50 * time.Millisecond
	shortestPause   = 200 * time.Millisecond
	longestPause    = 30 * time.Second
	pausePerByte    = time.Second / (256 << 10)
	pendingWarnings = 64
)

// relay sends the hub the member's available capacity, and warnings.
type relay struct {
	hub      *protocol.Client
	capacity *capacity.Cluster
	changed  <-chan struct{}
	// sent is the digest of the inventory that the hub is believed to hold. lost receives if it does not.
	sent     atomic.Value
	lost     chan struct{}
	warnings chan protocol.Warning
}

func newRelay(hub *protocol.Client) *relay {
	r := &relay{hub: hub, lost: make(chan struct{}, 1), warnings: make(chan protocol.Warning, pendingWarnings)}
	r.capacity, r.changed = capacity.NewRelay()
	r.sent.Store("")
	return r
}

// observeHubInventory takes the digest from the answer to a heartbeat. If that raced with an inventory, it is sent twice.
func (r *relay) observeHubInventory(digest string) {
	if r.sent.Load() != digest {
		task.Notify(r.lost)
	}
}

func (r *relay) sendInventories(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-r.lost:
			r.sent.Store("")
		case <-r.changed:
			sleep(ctx, debounce, nil)
		}
		var size int
		_ = retry(ctx, "send its inventory", func() error {
			encoded, err := r.capacity.Inventory()
			digest := capacity.DigestOf(encoded)
			if encoded == nil || digest == r.sent.Load() {
				return err
			}
			size = len(encoded)
			if err = r.hub.PutInventory(ctx, encoded); err != nil {
				// The hub may have received it anyway.
				digest = ""
			}
			r.sent.Store(digest)
			return err
		})
		if size > 0 {
			sleep(ctx, min(shortestPause+time.Duration(size)*pausePerByte, longestPause), nil)
		}
	}
}

// warn never blocks. Its callers have logged the warning, so one that the hub does not get is not lost.
func (r *relay) warn(reason, message string) {
	select {
	case r.warnings <- protocol.Warning{Reason: reason, Message: protocol.Truncate(message)}:
	default:
	}
}

func (r *relay) sendWarnings(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case w := <-r.warnings:
			if err := r.hub.PutWarning(ctx, w); err != nil {
				klog.FromContext(ctx).V(2).Info("Cannot pass a warning to the hub", "reason", w.Reason, "err", err)
			}
		}
	}
}
