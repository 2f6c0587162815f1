package conversion

import (
	"github.com/flotilla-federation/flotilla/pkg/apis/external/kueue/v1beta1"
	kueue "github.com/flotilla-federation/flotilla/pkg/apis/external/kueue/v1beta2"
)

// synonym is an older name of MayStopSearch in one field of a ClusterQueue's flavorFungibility. Whoever wrote it must
// read it back, or their manifest would differ for ever. An annotation, which only v1beta2 shows, remembers that.
type synonym struct{ field, name, annotation string }

var (
	borrow  = synonym{"whenCanBorrow", v1beta1.Borrow, "flotilla.dev/v1beta1-borrow"}
	preempt = synonym{"whenCanPreempt", v1beta1.Preempt, "flotilla.dev/v1beta1-preempt"}
)

func (s synonym) up(queue fields) error {
	replaced, err := s.replace(queue, s.name, string(kueue.MayStopSearch))
	if err != nil || !replaced {
		return err
	}
	return remember(queue, s.annotation)
}

func (s synonym) down(queue fields) error {
	remembered, err := recall(queue, s.annotation)
	if err == nil && remembered {
		_, err = s.replace(queue, string(kueue.MayStopSearch), s.name)
	}
	return err
}

func (s synonym) replace(queue fields, from, to string) (replaced bool, err error) {
	err = in("spec", in("flavorFungibility", func(rules fields) error {
		var value string
		if err := rules.get(s.field, &value); err != nil || value != from {
			return err
		}
		replaced = true
		return rules.set(s.field, to)
	}))(queue)
	return replaced, err
}
