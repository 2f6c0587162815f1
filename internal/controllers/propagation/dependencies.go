package propagation

import (
	"github.com/flotilla-federation/flotilla/internal/binding"
)

// dependencies makes objects follow those that need them.
type dependencies struct{ c *Controller }

func newDependencies(c *Controller) *dependencies { return &dependencies{c: c} }

func (*dependencies) hooks() hooks { return hooks{} }

// required reports whether some binding depends on the pass's template, which exists.
func (*dependencies) required(*pass) bool { return false }

// declare lists, on a binding that has just accepted its template, what that template needs.
func (*dependencies) declare(*pass, *binding.Binding) error { return nil }

// require gives a binding its requiredBy, and what it inherits from those bindings. The template may be unknown.
func (*dependencies) require(*pass, *binding.Binding) {}
