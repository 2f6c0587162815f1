package monitor

import (
	"errors"
	"time"

	"github.com/spf13/pflag"
)

// Options sets how often a member is probed, and how long a change of its health must last to count.
type Options struct {
	// StatusPeriod is the time between two probes of a member.
	StatusPeriod time.Duration
	// FailureThreshold is how long a Ready member must fail before it turns unready.
	FailureThreshold time.Duration
	// SuccessThreshold is how long an unready member must be healthy before it turns Ready again.
	SuccessThreshold time.Duration
}

// AddFlags sets the defaults and binds the flags.
func (o *Options) AddFlags(flags *pflag.FlagSet) {
	flags.DurationVar(&o.StatusPeriod, "cluster-status-update-frequency", 10*time.Second, "How often each member is probed and its status refreshed.")
	flags.DurationVar(&o.FailureThreshold, "cluster-failure-threshold", 30*time.Second, "How long a Ready member must fail its probes before it turns unready.")
	flags.DurationVar(&o.SuccessThreshold, "cluster-success-threshold", 30*time.Second, "How long an unready member must pass its probes before it turns Ready again.")
}

// Validate lets a program reject bad flags before it starts anything.
func (o Options) Validate() error {
	if o.StatusPeriod <= 0 {
		return errors.New("--cluster-status-update-frequency must be positive")
	}
	if o.FailureThreshold < 0 || o.SuccessThreshold < 0 {
		return errors.New("--cluster-failure-threshold and --cluster-success-threshold must not be negative")
	}
	return nil
}

// requestTimeout is long enough that a slow member is not taken for a dead one, and short enough that one that
// hangs has failed for FailureThreshold after one or two probes.
func (o Options) requestTimeout() time.Duration {
	return max(o.FailureThreshold/2, min(o.FailureThreshold, 5*time.Second), time.Second)
}
