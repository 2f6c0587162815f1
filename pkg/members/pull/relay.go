package pull

import (
	"context"
	"sync/atomic"
	"time"

	"k8s.io/klog/v2"

	"github.com/flotilla-federation/flotilla/pkg/scheduling/capacity"
)

const (
	// A burst of changes shares one inventory. After each, the agent waits in proportion to its size.
	gathering       = 50 * time.Millisecond
	shortestPause   = 200 * time.Millisecond
	longestPause    = 30 * time.Second
	pausePerByte    = time.Second / (256 << 10)
	pendingWarnings = 64
)

// relay keeps the hub's count of the member's room up to date, and passes on warnings.
type relay struct {
	hub     *hubClient
	room    *capacity.Cluster
	changed <-chan struct{}
	// sent is the digest of the inventory that the hub is believed to hold. lost receives if it does not.
	sent     atomic.Value
	lost     chan struct{}
	warnings chan warning
}

func newRelay(hub *hubClient) *relay {
	r := &relay{hub: hub, lost: make(chan struct{}, 1), warnings: make(chan warning, pendingWarnings)}
	r.room, r.changed = capacity.NewRelay()
	r.sent.Store("")
	return r
}

// hubHolds takes the digest from a briefing. One that has crossed with an inventory costs a second sending.
func (r *relay) hubHolds(digest string) {
	if r.sent.Load() != digest {
		nudge(r.lost)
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
			sleep(ctx, gathering, nil)
		}
		var size int
		_ = persist(ctx, "send its inventory", func() error {
			encoded, err := r.room.Inventory()
			digest := capacity.DigestOf(encoded)
			if encoded == nil || digest == r.sent.Load() {
				return err
			}
			size = len(encoded)
			if err = r.hub.putInventory(ctx, encoded); err != nil {
				// It may have arrived all the same.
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
	case r.warnings <- warning{Reason: reason, Message: shortened(message)}:
	default:
	}
}

func (r *relay) sendWarnings(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case w := <-r.warnings:
			if err := r.hub.putWarning(ctx, w); err != nil {
				klog.FromContext(ctx).V(2).Info("Cannot pass a warning to the hub", "reason", w.Reason, "err", err)
			}
		}
	}
}
