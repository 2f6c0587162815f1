package onhub

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/validate/content"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/warning"
	"sigs.k8s.io/controller-runtime/pkg/client"

	flotillav1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/flotilla/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/apis/inert"
)

// Marks returns the plugin that records on an object whether it acts on the hub. It must follow the one that claims.
func Marks(live client.Client) admission.Interface {
	return marks{Handler: admission.NewHandler(admission.Create, admission.Update), live: live}
}

type marks struct {
	*admission.Handler
	live client.Client
}

// Admit implements admission.MutationInterface.
func (m marks) Admit(ctx context.Context, a admission.Attributes, o admission.ObjectInterfaces) error {
	kind := a.GetKind().GroupKind()
	obj, ok := a.GetObject().(metav1.Object)
	if !ok || a.GetSubresource() != "" || !inert.AppliesTo(kind, a.GetNamespace()) {
		return nil
	}
	old, _ := a.GetOldObject().(metav1.Object)
	versioned, err := o.GetObjectConvertor().ConvertToVersion(a.GetObject(), schema.GroupVersion{Group: kind.Group, Version: "v1"})
	if err != nil {
		return err
	}
	judged := versioned.(metav1.Object)
	// A request may name the namespace in its path alone.
	judged.SetNamespace(a.GetNamespace())
	var unknown error
	wanted := inert.DesiredMarks(kind, judged, old, func(service types.NamespacedName) bool {
		external, err := m.external(ctx, service)
		if err != nil {
			unknown = apierrors.NewServiceUnavailable(fmt.Sprintf("cannot read the Service %s: %v", service, err))
		}
		return external
	})
	if unknown != nil {
		return unknown
	}
	wanted.SetOn(obj)

	const onHub = flotillav1alpha1.OnHubAnnotation
	value, set := obj.GetAnnotations()[onHub]
	if set && value != "true" && value != "false" {
		warning.AddWarning(ctx, "", fmt.Sprintf(`metadata.annotations[%s]: %.64q is not "true", so it has no effect`, onHub, value))
	}
	if wanted.Reason == flotillav1alpha1.InertUnreachable && (old == nil || inert.MarksOn(old).Reason != wanted.Reason) {
		warning.AddWarning(ctx, "", fmt.Sprintf("%s %s acts only on members: the hub runs no pods, so it calls only a url or an ExternalName Service",
			kind.Kind, obj.GetName()))
	}
	return nil
}

func (m marks) external(ctx context.Context, name types.NamespacedName) (bool, error) {
	if name.Namespace == "" || len(content.IsPathSegmentName(name.Namespace))+len(content.IsPathSegmentName(name.Name)) > 0 {
		return false, nil
	}
	var service corev1.Service
	err := m.live.Get(ctx, name, &service)
	return service.Spec.Type == corev1.ServiceTypeExternalName, client.IgnoreNotFound(err)
}
