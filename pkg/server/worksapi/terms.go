package worksapi

import (
	"context"
	"errors"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apiserver/pkg/endpoints/request"
	"k8s.io/utils/ptr"

	"github.com/flotilla-federation/flotilla/pkg/members/bootstrap"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/deletion"
)

// Get keeps an agent of the first release, which ignores a withdrawal's terms, from deleting what they might retain.
// Every agent reads the Work again before it deletes, and later ones read works/status.
func (r *reader) Get(ctx context.Context, name string, _ *metav1.GetOptions) (runtime.Object, error) {
	key, work, err := r.find(ctx, name)
	if err != nil {
		return nil, err
	}
	terms := work.Spec.Withdrawal
	mayRetain := terms != nil && !ptr.Deref(work.Spec.PreserveResourcesOnDeletion, false) &&
		(!deletion.MayLoseData(*terms) || terms.OrphanPods || deletion.StageOf(key.GroupKind()) == deletion.Containers)
	if user, known := request.UserFrom(ctx); mayRetain && known && slices.Contains(user.GetGroups(), bootstrap.AgentGroup) {
		return nil, apierrors.NewForbidden(resource, name, errors.New("this agent would delete a copy that holds data; upgrade it"))
	}
	return sendable(work), nil
}
