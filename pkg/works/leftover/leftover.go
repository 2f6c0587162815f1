// Package leftover decides what becomes of a copy that has this hub's stamp and no Work.
//
// That the hub does not want a copy is no reason to remove it: a hub that was restored from a backup has forgotten
// what it placed since. It removes only a copy that it remembers letting go of: by a withdrawal that the member
// confirmed, or by unjoining the member.
package leftover

import (
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/flotilla-federation/flotilla/pkg/apis/object"
)

// Copy is such a copy, as its agent tells the hub of it.
type Copy struct {
	APIVersion  string    `json:"apiVersion"`
	Kind        string    `json:"kind"`
	Namespace   string    `json:"namespace,omitempty"`
	Name        string    `json:"name"`
	TemplateUID types.UID `json:"templateUID"`
	// WorkUID is that of the Work which last wrote the copy. It differs from one joining of the cluster to the next.
	WorkUID types.UID `json:"workUID"`
	// Released is set if the copy has lost its stamp to a release.
	Released bool `json:"released,omitempty"`
}

// Key returns the copy's key.
func (c Copy) Key() object.Key {
	return object.Key{Group: schema.FromAPIVersionAndKind(c.APIVersion, c.Kind).Group, Kind: c.Kind, Namespace: c.Namespace, Name: c.Name}
}

// Outcome is what the hub meant to become of a copy when it let go of it. The values are stored.
type Outcome byte

const (
	// Removed is the fate of a copy that was to be deleted, if it holds no data.
	Removed Outcome = 'd'
	// Preserved is that of one that was to be released, for good.
	Preserved Outcome = 'p'
	// LeftRunning is that of one that an unjoin was asked to preserve.
	LeftRunning Outcome = 'u'
)

// Placement is what the hub now has to do with the copy's object.
type Placement struct {
	// Named is set if a Work or a Withdrawal has come to name the copy.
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
func Decide(c Copy, fate Outcome, now Placement) Step {
	returns := fate == LeftRunning && now.Bound && !now.Preserves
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
	case fate == Removed:
		return Withdraw
	}
	return Release
}
