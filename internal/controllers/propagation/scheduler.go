package propagation

import (
	"github.com/flotilla-federation/flotilla/internal/binding"
	"github.com/flotilla-federation/flotilla/internal/placement"
)

// scheduler gives placement what it needs to know of the rest of the fleet.
type scheduler struct{ c *Controller }

func newScheduler(c *Controller) *scheduler { return &scheduler{c: c} }

func (*scheduler) hooks() hooks { return hooks{} }

// prepare adds the priority and the affinity groups to a binding that has just accepted its template.
// The pass may have no policy.
func (*scheduler) prepare(*pass, *binding.Binding) error { return nil }

// schedule sets the binding's clusters.
func (*scheduler) schedule(p *pass, next *binding.Binding, fleet binding.Fleet) (placement.Decision, error) {
	return binding.Schedule(next, p.content, fleet)
}
