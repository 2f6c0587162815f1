package provisioning

import (
	"context"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	autoscaling "github.com/flotilla-federation/flotilla/pkg/apis/external/autoscaling/v1beta1"
	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	workv1alpha2 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha2"
	"github.com/flotilla-federation/flotilla/pkg/queueing/provisioning"
)

// userError is an error that is the user's to fix, and so becomes the check's message.
type userError string

func (o userError) Error() string { return string(o) }

// ensureRequest makes a step's request and its templates exist, and says what keeps them from the autoscaler.
func (s *scope) ensureRequest(ctx context.Context, step *provisioning.Step) error {
	request := step.Request
	if request.UID == "" {
		if err := s.createRequest(ctx, request); err != nil {
			return err
		}
	}
	if member := provisioning.MemberOf(s.workload); request.Annotations[provisioning.MemberAnnotation] != member {
		metav1.SetMetaDataAnnotation(&request.ObjectMeta, provisioning.MemberAnnotation, member)
		if err := s.client.Update(ctx, request); err != nil {
			return fmt.Errorf("naming the request's member: %w", err)
		}
	}
	var problems []error
	for _, template := range step.Demand.Templates(request) {
		problems = append(problems, s.ensureTemplate(ctx, request, template), s.memberRejection(ctx, provisioning.TemplateKind, template))
	}
	return errors.Join(append(problems, s.memberRejection(ctx, provisioning.RequestV1beta1, request))...)
}

func (s *scope) createRequest(ctx context.Context, request *autoscaling.ProvisioningRequest) error {
	if err := s.confirm(ctx); err != nil {
		return err
	}
	var holder autoscaling.ProvisioningRequest
	switch err := s.live.Get(ctx, client.ObjectKeyFromObject(request), &holder); {
	case apierrors.IsNotFound(err):
	case err != nil:
		return err
	case holder.DeletionTimestamp != nil:
		return userError(fmt.Sprintf("waiting for the earlier ProvisioningRequest %q to go", request.Name))
	case ownedBy(&holder, s.workload):
		return errStale
	case !leftOver(&holder, provisioning.WorkloadKind, s.workload):
		return taken(provisioning.RequestV1beta1, request)
	default:
		if err := s.deleteRequest(ctx, &holder); err != nil {
			return err
		}
	}
	if err := s.create(ctx, provisioning.RequestV1beta1, request); err != nil {
		return err
	}
	s.recorder.Notable(s.workload, "ProvisioningRequestCreated", fmt.Sprintf("Created ProvisioningRequest: %q", request.Name))
	return nil
}

func (s *scope) ensureTemplate(ctx context.Context, request *autoscaling.ProvisioningRequest, template *corev1.PodTemplate) error {
	key := client.ObjectKeyFromObject(template)
	if cached := (&corev1.PodTemplate{}); s.client.Get(ctx, key, cached) == nil && ownedBy(cached, request) {
		return nil
	}
	var stored autoscaling.ProvisioningRequest
	if err := s.live.Get(ctx, client.ObjectKeyFromObject(request), &stored); err != nil {
		return err
	} else if stored.UID != request.UID {
		return errStale
	}
	var holder corev1.PodTemplate
	switch err := s.live.Get(ctx, key, &holder); {
	case apierrors.IsNotFound(err):
	case err != nil, ownedBy(&holder, request):
		return err
	case holder.DeletionTimestamp != nil:
		return userError(fmt.Sprintf("waiting for the earlier PodTemplate %q to go", template.Name))
	case len(holder.OwnerReferences) == 0 && s.sameOnceStored(ctx, template, &holder):
		holder.OwnerReferences = template.OwnerReferences
		return s.client.Update(ctx, &holder)
	case !leftOver(&holder, provisioning.RequestV1beta1, request):
		return taken(provisioning.TemplateKind, template)
	default:
		if err := s.delete(ctx, &holder); err != nil {
			return err
		}
	}
	return s.create(ctx, provisioning.TemplateKind, template)
}

// sameOnceStored asks the API server whether a wanted template differs from a stored one in more than defaults.
func (s *scope) sameOnceStored(ctx context.Context, wanted, stored *corev1.PodTemplate) bool {
	trial := stored.DeepCopy()
	trial.Template = *wanted.Template.DeepCopy()
	return s.client.Update(ctx, trial, client.DryRunAll) == nil && equality.Semantic.DeepEqual(trial.Template, stored.Template)
}

func (s *scope) create(ctx context.Context, kind schema.GroupVersionKind, obj client.Object) error {
	err := s.client.Create(ctx, obj)
	if apierrors.IsInvalid(err) || apierrors.IsForbidden(err) || apierrors.IsBadRequest(err) || apierrors.IsRequestEntityTooLargeError(err) {
		return userError(fmt.Sprintf("Cannot create the %s %q: %v", kind.Kind, obj.GetName(), err))
	}
	return err
}

// memberRejection says why an object's copy is not on the member, if its binding knows.
func (s *scope) memberRejection(ctx context.Context, kind schema.GroupVersionKind, obj client.Object) error {
	key := object.Key{Group: kind.Group, Kind: kind.Kind, Namespace: obj.GetNamespace(), Name: obj.GetName()}
	var b workv1alpha2.ResourceBinding
	if err := s.client.Get(ctx, client.ObjectKey{Namespace: key.Namespace, Name: key.BindingName()}, &b); err != nil || object.KeyOfReference(b.Spec.Resource) != key {
		return client.IgnoreNotFound(err)
	}
	for _, item := range b.Status.AggregatedStatus {
		if item.ClusterName == provisioning.MemberOf(s.workload) && !item.Applied && item.AppliedMessage != "" {
			return userError(fmt.Sprintf("the %s %q is not applied on %s: %s", kind.Kind, key.Name, item.ClusterName, item.AppliedMessage))
		}
	}
	return nil
}

// leftOver reports whether an object that owner does not own belonged to an earlier one of its name, and to no other.
func leftOver(obj metav1.Object, kind schema.GroupVersionKind, owner metav1.Object) bool {
	return len(obj.GetOwnerReferences()) == 1 && slices.Contains(owners(obj, kind), owner.GetName())
}

func taken(kind schema.GroupVersionKind, obj metav1.Object) userError {
	return userError(fmt.Sprintf("the %s %q exists and belongs to something else", kind.Kind, obj.GetName()))
}
