package agent

import (
	"context"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/flotilla-federation/flotilla/pkg/works/manifest"
)

// createOnly is a resource version that no object has: it is the revision of an empty etcd. The API server ignores
// the version of an apply that creates, and compares it otherwise. So an apply that carries this one creates the
// object or conflicts, atomically, and can never take over what someone else has just made.
const createOnly = "1"

// write makes the copy match desired, on condition that the member still has what was observed.
func (d *delivery) write(ctx context.Context, desired *unstructured.Unstructured) error {
	if err := d.checkPodSecurity(ctx); err != nil {
		return err
	}
	if d.observed == nil {
		return d.send(ctx, desired)
	}
	if _, err := d.takeOver(ctx, desired); err != nil {
		return err
	}
	err := d.send(ctx, desired)
	if manifest.IsRejected(err) {
		err = d.removeClashingFields(ctx, desired, err)
	}
	if err != nil || !manifest.WasUntracked(d.observed) {
		return err
	}
	// The fields of an object that had no managers can be taken over only once an apply has listed them.
	if moved, err := d.takeOver(ctx, desired); !moved {
		return err
	}
	return d.send(ctx, desired)
}

func (d *delivery) send(ctx context.Context, desired *unstructured.Unstructured) error {
	conditional := manifest.WithPreconditions(desired, "", createOnly)
	if d.observed != nil {
		conditional = manifest.WithPreconditions(desired, d.observed.GetUID(), d.observed.GetResourceVersion())
	}

	result, err := d.remote.Apply(ctx, conditional)
	// Unknown fields are settled first: a create or an update would drop them silently.
	if err != nil && manifest.HasDuplicateKeys(err) && len(manifest.UnknownFields(err)) == 0 {
		if d.observed == nil {
			result, err = d.remote.Create(ctx, desired)
		} else {
			result, err = d.remote.Update(ctx, manifest.Replacement(desired, d.observed))
		}
	}
	if err != nil {
		return err
	}
	d.sent(result)
	return nil
}

func (d *delivery) sent(result *unstructured.Unstructured) {
	if d.observed == nil || d.observed.GetResourceVersion() != result.GetResourceVersion() {
		d.countRepair()
	}
	d.observe(result)
}

func (d *delivery) takeOver(ctx context.Context, desired *unstructured.Unstructured) (moved bool, err error) {
	patch, err := manifest.TakeOver(desired, d.observed)
	if err != nil {
		return false, err
	}
	return d.moveFields(ctx, patch)
}

// moveFields sends a patch of the managed fields, unless it is nil.
func (d *delivery) moveFields(ctx context.Context, patch []byte) (moved bool, err error) {
	if patch == nil {
		return false, nil
	}
	result, err := d.remote.Patch(ctx, patch)
	if err != nil {
		return false, err
	}
	d.observe(result)
	return true, nil
}
