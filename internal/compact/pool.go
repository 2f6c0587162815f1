package compact

import (
	"hash/maphash"
	"reflect"
	"sync"
)

const (
	// poolBytes is about how much a Pool keeps alive of objects that are gone. When it is full it starts afresh.
	poolBytes = 8 << 20
	// entryBytes is about what a field or an item takes, besides its text.
	entryBytes = 64
)

// Pool lets decoded JSON values use one map or list wherever they have equal ones. The zero value is empty.
type Pool struct {
	mu    sync.Mutex
	known map[uint64]any
	size  int
}

var seed = maphash.MakeSeed()

// Share returns a value equal to fresh, which it takes over. Nothing in the result may be changed.
func (p *Pool) Share(fresh any) any {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.known == nil || p.size > poolBytes {
		p.known, p.size = map[uint64]any{}, 0
	}
	value, _, _ := p.share(fresh)
	return value
}

// share also returns the value's hash, and the bytes that it adds to its parent.
func (p *Pool) share(fresh any) (value any, hash uint64, size int) {
	switch fresh := fresh.(type) {
	case map[string]any:
		for key, field := range fresh {
			value, part, text := p.share(field)
			fresh[key] = value
			// A sum does not depend on the order.
			hash += maphash.Comparable(seed, [2]uint64{maphash.String(seed, key), part})
			size += entryBytes + len(key) + text
		}
	case []any:
		hash++
		for i, item := range fresh {
			value, part, text := p.share(item)
			fresh[i], hash = value, maphash.Comparable(seed, [2]uint64{hash, part})
			size += entryBytes + text
		}
	}
	switch text := fresh.(type) {
	case map[string]any, []any:
	case string:
		return fresh, maphash.String(seed, text), len(text)
	default:
		return fresh, maphash.Comparable(seed, fresh), 0
	}
	// What the two hold is shared by now, so the comparison does not descend.
	if known, found := p.known[hash]; found && reflect.DeepEqual(known, fresh) {
		return known, hash, 0
	}
	p.known[hash] = fresh
	p.size += entryBytes + size
	return fresh, hash, 0
}
