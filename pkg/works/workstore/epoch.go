package workstore

import (
	"strconv"
	"time"
)

// A resource version is an epoch followed by a counter of this many bits. A counter that overflows runs into the epochs
// that follow, which the clock has long since passed.
const counterBits = 32

// EpochAfter returns an epoch later than any before it. The stored epoch covers a clock that was set back, and the
// clock covers a hub that was restored from a backup.
func EpochAfter(stored string, now time.Time) (uint64, error) {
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
