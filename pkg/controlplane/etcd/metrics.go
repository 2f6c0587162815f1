package etcd

import (
	"sync"

	"k8s.io/component-base/metrics"
	"k8s.io/component-base/metrics/legacyregistry"
)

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
