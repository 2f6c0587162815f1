package worksapi

import (
	"context"
	"errors"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apiserver/pkg/registry/generic/registry"
	"k8s.io/apiserver/pkg/registry/rest"
	"k8s.io/apiserver/pkg/util/dryrun"

	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/works/workstore"
)

// statusWriter serves works/status.
type statusWriter struct {
	getter
}

var _ rest.Patcher = &statusWriter{}

// Update takes the status from a request and ignores the rest. A patch is applied again if the Work changes meanwhile.
func (w *statusWriter) Update(ctx context.Context, name string, update rest.UpdatedObjectInfo, _ rest.ValidateObjectFunc,
	admit rest.ValidateObjectUpdateFunc, _ bool, options *metav1.UpdateOptions) (runtime.Object, bool, error) {
	for ctx.Err() == nil {
		key, stored, err := w.find(ctx, name)
		if err != nil {
			return nil, false, err
		}
		updated, err := propose(ctx, key, stored, update, admit)
		if err != nil {
			return nil, false, err
		}
		if dryrun.IsDryRun(options.DryRun) {
			return sendable(updated), false, nil
		}
		if updated, err = w.store.UpdateStatus(key, stored, updated.Status, workstore.Anyone); !errors.Is(err, workstore.ErrChanged) {
			return sendable(updated), false, nil
		}
	}
	return nil, false, ctx.Err()
}

// propose returns the stored Work with the request's status, once that is admitted.
func propose(ctx context.Context, key object.Key, stored *workv1alpha1.Work, update rest.UpdatedObjectInfo, admit rest.ValidateObjectUpdateFunc) (*workv1alpha1.Work, error) {
	old := stored.DeepCopy()
	obj, err := update.UpdatedObject(ctx, old)
	if err != nil {
		return nil, err
	}
	sent := obj.(*workv1alpha1.Work)
	if sent.UID != "" && sent.UID != stored.UID || sent.ResourceVersion != "" && sent.ResourceVersion != stored.ResourceVersion {
		return nil, apierrors.NewConflict(resource, stored.Name, errors.New(registry.OptimisticLockErrorMsg))
	}
	if problems := workstore.ValidateStatus(key.GroupKind(), sent.Status); len(problems) > 0 {
		return nil, apierrors.NewInvalid(kind.GroupKind(), stored.Name, problems)
	}
	updated := *old
	updated.Status = sent.Status
	return &updated, admit(ctx, &updated, old)
}
