package provisioning

import (
	"context"
	"errors"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	kueue "github.com/flotilla-federation/flotilla/pkg/apis/external/kueue/v1beta2"
	"github.com/flotilla-federation/flotilla/pkg/controllers/queueing/queued"
)

// addActivation keeps the Active condition of provisioning checks.
func addActivation(mgr manager.Manager) error {
	c := mgr.GetClient()
	return builder.ControllerManagedBy(mgr).Named("provisioning-checks").For(&kueue.AdmissionCheck{}).
		Watches(&kueue.ProvisioningRequestConfig{}, handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, config client.Object) []reconcile.Request {
			return checksUsing(ctx, c, config)
		})).
		Complete(reconcile.AsReconciler(c, activation{c}))
}

type activation struct{ client client.Client }

func (a activation) Reconcile(ctx context.Context, check *kueue.AdmissionCheck) (reconcile.Result, error) {
	if check.Spec.ControllerName != kueue.ProvisioningController {
		return reconcile.Result{}, nil
	}
	active := metav1.Condition{
		Type: kueue.Active, Status: metav1.ConditionTrue, Reason: kueue.Active, Message: "The admission check is active",
		ObservedGeneration: check.Generation,
	}
	if _, err := queued.ProvisioningConfig(ctx, a.client, check); errors.Is(err, queued.ErrBadParameters) {
		active.Status, active.Reason, active.Message = metav1.ConditionFalse, "BadParametersRef", err.Error()
	} else if err != nil {
		return reconcile.Result{}, err
	}
	if !meta.SetStatusCondition(&check.Status.Conditions, active) {
		return reconcile.Result{}, nil
	}
	return retryIfRaced(reconcile.Result{}, a.client.Status().Update(ctx, check))
}

// checksUsing returns the AdmissionChecks that name a config.
func checksUsing(ctx context.Context, reader client.Reader, config client.Object) (keys []reconcile.Request) {
	var checks kueue.AdmissionCheckList
	if err := reader.List(ctx, &checks); err != nil {
		klog.ErrorS(err, "Cannot list the AdmissionChecks of a config", "config", config.GetName())
	}
	for _, check := range checks.Items {
		if ref := check.Spec.Parameters; ref != nil && ref.Name == config.GetName() {
			keys = append(keys, reconcile.Request{NamespacedName: client.ObjectKeyFromObject(&check)})
		}
	}
	return keys
}
