package queuedpod

import (
	"context"
	"errors"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/authentication/user"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	kueue "github.com/flotilla-federation/flotilla/pkg/apis/external/kueue/v1beta2"
	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	"github.com/flotilla-federation/flotilla/pkg/controllers/queueing/queued"
	"github.com/flotilla-federation/flotilla/pkg/queueing"
	"github.com/flotilla-federation/flotilla/pkg/queueing/jobs"
	"github.com/flotilla-federation/flotilla/pkg/queueing/pods"
)

// kueueNamespace is left alone, as Kueue leaves it.
const kueueNamespace = "kueue-system"

// New returns the plugin. It also validates as it mutates, since Kubernetes would answer first, and less clearly.
func New(live client.Reader) admission.Interface {
	return &plugin{Handler: admission.NewHandler(admission.Create, admission.Update), live: live}
}

type plugin struct {
	*admission.Handler
	live client.Reader
}

// Admit implements admission.MutationInterface.
func (p *plugin) Admit(ctx context.Context, a admission.Attributes, o admission.ObjectInterfaces) error {
	obj, ok := a.GetObject().(metav1.Object)
	if !ok || a.GetKind().GroupKind() != pods.Kind {
		return nil
	}
	isQueued, err := p.queues(ctx, a, obj)
	if err != nil {
		return err
	}
	if !isQueued {
		queueing.Mark(obj, false)
		return nil
	}
	pod, err := versioned(o, a.GetObject())
	if err != nil {
		return err
	}
	if a.GetOperation() == admission.Create {
		err = p.create(ctx, a, pod)
	} else {
		err = p.update(ctx, a, o, pod)
	}
	if err != nil {
		return err
	}
	return o.GetObjectConvertor().Convert(pod, a.GetObject(), nil)
}

// queues reports whether a pod is the queue's. That is decided when it is created, since no gate can be added later.
func (p *plugin) queues(ctx context.Context, a admission.Attributes, pod metav1.Object) (bool, error) {
	if a.GetOperation() == admission.Update {
		old, ok := a.GetOldObject().(metav1.Object)
		return ok && queueing.Queued(old), nil
	}
	if a.GetNamespace() == kueueNamespace || object.ReservedNamespace(a.GetNamespace()) {
		return false, nil
	}
	if owner := metav1.GetControllerOf(pod); owner != nil && jobs.Queueable(schema.FromAPIVersionAndKind(owner.APIVersion, owner.Kind).GroupKind()) {
		return false, nil
	}
	err := queued.SetDefaultQueue(ctx, p.live, a.GetNamespace(), pod)
	return pod.GetLabels()[kueue.QueueLabel] != "", err
}

// versioned returns a copy of a pod of Kubernetes' internal type.
func versioned(o admission.ObjectInterfaces, internal runtime.Object) (*corev1.Pod, error) {
	pod := &corev1.Pod{}
	return pod, o.GetObjectConvertor().Convert(internal.DeepCopyObject(), pod, nil)
}

func (p *plugin) create(ctx context.Context, a admission.Attributes, pod *corev1.Pod) error {
	if problems := validateNew(pod); len(problems) > 0 {
		return admission.NewForbidden(a, problems.ToAggregate())
	}
	if err := p.addOverhead(ctx, &pod.Spec); err != nil {
		return err
	}
	if pods.KeyOf(pod).Group && pods.RoleOf(pod) == "" {
		role, err := p.roleHash(ctx, pod.Spec)
		if err != nil {
			return err
		}
		metav1.SetMetaDataAnnotation(&pod.ObjectMeta, kueue.RoleHashAnnotation, role)
	}
	markQueued(pod)
	controllerutil.AddFinalizer(pod, kueue.ManagedFinalizer)
	pods.SetGated(&pod.Spec, true)
	return nil
}

func (p *plugin) update(ctx context.Context, a admission.Attributes, o admission.ObjectInterfaces, pod *corev1.Pod) error {
	old, err := versioned(o, a.GetOldObject())
	if err != nil {
		return err
	}
	if a.GetUserInfo().GetName() == user.APIServerUser {
		if pods.Gated(old) && !pods.Gated(pod) {
			// The selector and the tolerations are atomic. If the hub took them over by adding to them, the next
			// server-side apply of the same manifest would be a conflict.
			pod.ManagedFields = old.ManagedFields
		}
		markQueued(pod)
		return nil
	}
	if a.GetSubresource() == "resize" {
		return admission.NewForbidden(a, errors.New("a queued pod cannot be resized, because its quota is for what it first requested"))
	}
	if err := p.restore(ctx, pod, old); err != nil {
		return err
	}
	if problems := validateUpdate(pod, old); len(problems) > 0 {
		return admission.NewForbidden(a, problems.ToAggregate())
	}
	return nil
}

func markQueued(pod *corev1.Pod) {
	queueing.Mark(pod, true)
	if _, set := pod.Labels[kueue.ManagedLabel]; !set {
		metav1.SetMetaDataLabel(&pod.ObjectMeta, kueue.ManagedLabel, "true")
	}
}
