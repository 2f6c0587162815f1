package gitops

import (
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	policyv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/policy/v1alpha1"
	workv1alpha2 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha2"
	"github.com/flotilla-federation/flotilla/test/harness"
)

// Functions here return a function for Eventually. A spec calls it at once where a client has promised the result.

// on is a short name for harness.Latest.
func on[T client.Object](server *harness.Server, obj T) func() (T, error) {
	return harness.Latest(server, obj)
}

// across is harness.Across over the three members.
func across[T client.Object](obj T, read func(T) any) func() (string, error) {
	return harness.Across(obj, read, sandbox.Members...)
}

// copies shows each copy as "x".
func copies(obj client.Object) func() (string, error) {
	return across(obj, func(client.Object) any { return "x" })
}

// running shows a copy that has rolled out as its replicas and image, as in "2 app:v1".
func running(deployment *appsv1.Deployment) func() (string, error) {
	return across(deployment, func(d *appsv1.Deployment) any {
		want, status := *d.Spec.Replicas, d.Status
		if status.ObservedGeneration < d.Generation || status.Replicas != want || status.UpdatedReplicas != want || status.AvailableReplicas != want {
			return "rolling"
		}
		return fmt.Sprintf("%d %s", want, d.Spec.Template.Spec.Containers[0].Image)
	})
}

// claimed observes whether a policy of either kind holds a template.
func claimed(template client.Object) func() (bool, error) {
	return func() (bool, error) {
		found, err := on(hub, template)()
		return found.GetLabels()[policyv1alpha1.IDLabel]+found.GetLabels()[policyv1alpha1.ClusterIDLabel] != "", err
	}
}

// leftovers observes what the federation keeps for a namespace: policies, bindings and Withdrawals.
func leftovers(namespace harness.Namespace) func() ([]string, error) {
	return func() ([]string, error) {
		var found []string
		for _, kind := range []client.Object{&policyv1alpha1.PropagationPolicy{}, &workv1alpha2.ResourceBinding{}} {
			var list metav1.PartialObjectMetadataList
			list.SetGroupVersionKind(harness.KindOf(kind))
			if err := hub.List(ctx, &list, client.InNamespace(namespace)); err != nil {
				return nil, err
			}
			for _, item := range list.Items {
				found = append(found, harness.KindOf(kind).Kind+"/"+item.Name)
			}
		}
		withdrawals, err := hub.Withdrawals(namespace)()
		for _, withdrawal := range withdrawals {
			found = append(found, "Withdrawal/"+withdrawal.Name)
		}
		slices.Sort(found)
		return found, err
	}
}
