package propagation

import (
	"github.com/flotilla-federation/flotilla/internal/match"
	"github.com/flotilla-federation/flotilla/internal/object"
	policyv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/policy/v1alpha1"
)

// overrides holds the override policies.
type overrides struct{ c *Controller }

func newOverrides(c *Controller) *overrides { return &overrides{c: c} }

func (*overrides) hooks() hooks { return hooks{} }

// candidates returns the policies, of both kinds, that may select an object.
func (*overrides) candidates(object.Key) []*policyv1alpha1.OverridePolicy { return nil }

// missing returns an error that names the dependentOverrides of a policy that do not exist, if there are any.
func (*overrides) missing(*match.Policy) error { return nil }
