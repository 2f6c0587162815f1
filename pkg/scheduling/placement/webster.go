package placement

import (
	"cmp"
	"math"
	"math/bits"
	"slices"
)

// Webster's method hands out replicas one at a time, each to the largest weight / (2 × replicas so far + 1).
// That puts every cluster's first, second, third... replica in one fixed order, so a division can be continued
// or undone from any point.

// order is negative if the replica that a gets when it has i comes before the one that b gets when it has j.
func order(a *candidate, i int64, b *candidate, j int64) int {
	aHigh, aLow := bits.Mul64(a.weight, uint64(2*j+1))
	bHigh, bLow := bits.Mul64(b.weight, uint64(2*i+1))
	if first := cmp.Or(cmp.Compare(bHigh, aHigh), cmp.Compare(bLow, aLow), cmp.Compare(i, j), cmp.Compare(a.tieBreak, b.tieBreak)); first != 0 {
		return first
	}
	return cmp.Compare(a.Name, b.Name)
}

// limit is the most, or the fewest, replicas that a cluster may have.
type limit func(*candidate) int64

func unlimited(*candidate) int64 { return math.MaxInt32 }
func one(*candidate) int64       { return 1 }
func none(*candidate) int64      { return 0 }

// give hands out the next n replicas, and returns how many did not fit under the ceiling.
func give(candidates []*candidate, n int64, ceiling limit) int64 {
	return shift(candidates, n, 1, func(c *candidate) int64 { return ceiling(c) - c.replicas },
		func(a, b *candidate, step int64) int { return order(a, a.replicas+step-1, b, b.replicas+step-1) })
}

// take is the reverse of give. It returns how many could not be taken without going below the floor.
func take(candidates []*candidate, n int64, floor limit) int64 {
	return shift(candidates, n, -1, func(c *candidate) int64 { return c.replicas - floor(c) },
		func(a, b *candidate, step int64) int { return order(b, b.replicas-step, a, a.replicas-step) })
}

// shift moves n replicas in one direction, as far as each cluster has leeway, and returns how many it could not.
// turn orders clusters by where their next step of replicas ends.
func shift(candidates []*candidate, n, direction int64, leeway limit, turn func(a, b *candidate, step int64) int) int64 {
	all := sum(candidates, func(c *candidate) int64 { return max(leeway(c), 0) })
	for left, m := min(n, all), int64(len(candidates)); left > 0; {
		// While a step is left for each of m clusters, the one whose step ends first is sure to get it whole. So each
		// round halves what is left.
		step := max(left/(2*m), 1)
		compare := func(a, b *candidate) int { return turn(a, b, step) }
		line := slices.DeleteFunc(slices.Clone(candidates), func(c *candidate) bool { return leeway(c) < step })
		for slices.SortFunc(line, compare); left >= step*m || step == 1 && left > 0; left -= step {
			first, rest := line[0], line[1:]
			if first.replicas += direction * step; leeway(first) < step {
				line = rest
				continue
			}
			at, _ := slices.BinarySearchFunc(rest, first, compare)
			line[copy(line, rest[:at])] = first
		}
	}
	return max(n-all, 0)
}

func sum(candidates []*candidate, amount func(*candidate) int64) (n int64) {
	for _, c := range candidates {
		n += amount(c)
	}
	return n
}

func total(candidates []*candidate) int64 {
	return sum(candidates, func(c *candidate) int64 { return c.replicas })
}
