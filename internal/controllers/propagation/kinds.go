package propagation

import (
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/flotilla-federation/flotilla/internal/interpreter"
)

// kinds knows how each kind is read.
type kinds struct{ c *Controller }

func newKinds(c *Controller) *kinds { return &kinds{c: c} }

func (*kinds) hooks() hooks { return hooks{} }

// rules returns the rules of a kind.
func (*kinds) rules(schema.GroupVersionKind) interpreter.Rules { return interpreter.BuiltIn }
