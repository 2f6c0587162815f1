package intern

import (
	"crypto/sha256"
	"hash/maphash"
	"maps"
	"reflect"
	"slices"
	"sync"

	utiljson "k8s.io/apimachinery/pkg/util/json"
)

const (
	// poolBytes is roughly how much a Pool keeps alive of deleted objects. A Pool that is full is emptied.
	poolBytes = 8 << 20
	// entryBytes is about what a field or an item takes, besides its text.
	entryBytes = 64
)

// Pool makes equal maps and lists in decoded JSON values share their memory. The zero value is ready to use.
type Pool struct {
	mu    sync.Mutex
	known map[uint64]any
	// decoded holds, by the digest of their JSON, the results of Decode.
	decoded map[[sha256.Size]byte]any
	size    int
}

var seed = maphash.MakeSeed()

// Share returns a value equal to fresh, and takes ownership of fresh. Nothing in the result may be modified.
func (p *Pool) Share(fresh any) any {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.known == nil || p.size > poolBytes {
		p.known, p.decoded, p.size = map[uint64]any{}, map[[sha256.Size]byte]any{}, 0
	}
	value, _, _ := p.share(fresh)
	return value
}

// Decode is Share for encoded JSON. It does not parse the same bytes twice.
func (p *Pool) Decode(encoded []byte) (any, error) {
	digest := sha256.Sum256(encoded)
	p.mu.Lock()
	value, known := p.decoded[digest]
	p.mu.Unlock()
	if known {
		return value, nil
	}
	if err := utiljson.Unmarshal(encoded, &value); err != nil {
		return nil, err
	}
	value = p.Share(value)
	p.mu.Lock()
	defer p.mu.Unlock()
	p.decoded[digest] = value
	p.size += entryBytes + len(encoded)
	return value, nil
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
	if known, found := p.known[hash]; found && sameParts(known, fresh) {
		return known, hash, 0
	}
	p.known[hash] = fresh
	p.size += entryBytes + size
	return fresh, hash, 0
}

// sameParts compares two maps or lists shallowly, since their contents are already interned.
func sameParts(a, b any) bool {
	switch a := a.(type) {
	case map[string]any:
		b, ok := b.(map[string]any)
		return ok && (a == nil) == (b == nil) && maps.EqualFunc(a, b, identical)
	case []any:
		b, ok := b.([]any)
		return ok && (a == nil) == (b == nil) && slices.EqualFunc(a, b, identical)
	}
	return false
}

func identical(a, b any) bool {
	switch a.(type) {
	case map[string]any, []any:
		x, y := reflect.ValueOf(a), reflect.ValueOf(b)
		return x.Kind() == y.Kind() && x.UnsafePointer() == y.UnsafePointer() && x.Len() == y.Len()
	}
	return a == b
}
