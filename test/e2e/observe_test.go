package e2e

import (
	"fmt"
	"reflect"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/types"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	flotillav1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/flotilla/v1alpha1"
	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
	workv1alpha2 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha2"
	"github.com/flotilla-federation/flotilla/test/harness"
)

// Functions here that return a function are for Eventually and Consistently. now reads one of them once.

func now[T any](observe func() (T, error)) T {
	GinkgoHelper()
	value, err := observe()
	Expect(err).NotTo(HaveOccurred())
	return value
}

// on observes what a server has under the kind and name of obj.
func on[T client.Object](server *harness.Server, obj T) func() (T, error) {
	return func() (T, error) {
		found := reflect.New(reflect.TypeOf(obj).Elem()).Interface().(T)
		found.GetObjectKind().SetGroupVersionKind(harness.KindOf(obj))
		return found, server.Get(ctx, client.ObjectKeyFromObject(obj), found)
	}
}

// across observes one value of the members' copies, as in "1/2/3". A member with no copy shows as "-".
func across[T client.Object](obj T, read func(T) any, servers ...*harness.Server) func() (string, error) {
	if len(servers) == 0 {
		servers = sandbox.Members
	}
	return func() (string, error) {
		var values []string
		for _, server := range servers {
			switch found, err := on(server, obj)(); {
			case apierrors.IsNotFound(err) || meta.IsNoMatchError(err):
				values = append(values, "-")
			case err != nil:
				return "", fmt.Errorf("%s: %w", server.Name, err)
			default:
				values = append(values, fmt.Sprint(read(found)))
			}
		}
		return strings.Join(values, "/"), nil
	}
}

// copies shows each copy as "x".
func copies(obj client.Object, servers ...*harness.Server) func() (string, error) {
	return across(obj, func(client.Object) any { return "x" }, servers...)
}

func uids(obj client.Object, servers ...*harness.Server) func() (string, error) {
	return across(obj, func(o client.Object) any { return o.GetUID() }, servers...)
}

func label(obj client.Object, key string, servers ...*harness.Server) func() (string, error) {
	return across(obj, func(o client.Object) any { return o.GetLabels()[key] }, servers...)
}

func replicas(obj *appsv1.Deployment, servers ...*harness.Server) func() (string, error) {
	return across(obj, func(d *appsv1.Deployment) any { return *d.Spec.Replicas }, servers...)
}

func images(obj *appsv1.Deployment, servers ...*harness.Server) func() (string, error) {
	return across(obj, func(d *appsv1.Deployment) any { return d.Spec.Template.Spec.Containers[0].Image }, servers...)
}

func values(obj *corev1.ConfigMap) func() (string, error) {
	return across(obj, func(c *corev1.ConfigMap) any { return c.Data["value"] })
}

// bindingsIn returns the bindings of a namespace. For "" it returns the cluster-scoped ones, which have the same fields.
func bindingsIn(namespace string) ([]workv1alpha2.ResourceBinding, error) {
	if namespace != "" {
		var list workv1alpha2.ResourceBindingList
		err := hub.List(ctx, &list, client.InNamespace(namespace))
		return list.Items, err
	}
	var list workv1alpha2.ClusterResourceBindingList
	err := hub.List(ctx, &list)
	var bindings []workv1alpha2.ResourceBinding
	for _, item := range list.Items {
		bindings = append(bindings, workv1alpha2.ResourceBinding(item))
	}
	return bindings, err
}

func bindingsOf(template client.Object) func() ([]workv1alpha2.ResourceBinding, error) {
	return func() ([]workv1alpha2.ResourceBinding, error) {
		all, err := bindingsIn(template.GetNamespace())
		var bindings []workv1alpha2.ResourceBinding
		for _, binding := range all {
			if ref := binding.Spec.Resource; ref.Name == template.GetName() && ref.Kind == harness.KindOf(template).Kind {
				bindings = append(bindings, binding)
			}
		}
		return bindings, err
	}
}

func bindingOf(template client.Object) func() (*workv1alpha2.ResourceBinding, error) {
	return func() (*workv1alpha2.ResourceBinding, error) {
		bindings, err := bindingsOf(template)()
		if err != nil {
			return nil, err
		}
		if len(bindings) != 1 {
			return nil, fmt.Errorf("%s has %d bindings", template.GetName(), len(bindings))
		}
		return &bindings[0], nil
	}
}

// worksOf observes the Works that carry the id of a template's binding.
func worksOf(template client.Object) func() ([]workv1alpha1.Work, error) {
	return func() ([]workv1alpha1.Work, error) {
		binding, err := bindingOf(template)()
		if err != nil {
			return nil, err
		}
		var list workv1alpha1.WorkList
		err = hub.List(ctx, &list, client.MatchingLabels{workv1alpha2.IDLabel: binding.Labels[workv1alpha2.IDLabel]})
		return list.Items, err
	}
}

// withdrawals observes the Withdrawals of objects in the spec's namespace.
func withdrawals() ([]flotillav1alpha1.Withdrawal, error) {
	var list flotillav1alpha1.WithdrawalList
	err := hub.List(ctx, &list)
	var found []flotillav1alpha1.Withdrawal
	for _, withdrawal := range list.Items {
		if withdrawal.Spec.Resource.Namespace == string(ns) {
			found = append(found, withdrawal)
		}
	}
	return found, err
}

// haveCondition matches any object with such a condition in its status. The rest are matched against the condition.
func haveCondition(name string, status metav1.ConditionStatus, rest ...types.GomegaMatcher) types.GomegaMatcher {
	rest = append(rest, HaveField("Type", BeEquivalentTo(name)), HaveField("Status", BeEquivalentTo(status)))
	return HaveField("Status.Conditions", ContainElement(And(rest...)))
}

func beScheduled() types.GomegaMatcher {
	return haveCondition(workv1alpha2.ConditionScheduled, metav1.ConditionTrue)
}

func beFullyApplied() types.GomegaMatcher {
	return haveCondition(workv1alpha2.ConditionFullyApplied, metav1.ConditionTrue)
}

// haveReport matches a binding with such an item for a member in its aggregated status.
func haveReport(member *harness.Server, rest ...types.GomegaMatcher) types.GomegaMatcher {
	return HaveField("Status.AggregatedStatus", ContainElement(And(append(rest, HaveField("ClusterName", member.Name))...)))
}

func haveReadyReplicas(count int) types.GomegaMatcher {
	return HaveField("Status.ReadyReplicas", BeEquivalentTo(count))
}
