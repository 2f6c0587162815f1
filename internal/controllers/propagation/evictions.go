package propagation

import (
	"github.com/flotilla-federation/flotilla/internal/binding"
	"github.com/flotilla-federation/flotilla/internal/placement"
)

// evictions moves workloads off failing clusters.
type evictions struct{ c *Controller }

func newEvictions(c *Controller) *evictions { return &evictions{c: c} }

func (*evictions) hooks() hooks { return hooks{} }

// start adds an eviction task for each cluster that the binding must leave now. The scheduler then drops the cluster.
func (*evictions) start(*pass, *binding.Binding) {}

// finish removes the tasks that are over. decision is nil if the binding was not scheduled.
func (*evictions) finish(*pass, *binding.Binding, *placement.Decision) {}
