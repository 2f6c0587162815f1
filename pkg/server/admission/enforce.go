package admission

import (
	"context"
	"errors"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/authentication/user"

	workv1alpha2 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha2"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/binding"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/quota"
	"github.com/flotilla-federation/flotilla/pkg/works/aggregate"
)

// enforceQuota rejects a write of a ResourceBinding that would take its namespace past a quota.
func (p *plugin) enforceQuota(_ context.Context, a admission.Attributes) error {
	if a.GetResource().GroupResource() != workv1alpha2.GroupVersion.WithResource("resourcebindings").GroupResource() ||
		a.GetUserInfo().GetName() == user.APIServerUser || // The hub has asked the ledger before it writes.
		p.hub.Quotas.Unlimited(a.GetNamespace()) {
		return nil
	}
	_, obj, old := p.rulesFor(a)
	b, after, err := usageOf(obj)
	if err != nil {
		return apierrors.NewInvalid(a.GetKind().GroupKind(), obj.GetName(), undecodable(err))
	}
	// An old version that cannot be read counts as using nothing.
	_, before, _ := usageOf(old)
	switch err := p.hub.Quotas.Admit(b, before, after, a.IsDryRun()); {
	case err == nil:
		return nil
	case errors.Is(err, quota.ErrNotSynced):
		return apierrors.NewServiceUnavailable(err.Error())
	default:
		refusal := apierrors.NewForbidden(a.GetResource().GroupResource(), obj.GetName(), err)
		refusal.ErrStatus.Reason = metav1.StatusReason(workv1alpha2.ReasonQuotaExceeded)
		return refusal
	}
}

func usageOf(obj *unstructured.Unstructured) (*binding.Binding, corev1.ResourceList, error) {
	if obj == nil {
		return nil, nil, nil
	}
	b := &binding.Binding{}
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(obj.Object, b); err != nil {
		return nil, nil, err
	}
	return b, quota.Usage(b, aggregate.Reports{Binding: b}.Progress()), nil
}
