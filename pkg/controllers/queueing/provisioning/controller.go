package provisioning

import (
	"context"
	"errors"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	autoscaling "github.com/flotilla-federation/flotilla/pkg/apis/external/autoscaling/v1beta1"
	kueue "github.com/flotilla-federation/flotilla/pkg/apis/external/kueue/v1beta2"
	workv1alpha2 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha2"
	"github.com/flotilla-federation/flotilla/pkg/kube/events"
	"github.com/flotilla-federation/flotilla/pkg/queueing/provisioning"
)

const (
	// byOwner indexes requests by the names of their Workloads, and PodTemplates by those of their requests.
	byOwner = "provisioning.owner"
	// byCheck indexes Workloads by the names of their checks.
	byCheck = "provisioning.check"

	workers = 4
)

// Add registers the controller with a manager.
func Add(ctx context.Context, mgr manager.Manager, recorder *events.Recorder) error {
	r, indexer := &reconciler{client: mgr.GetClient(), live: mgr.GetAPIReader(), recorder: recorder}, mgr.GetFieldIndexer()
	changed := builder.WithPredicates(predicate.GenerationChangedPredicate{})
	return errors.Join(
		indexer.IndexField(ctx, &autoscaling.ProvisioningRequest{}, byOwner, func(obj client.Object) []string { return owners(obj, provisioning.WorkloadKind) }),
		indexer.IndexField(ctx, &corev1.PodTemplate{}, byOwner, func(obj client.Object) []string { return owners(obj, provisioning.RequestV1beta1) }),
		indexer.IndexField(ctx, &kueue.Workload{}, byCheck, func(obj client.Object) (names []string) {
			for _, check := range obj.(*kueue.Workload).Status.AdmissionChecks {
				names = append(names, check.Name)
			}
			return names
		}),
		addActivation(mgr),
		builder.ControllerManagedBy(mgr).Named("provisioning-requests").
			WithOptions(controller.Options{MaxConcurrentReconciles: workers}).
			Watches(&kueue.Workload{}, handler.EnqueueRequestsFromMapFunc(r.ofWorkload)).
			Watches(&autoscaling.ProvisioningRequest{}, handler.EnqueueRequestsFromMapFunc(ofRequest)).
			Watches(&corev1.PodTemplate{}, handler.EnqueueRequestsFromMapFunc(r.ofTemplate)).
			Watches(&workv1alpha2.ResourceBinding{}, handler.EnqueueRequestsFromMapFunc(r.ofBinding)).
			Watches(&kueue.AdmissionCheck{}, handler.EnqueueRequestsFromMapFunc(r.ofCheck), changed).
			Watches(&kueue.ProvisioningRequestConfig{}, handler.EnqueueRequestsFromMapFunc(r.ofConfig), changed).
			Complete(r),
	)
}

// owners returns the names of an object's owners of one kind, in any version.
func owners(obj metav1.Object, kind schema.GroupVersionKind) (names []string) {
	for _, owner := range obj.GetOwnerReferences() {
		if schema.FromAPIVersionAndKind(owner.APIVersion, owner.Kind).GroupKind() == kind.GroupKind() {
			names = append(names, owner.Name)
		}
	}
	return names
}

func ownedBy(obj, owner metav1.Object) bool {
	return slices.ContainsFunc(obj.GetOwnerReferences(), func(ref metav1.OwnerReference) bool { return ref.UID == owner.GetUID() })
}

// ofWorkload leaves out the many Workloads that have nothing to do with provisioning.
func (r *reconciler) ofWorkload(ctx context.Context, obj client.Object) []reconcile.Request {
	if len(obj.(*kueue.Workload).Status.AdmissionChecks) == 0 {
		if requests, err := r.requestsOf(ctx, obj); err == nil && len(requests) == 0 {
			return nil
		}
	}
	return []reconcile.Request{{NamespacedName: client.ObjectKeyFromObject(obj)}}
}

func ofRequest(_ context.Context, obj client.Object) (keys []reconcile.Request) {
	for _, name := range owners(obj, provisioning.WorkloadKind) {
		keys = append(keys, reconcile.Request{NamespacedName: client.ObjectKey{Namespace: obj.GetNamespace(), Name: name}})
	}
	return keys
}

func (r *reconciler) ofTemplate(ctx context.Context, obj client.Object) (keys []reconcile.Request) {
	for _, name := range owners(obj, provisioning.RequestV1beta1) {
		// A request that is not cached yet has an event to come.
		if request := (&autoscaling.ProvisioningRequest{}); r.client.Get(ctx, client.ObjectKey{Namespace: obj.GetNamespace(), Name: name}, request) == nil {
			keys = append(keys, ofRequest(ctx, request)...)
		}
	}
	return keys
}

func (r *reconciler) ofBinding(ctx context.Context, obj client.Object) []reconcile.Request {
	ref := obj.(*workv1alpha2.ResourceBinding).Spec.Resource
	key := client.ObjectKey{Namespace: obj.GetNamespace(), Name: ref.Name}
	switch ref.Kind {
	case provisioning.RequestV1beta1.Kind:
		if request := (&autoscaling.ProvisioningRequest{}); r.client.Get(ctx, key, request) == nil {
			return ofRequest(ctx, request)
		}
	case provisioning.TemplateKind.Kind:
		if template := (&corev1.PodTemplate{}); r.client.Get(ctx, key, template) == nil {
			return r.ofTemplate(ctx, template)
		}
	}
	return nil
}

func (r *reconciler) ofCheck(ctx context.Context, check client.Object) []reconcile.Request {
	return r.withCheck(ctx, check.GetName())
}

func (r *reconciler) ofConfig(ctx context.Context, config client.Object) (keys []reconcile.Request) {
	for _, check := range checksUsing(ctx, r.client, config) {
		keys = append(keys, r.withCheck(ctx, check.Name)...)
	}
	return keys
}

func (r *reconciler) withCheck(ctx context.Context, check string) (keys []reconcile.Request) {
	var workloads kueue.WorkloadList
	if err := r.client.List(ctx, &workloads, client.MatchingFields{byCheck: check}, client.UnsafeDisableDeepCopy); err != nil {
		klog.ErrorS(err, "Cannot list the Workloads of an AdmissionCheck", "check", check)
	}
	for i := range workloads.Items {
		keys = append(keys, reconcile.Request{NamespacedName: client.ObjectKeyFromObject(&workloads.Items[i])})
	}
	return keys
}
