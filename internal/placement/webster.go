package placement

import (
	"cmp"
	"math"
	"math/bits"
)

// Webster's method hands out replicas one at a time, each to the largest weight / (2 × replicas so far + 1).
// That puts every cluster's first, second, third... replica in one fixed order, so a division can be continued
// or undone from any point.

// precedes reports whether the replica that a gets when it has i comes before the one that b gets when it has j.
func precedes(a *candidate, i int64, b *candidate, j int64) bool {
	aHigh, aLow := bits.Mul64(a.weight, uint64(2*j+1))
	bHigh, bLow := bits.Mul64(b.weight, uint64(2*i+1))
	if order := cmp.Or(cmp.Compare(bHigh, aHigh), cmp.Compare(bLow, aLow), cmp.Compare(i, j), cmp.Compare(a.lot, b.lot)); order != 0 {
		return order < 0
	}
	return a.Name < b.Name
}

// limit is the most, or the fewest, replicas that a cluster may have.
type limit func(*candidate) int64

func unlimited(*candidate) int64 { return math.MaxInt32 }
func one(*candidate) int64       { return 1 }
func none(*candidate) int64      { return 0 }

// give hands out the next n replicas, and returns how many found no room under the ceiling.
func give(candidates []*candidate, n int64, ceiling limit) int64 {
	var room int64
	for _, c := range candidates {
		room += max(ceiling(c)-c.replicas, 0)
	}
	for left := min(n, room); left > 0; {
		// Of m clusters, the one whose next left/m replicas end earliest is sure to get them all. So the number
		// of rounds grows with the logarithm of n.
		step := max(left/int64(len(candidates)), 1)
		var best *candidate
		for _, c := range candidates {
			if c.replicas+step <= ceiling(c) && (best == nil || precedes(c, c.replicas+step-1, best, best.replicas+step-1)) {
				best = c
			}
		}
		best.replicas += step
		left -= step
	}
	return max(n-room, 0)
}

// take is the reverse of give. It returns how many could not be taken without going below the floor.
func take(candidates []*candidate, n int64, floor limit) int64 {
	var spare int64
	for _, c := range candidates {
		spare += max(c.replicas-floor(c), 0)
	}
	for left := min(n, spare); left > 0; {
		step := max(left/int64(len(candidates)), 1)
		var worst *candidate
		for _, c := range candidates {
			if c.replicas-step >= floor(c) && (worst == nil || precedes(worst, worst.replicas-step, c, c.replicas-step)) {
				worst = c
			}
		}
		worst.replicas -= step
		left -= step
	}
	return max(n-spare, 0)
}

func total(candidates []*candidate) int64 {
	var sum int64
	for _, c := range candidates {
		sum += c.replicas
	}
	return sum
}
