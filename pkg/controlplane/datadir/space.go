package datadir

import (
	"fmt"
	"math"
	"syscall"
)

// Free returns how many more bytes an unprivileged process can write to the file system of path.
func Free(path string) int64 {
	var disk syscall.Statfs_t
	if syscall.Statfs(path, &disk) != nil || disk.Blocks == 0 {
		// Some network file systems do not tell. A write that fails there reports its own error.
		return math.MaxInt64 / 2
	}
	return int64(disk.Bavail * uint64(disk.Bsize))
}

// Size returns a number of bytes for a person to read.
func Size(bytes int64) string {
	switch {
	case bytes >= 1<<30:
		return fmt.Sprintf("%.1f GiB", float64(bytes)/(1<<30))
	case bytes >= 1<<20:
		return fmt.Sprintf("%.1f MiB", float64(bytes)/(1<<20))
	}
	return fmt.Sprintf("%d KiB", bytes>>10)
}
