package admission

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/apiserver/pkg/warning"
	"sigs.k8s.io/controller-runtime/pkg/client"

	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	"github.com/flotilla-federation/flotilla/pkg/apis/restore"
)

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
