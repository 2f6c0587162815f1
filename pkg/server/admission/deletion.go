package admission

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/apiserver/pkg/warning"
	"sigs.k8s.io/controller-runtime/pkg/client"

	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	policyv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/policy/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/apis/restore"
)

// protect rejects to delete an object, of any kind, that is labelled as protected.
func protect(a admission.Attributes) error {
	obj, err := meta.Accessor(a.GetOldObject())
	if err == nil && obj.GetLabels()[policyv1alpha1.DeletionProtectedLabel] == policyv1alpha1.ProtectedAlways {
		//nolint:staticcheck // Clients match Karmada's sentence.
		return admission.NewForbidden(a, fmt.Errorf("This resource is protected; to delete it, first remove its label %s", policyv1alpha1.DeletionProtectedLabel))
	}
	return nil
}

// warnOfRestore tells whoever deletes something on a restored hub that its copies stay. They may not be the one who
// restored it.
func (p *plugin) warnOfRestore(ctx context.Context, a admission.Attributes) {
	kind, by := a.GetKind().GroupKind(), a.GetUserInfo()
	hasCopies := kind.Group == clusterv1alpha1.GroupVersion.Group || !object.ReservedKind(kind) && !object.HubNamespace(a.GetNamespace())
	if !hasCopies || by == nil || by.GetName() == user.APIServerUser {
		return
	}
	cached := &client.GetOptions{Raw: &metav1.GetOptions{ResourceVersion: "0"}}
	if p.hub.Client.Get(ctx, client.ObjectKey{Namespace: object.SystemNamespace, Name: restore.MarkName}, &corev1.ConfigMap{}, cached) == nil {
		warning.AddWarning(ctx, "", "the hub was restored from a backup, and removes no copy from a member until an administrator runs: "+restore.ReleaseCommand)
	}
}
