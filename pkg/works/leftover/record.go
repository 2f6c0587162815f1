package leftover

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/types"
)

// Digest identifies one template's copy during one membership of a cluster, from a join to the next unjoin.
type Digest [12]byte

// Digest is the same for a copy as for the Work that created it.
func (c Copy) Digest() Digest {
	key := c.Key()
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %q %q %q %q %q", key.Group, key.Kind, key.Namespace, key.Name, c.TemplateUID, c.WorkUID))
	return Digest(sum[:len(Digest{})])
}

// Record holds the copies that the hub has stopped managing.
type Record map[Digest]Outcome

const (
	itemSize = len(Digest{}) + 1
	// MaxStored is as many copies as fit in a ConfigMap.
	MaxStored = 80_000
	// generation is how many withdrawals Recent holds at least.
	generation = 100_000
)

// Encode returns up to MaxStored of the copies. Equal records give equal bytes.
func (r Record) Encode() []byte {
	digests := slices.SortedFunc(maps.Keys(r), func(a, b Digest) int { return bytes.Compare(a[:], b[:]) })
	var encoded []byte
	for _, digest := range digests[:min(len(digests), MaxStored)] {
		encoded = append(append(encoded, digest[:]...), byte(r[digest]))
	}
	return encoded
}

// Decode reverses Encode. It ignores a truncated item.
func Decode(encoded []byte) Record {
	record := Record{}
	for item := range slices.Chunk(encoded, itemSize) {
		if len(item) == itemSize {
			record[Digest(item)] = Outcome(item[itemSize-1])
		}
	}
	return record
}

// Memberships holds the encoded Record of each time that one member was joined, by the Cluster's UID.
type Memberships map[string][]byte

// With returns m with this record for one membership, and as many of the others as still fit.
func (m Memberships) With(cluster types.UID, record Record) Memberships {
	next, remaining := Memberships{}, MaxStored*itemSize
	add := func(uid string, encoded []byte) {
		if len(encoded) > 0 && len(encoded) <= remaining {
			next[uid], remaining = encoded, remaining-len(encoded)-len(uid)
		}
	}
	add(string(cluster), record.Encode())
	for _, uid := range slices.Sorted(maps.Keys(m)) {
		if uid != string(cluster) {
			add(uid, m[uid])
		}
	}
	return next
}

// All returns the copies of every membership.
func (m Memberships) All() Record {
	all := Record{}
	for _, encoded := range m {
		maps.Copy(all, Decode(encoded))
	}
	return all
}

// Recent is a Record of the latest withdrawals, in bounded memory. The zero value is empty.
type Recent struct {
	mu           sync.Mutex
	newer, older Record
}

// Add remembers a copy.
func (r *Recent) Add(digest Digest, outcome Outcome) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.newer == nil || len(r.newer) >= generation {
		r.newer, r.older = Record{}, r.newer
	}
	r.newer[digest] = outcome
}

// Remove forgets a copy.
func (r *Recent) Remove(digest Digest) {
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.newer, digest)
	delete(r.older, digest)
}

// Get returns a copy's outcome, if it is remembered.
func (r *Recent) Get(digest Digest) (outcome Outcome, known bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if outcome, known = r.newer[digest]; !known {
		outcome, known = r.older[digest]
	}
	return outcome, known
}
