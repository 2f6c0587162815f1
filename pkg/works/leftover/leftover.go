package leftover

import (
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/flotilla-federation/flotilla/pkg/apis/object"
)

// Copy is a leftover copy, as its agent reports it to the hub.
type Copy struct {
	APIVersion  string    `json:"apiVersion"`
	Kind        string    `json:"kind"`
	Namespace   string    `json:"namespace,omitempty"`
	Name        string    `json:"name"`
	TemplateUID types.UID `json:"templateUID"`
	// WorkUID is the UID of the Work that last wrote the copy. It changes each time that the cluster joins.
	WorkUID types.UID `json:"workUID"`
	// Released is set if the copy was released, and so no longer has the hub's labels.
	Released bool `json:"released,omitempty"`
}

// Key returns the copy's key.
func (c Copy) Key() object.Key {
	return object.Key{Group: schema.FromAPIVersionAndKind(c.APIVersion, c.Kind).Group, Kind: c.Kind, Namespace: c.Namespace, Name: c.Name}
}

// Outcome is what the hub intended for a copy when it stopped managing it. The values are stored.
type Outcome byte

const (
	// Removed means that the copy was to be deleted, unless it holds data.
	Removed Outcome = 'd'
	// Preserved means that the copy was to be released permanently.
	Preserved Outcome = 'p'
	// LeftRunning means that an unjoin was asked to preserve the copy.
	LeftRunning Outcome = 'u'
)

// Placement is the hub's current state for the copy's object.
type Placement struct {
	// Named is set if a Work or a Withdrawal now refers to the copy.
	Named bool
	// Bound is set if the copy's own template has a binding. Selects is set if the binding's placement may choose the
	// cluster, and Preserves if it releases the copies that it drops.
	Bound, Selects, Preserves bool
}

// Step is what to do about a copy.
type Step string

// The steps. Withdraw and Release each write an entry of a Withdrawal.
const (
	Nothing  Step = "nothing"
	Wait     Step = "wait for the placement to change"
	Withdraw Step = "withdraw it"
	Release  Step = "release it"
)

// Decide returns the step for a copy that the hub remembers.
func Decide(c Copy, outcome Outcome, now Placement) Step {
	returns := outcome == LeftRunning && now.Bound && !now.Preserves
	switch {
	case now.Named:
		return Nothing
	case returns && now.Selects:
		// The scheduler could have chosen this cluster, and has put the copy's share elsewhere.
		return Withdraw
	case returns && c.Released:
		// A Cluster that joins again has no labels yet.
		return Wait
	case c.Released:
		return Nothing
	case outcome == Removed:
		return Withdraw
	}
	return Release
}
