package hub

import (
	"cmp"

	"github.com/spf13/pflag"

	"github.com/flotilla-federation/flotilla/pkg/controlplane"
	"github.com/flotilla-federation/flotilla/pkg/kube/leader"
	"github.com/flotilla-federation/flotilla/pkg/members/monitor"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/failover"
)

// Options configure a hub.
type Options struct {
	ControlPlane controlplane.Options
	Election     leader.Options
	Federation   FederationOptions
}

// AddFlags registers the options and sets their defaults.
func (o *Options) AddFlags(flags *pflag.FlagSet) {
	o.ControlPlane.AddFlags(flags)
	o.Election.AddFlags(flags)
	o.Federation.AddFlags(flags)
}

func (o *Options) validate() error {
	return cmp.Or(o.Election.Validate(), o.Federation.cluster.Validate(), o.Federation.failover.Validate())
}

// FederationOptions are the flags that the sandbox also takes, and passes on to its hub.
type FederationOptions struct {
	verboseEvents bool
	disable       features
	cluster       monitor.Options
	failover      failover.Options
}

// AddFlags registers the flags and sets their defaults.
func (o *FederationOptions) AddFlags(flags *pflag.FlagSet) {
	flags.BoolVar(&o.verboseEvents, "verbose-events", false, "Record all of Karmada's success Events, not only warnings and changes of placement.")
	flags.Var(&o.disable, "disable", "Parts to leave out, separated by commas: queueing, training, or queue-scheduler if another program reserves quota.")
	o.cluster.AddFlags(flags)
	o.failover.AddFlags(flags)
}
