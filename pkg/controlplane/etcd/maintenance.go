package etcd

import (
	"context"
	"errors"
	"sync"
	"time"

	pb "go.etcd.io/etcd/api/v3/etcdserverpb"
	"go.etcd.io/etcd/server/v3/storage/mvcc"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/component-base/metrics"
	"k8s.io/component-base/metrics/legacyregistry"
	"k8s.io/klog/v2"

	"github.com/flotilla-federation/flotilla/pkg/controlplane/datadir"
)

const (
	upkeepPeriod = time.Second
	// A defragmentation stops all requests while it copies what is in use. Unless space is short, it is done only if
	// that is at most briefCopy, it frees half of the file and at least worthwhile, and not again for routinePause.
	briefCopy    = 256 << 20
	worthwhile   = 64 << 20
	routinePause = time.Hour
	// restFactor bounds the share of time that goes into freeing space, when there is none to free.
	restFactor = 20
)

// wantsCompaction reports whether history must go now. Otherwise the API server drops it, every five minutes.
func (u usage) wantsCompaction() bool {
	return u.alarm || u.inUse >= u.quota/10*9 || u.freeSpace < lowDisk && u.freeSpace >= fullDisk
}

// wantsDefrag reports whether to shrink the file. idle is set while no client waits, and rested if the last time was
// long ago.
func (u usage) wantsDefrag(idle, rested bool) bool {
	waste := u.size - u.inUse
	switch {
	case u.freeSpace < u.inUse+fullDisk:
		// The copy would not fit.
		return false
	case u.alarm:
		return waste >= u.size/32
	case u.size > u.quota, u.freeSpace < lowDisk:
		return waste >= u.size/8 && waste >= 1<<20
	}
	return waste >= u.size/2 && waste >= worthwhile && (idle || rested && u.inUse <= briefCopy)
}

// maintenance frees space, and says when there is none.
type maintenance struct {
	*Server

	compactedAt int64
	// Nothing is compacted or defragmented before these times.
	nextCompaction, nextDefrag time.Time
	lastDefrag                 time.Time
	told                       shortage
}

// startMaintenance does the first round before it returns, when a stall costs nothing.
func (s *Server) startMaintenance(ctx context.Context) {
	registerMetrics()
	u := &maintenance{Server: s}
	u.runOnce(ctx, true)
	s.guarding.Store(true)

	// The API server goes on writing for a while after ctx has ended.
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	var running sync.WaitGroup
	running.Go(func() { wait.UntilWithContext(ctx, func(ctx context.Context) { u.runOnce(ctx, false) }, upkeepPeriod) })
	s.stopMaintenance = func() {
		cancel()
		running.Wait()
		s.space.keepReserve(false)
	}
}

func (u *maintenance) runOnce(ctx context.Context, idle bool) {
	u.logShortage(u.usage())
	if err := errors.Join(u.compact(ctx), u.defragment(idle), u.clearAlarm(ctx)); err != nil && ctx.Err() == nil {
		klog.ErrorS(err, "Cannot make room in etcd")
	}
	u.space.keepReserve(true)
	u.logShortage(u.usage())
}

func (u *maintenance) compact(ctx context.Context) error {
	server, start := u.etcd.Server, time.Now()
	revision := server.KV().Rev()
	if !u.usage().wantsCompaction() || revision == u.compactedAt || start.Before(u.nextCompaction) {
		return nil
	}
	_, err := server.Compact(ctx, &pb.CompactionRequest{Revision: revision, Physical: true})
	u.nextCompaction = time.Now().Add(min(restFactor*time.Since(start), time.Minute))
	if err != nil && !errors.Is(err, mvcc.ErrCompacted) {
		return err
	}
	u.compactedAt = revision
	// Pages count as free only after a later commit.
	server.Backend().ForceCommit()
	return nil
}

func (u *maintenance) defragment(idle bool) error {
	before, start := u.usage(), time.Now()
	if !before.wantsDefrag(idle, start.Sub(u.lastDefrag) >= routinePause) || start.Before(u.nextDefrag) || !u.snapshots.TryLock() {
		return nil
	}
	defer u.snapshots.Unlock()
	u.space.keepReserve(false)
	err := u.etcd.Server.Defragment()
	took := time.Since(start)
	u.lastDefrag, u.nextDefrag = start, time.Now().Add(restFactor*took)
	if err != nil {
		u.nextDefrag = u.nextDefrag.Add(time.Minute)
		return err
	}
	defragmentations.Observe(took.Seconds())
	klog.InfoS("Defragmented etcd", "from", datadir.Size(before.size), "to", datadir.Size(u.usage().size), "took", took.Round(time.Millisecond))
	return nil
}

// clearAlarm ends a NOSPACE alarm once the file is clear of etcd's limit.
func (u *maintenance) clearAlarm(ctx context.Context) error {
	if u.usage().size > u.space.ceiling-4<<20 {
		return nil
	}
	for _, alarm := range spaceAlarms(u.etcd.Server) {
		request := &pb.AlarmRequest{Action: pb.AlarmRequest_DEACTIVATE, MemberID: alarm.MemberID, Alarm: alarm.Alarm}
		if _, err := u.etcd.Server.Alarm(ctx, request); err != nil {
			return err
		}
	}
	return nil
}

func (u *maintenance) logShortage(now usage) {
	level, cause := now.shortage()
	record(now, level)
	switch level {
	case u.told:
	case none:
		klog.InfoS("There is room again, and every write is accepted")
	case low:
		klog.ErrorS(errors.New(cause), "Refusing new objects")
	default:
		klog.ErrorS(errors.New(cause), "Refusing all writes but deletions")
	}
	u.told = level
}

var (
	sizeBytes     = gauge("size_bytes", "Size of the embedded etcd's database file.")
	inUseBytes    = gauge("in_use_bytes", "The part of the embedded etcd's database that holds objects and their history.")
	quotaBytes    = gauge("quota_bytes", "The size in use at which the embedded etcd refuses new objects.")
	diskFreeBytes = gauge("disk_free_bytes", "Room on the embedded etcd's disk, its reserve included.")
	shortageLevel = gauge("space_shortage", "0 if the embedded etcd takes every write, 1 if it refuses new objects, 2 if all but deletions.")

	rejectedWrites = metrics.NewCounter(&metrics.CounterOpts{
		Name: "flotilla_etcd_refused_writes_total",
		Help: "Writes that the embedded etcd refused for want of room.",
	})
	defragmentations = metrics.NewHistogram(&metrics.HistogramOpts{
		Name:    "flotilla_etcd_defragmentation_duration_seconds",
		Help:    "Time for which a defragmentation of the embedded etcd held up requests.",
		Buckets: metrics.ExponentialBuckets(0.05, 4, 6),
	})
)

func gauge(name, help string) *metrics.Gauge {
	return metrics.NewGauge(&metrics.GaugeOpts{Name: "flotilla_etcd_" + name, Help: help})
}

// registerMetrics is left out by a server on an external etcd, whose zeros would look like a full disk.
var registerMetrics = sync.OnceFunc(func() {
	legacyregistry.MustRegister(sizeBytes, inUseBytes, quotaBytes, diskFreeBytes, shortageLevel, rejectedWrites, defragmentations)
})

func record(u usage, level shortage) {
	sizeBytes.Set(float64(u.size))
	inUseBytes.Set(float64(u.inUse))
	quotaBytes.Set(float64(u.quota))
	diskFreeBytes.Set(float64(u.freeSpace))
	shortageLevel.Set(float64(level))
}
