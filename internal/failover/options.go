// Package failover decides when a workload leaves a cluster, and when its old copy goes.
package failover

import "github.com/spf13/pflag"

// Options are the flags of failover.
type Options struct{}

// AddFlags sets the defaults and binds the flags.
func (o *Options) AddFlags(*pflag.FlagSet) {}

// Validate lets a program refuse bad flags before it starts anything.
func (o Options) Validate() error { return nil }
