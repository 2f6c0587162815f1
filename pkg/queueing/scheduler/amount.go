package scheduler

import (
	"cmp"
	"math/big"
	"math/bits"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

// amount counts thousandths of a resource in 128 bits. Inputs are clamped to maxAmount, which takes 80 of them, so sums
// are exact and can be undone.
type amount struct {
	hi int64
	lo uint64
}

var (
	maxQuantity = resource.MustParse("1e21")
	maxAmount   = amount{lo: 1e18}.times(1e6)
	unlimited   = amount{hi: 1 << 60}
	onePod      = amount{lo: 1000}
)

// clamp returns a copy of q between zero and maxQuantity. Adding to a Quantity such as 1e999999999 would take hours.
func clamp(q resource.Quantity) resource.Quantity {
	switch {
	case q.Sign() <= 0:
		return resource.Quantity{}
	case q.AsApproximateFloat64() >= 1e21:
		return maxQuantity.DeepCopy()
	}
	return q.DeepCopy()
}

// amountOf rounds up.
func amountOf(q resource.Quantity) amount {
	if q = clamp(q); q.AsApproximateFloat64() < 1e15 {
		return amount{lo: uint64(q.MilliValue())}
	}
	q.RoundUp(resource.Milli)
	decimal := q.AsDec()
	n := new(big.Int).Exp(big.NewInt(10), big.NewInt(3-int64(decimal.Scale())), nil)
	n.Mul(n, decimal.UnscaledBig())
	hi, lo := n.QuoRem(n, new(big.Int).Lsh(big.NewInt(1), 64), new(big.Int))
	return amount{hi.Int64(), lo.Uint64()}
}

// quantity writes a, which is not negative, as users write the resource.
func (a amount) quantity(name corev1.ResourceName) resource.Quantity {
	if a.hi != 0 || a.lo >= 1<<63 {
		n := new(big.Int).Lsh(big.NewInt(a.hi), 64)
		// The suffixes end at 1e18, and exponents do not.
		return resource.MustParse(n.Add(n, new(big.Int).SetUint64(a.lo)).String() + "e-3")
	}
	bytes := name == corev1.ResourceMemory || name == corev1.ResourceEphemeralStorage || strings.HasPrefix(string(name), corev1.ResourceHugePagesPrefix)
	if bytes && (a.lo%(1000<<20) == 0 || a.lo%(1000<<10) == 0 && a.lo%1e9 != 0) {
		return *resource.NewQuantity(int64(a.lo/1000), resource.BinarySI)
	}
	return *resource.NewMilliQuantity(int64(a.lo), resource.DecimalSI)
}

func (a amount) text(name corev1.ResourceName) string {
	q := a.quantity(name)
	return q.String()
}

func (a amount) plus(b amount) amount {
	lo, carry := bits.Add64(a.lo, b.lo, 0)
	return amount{a.hi + b.hi + int64(carry), lo}
}

func (a amount) minus(b amount) amount {
	lo, borrow := bits.Sub64(a.lo, b.lo, 0)
	return amount{a.hi - b.hi - int64(borrow), lo}
}

// times takes a count that is not negative.
func (a amount) times(count int32) amount {
	carry, lo := bits.Mul64(a.lo, uint64(count))
	return amount{a.hi*int64(count) + int64(carry), lo}
}

// over divides by a positive count, and rounds up.
func (a amount) over(count int32) amount {
	a = a.plus(amount{lo: uint64(count - 1)})
	lo, _ := bits.Div64(uint64(a.hi%int64(count)), a.lo, uint64(count))
	return amount{a.hi / int64(count), lo}
}

func (a amount) exceeds(b amount) bool {
	return cmp.Or(cmp.Compare(a.hi, b.hi), cmp.Compare(a.lo, b.lo)) > 0
}

// above returns by how much a exceeds b, or zero.
func (a amount) above(b amount) amount {
	if d := a.minus(b); d.hi >= 0 {
		return d
	}
	return amount{}
}

func (a amount) atMost(b amount) amount { return a.minus(a.above(b)) }

func (a amount) isZero() bool { return a == amount{} }
