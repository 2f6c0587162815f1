package intern

import (
	"hash/maphash"
	"slices"
	"sync"
)

// Lists is a Pool for typed slices. The zero value is empty.
type Lists[T comparable] struct {
	mu    sync.Mutex
	known map[uint64][]T
	size  int
}

// Share returns a slice equal to fresh, and takes ownership of fresh. The result must not be modified.
func (l *Lists[T]) Share(fresh []T) []T {
	if len(fresh) == 0 {
		return fresh
	}
	var hash maphash.Hash
	hash.SetSeed(seed)
	for _, item := range fresh {
		maphash.WriteComparable(&hash, item)
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if known := l.known[hash.Sum64()]; slices.Equal(known, fresh) {
		return known
	}
	// This is an estimate: each item holds a few short strings.
	if l.size += 4 * entryBytes * len(fresh); l.known == nil || l.size > poolBytes {
		l.known, l.size = map[uint64][]T{}, 0
	}
	// Clipping keeps an append from writing into the shared array.
	l.known[hash.Sum64()] = slices.Clip(fresh)
	return slices.Clip(fresh)
}
