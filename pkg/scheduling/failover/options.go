package failover

import (
	"errors"
	"math"

	"github.com/spf13/pflag"
)

// slowestRate is one eviction in about three hours. Anything slower is a mistake for 0.
const slowestRate = 0.0001

// Options are the flags of failover.
type Options struct {
	// Rate is how many objects may begin an eviction each second, across the fleet. At 0 none does.
	Rate float64
}

// AddFlags sets the defaults and binds the flags.
func (o *Options) AddFlags(flags *pflag.FlagSet) {
	flags.Float64Var(&o.Rate, "resource-eviction-rate", 0.5, "How many objects may begin an eviction each second, across the fleet. 0 stops all evictions.")
}

// Validate lets a program refuse bad flags before it starts anything.
func (o Options) Validate() error {
	if o.Rate == 0 || o.Rate >= slowestRate && !math.IsInf(o.Rate, 1) {
		return nil
	}
	return errors.New("--resource-eviction-rate must be 0, or a number of at least 0.0001")
}
