package e2e

import (
	"fmt"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/types"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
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

// on is a short name for harness.Latest.
func on[T client.Object](server *harness.Server, obj T) func() (T, error) {
	return harness.Latest(server, obj)
}

// across is harness.Across, by default over the three members.
func across[T client.Object](obj T, read func(T) any, servers ...*harness.Server) func() (string, error) {
	if len(servers) == 0 {
		servers = sandbox.Members
	}
	return harness.Across(obj, read, servers...)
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

func resourceVersions(obj client.Object, servers ...*harness.Server) func() (string, error) {
	return across(obj, func(o client.Object) any { return o.GetResourceVersion() }, servers...)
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
		return harness.List[workv1alpha2.ResourceBinding](hub, client.InNamespace(namespace))()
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
		return harness.List[workv1alpha1.Work](hub, client.MatchingLabels{workv1alpha2.IDLabel: binding.Labels[workv1alpha2.IDLabel]})()
	}
}

// withdrawals observes the Withdrawals of objects in the spec's namespace.
func withdrawals() ([]flotillav1alpha1.Withdrawal, error) { return hub.Withdrawals(ns)() }

// eventsIn observes the hub's Events in a namespace that a field selector selects, a line each.
func eventsIn(namespace harness.Namespace, selector string) func() (string, error) {
	return func() (string, error) {
		lines, err := hub.Events(client.InNamespace(namespace), client.MatchingFieldsSelector{Selector: fields.ParseSelectorOrDie(selector)})()
		return strings.Join(lines, "\n"), err
	}
}

// podsOn observes a member's pods in the spec's namespace.
func podsOn(member *harness.Server, options ...client.ListOption) func() ([]corev1.Pod, error) {
	return harness.List[corev1.Pod](member, append(options, inNamespace())...)
}

func jobPodsOn(member *harness.Server, job *batchv1.Job) func() ([]corev1.Pod, error) {
	return podsOn(member, client.MatchingLabels{batchv1.JobNameLabel: job.Name})
}

// existing names those of the objects that their servers have.
func existing(objects map[*harness.Server][]client.Object) (found []string) {
	GinkgoHelper()
	for server, objs := range objects {
		for _, obj := range objs {
			if now(copies(obj, server)) == "x" {
				found = append(found, fmt.Sprint(server.Name, ": ", harness.KindOf(obj).Kind, " ", obj.GetName()))
			}
		}
	}
	return found
}

var haveCondition = harness.HaveCondition

func haveTrueCondition(condition string) types.GomegaMatcher {
	return haveCondition(condition, metav1.ConditionTrue)
}

// beHeldFor matches a binding whose copies are held, with this text in the message.
func beHeldFor(text string, args ...any) types.GomegaMatcher {
	return haveCondition(workv1alpha2.ConditionHeld, metav1.ConditionTrue, HaveField("Message", ContainSubstring(text, args...)))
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
