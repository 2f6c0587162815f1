package agent

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/flotilla-federation/flotilla/pkg/works/manifest"
)

// removeClashingFields follows an apply whose result the member has rejected. An apply keeps what others have set, and that can
// clash with the manifest: a port whose number was edited is a second port of the same name. If the manifest alone
// would be accepted, it removes as few of their fields as it can. Otherwise it changes nothing.
func (d *delivery) removeClashingFields(ctx context.Context, desired *unstructured.Unstructured, rejection error) error {
	// The watch has no managed fields.
	live, err := d.remote.Get(ctx)
	if err != nil || live == nil || live.GetResourceVersion() != d.observed.GetResourceVersion() {
		return rejection
	}
	if err := d.remote.TryUpdate(ctx, manifest.Replacement(desired, live)); apierrors.IsConflict(err) {
		return err
	} else if err != nil {
		return rejection
	}
	// The rejection may have been temporary.
	if rejection = d.send(ctx, desired); !manifest.IsRejected(rejection) {
		return rejection
	}
	d.observe(live)
	for _, scope := range manifest.RejectedScopes(rejection) {
		patch, err := manifest.TakeOverWithin(desired, d.observed, scope)
		if err != nil {
			return err
		}
		if moved, err := d.moveFields(ctx, patch); err != nil {
			return err
		} else if !moved {
			continue
		}
		if err := d.send(ctx, desired); !manifest.IsRejected(err) {
			return err
		}
	}
	// What the member defaulted after somebody's edit has no manager, so no apply removes it.
	result, err := d.remote.Update(ctx, manifest.Replacement(desired, d.observed))
	if err == nil {
		d.sent(result)
	}
	return err
}
