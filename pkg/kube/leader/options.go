package leader

import (
	"errors"
	"time"

	"github.com/spf13/pflag"
	"k8s.io/client-go/tools/leaderelection"
)

// Options are the flags of an election, named as kube-controller-manager's.
type Options struct {
	Elect                                     bool
	LeaseDuration, RenewDeadline, RetryPeriod time.Duration
	// Patient makes a leader that cannot renew its lease wait, doing nothing. It goes on if the lease is still its
	// own, since no other can then have led.
	Patient bool
}

// AddFlags registers the flags and sets their defaults.
func (o *Options) AddFlags(flags *pflag.FlagSet) {
	flags.BoolVar(&o.Elect, "leader-elect", true, "Elect a leader among the hubs on --etcd-servers. Turn it off only for a hub that is alone on its etcd.")
	flags.DurationVar(&o.LeaseDuration, "leader-elect-lease-duration", 15*time.Second, "How long the other replicas wait for a silent leader before one takes over. Whole seconds.")
	flags.DurationVar(&o.RenewDeadline, "leader-elect-renew-deadline", 10*time.Second, "How long a leader goes on without renewing its lease before it stops leading.")
	flags.DurationVar(&o.RetryPeriod, "leader-elect-retry-period", 2*time.Second, "Time between attempts to take or renew the lease.")
}

// Validate lets a program reject bad flags before it starts anything.
func (o Options) Validate() error {
	switch {
	case o.RetryPeriod <= 0:
		return errors.New("--leader-elect-retry-period must be positive")
	case float64(o.RenewDeadline) <= leaderelection.JitterFactor*float64(o.RetryPeriod):
		return errors.New("--leader-elect-renew-deadline must be more than 1.2 times --leader-elect-retry-period")
	case o.LeaseDuration <= o.RenewDeadline:
		return errors.New("--leader-elect-lease-duration must be longer than --leader-elect-renew-deadline")
	case o.LeaseDuration%time.Second != 0:
		// A Lease would round it down, perhaps below the deadline.
		return errors.New("--leader-elect-lease-duration must be whole seconds")
	}
	return nil
}
