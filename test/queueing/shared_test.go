package queueing

import (
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	kueue "github.com/flotilla-federation/flotilla/pkg/apis/external/kueue/v1beta2"
	"github.com/flotilla-federation/flotilla/pkg/queueing/workload"
	"github.com/flotilla-federation/flotilla/test/harness"
)

// steadyPeriod is how long a state must last to count as kept.
const steadyPeriod = 3 * time.Second

func create(objects ...client.Object) {
	GinkgoHelper()
	hub.MustCreate(objects...)
}

// uniqueName makes the name of a cluster-scoped object the spec's own.
func uniqueName(name string) string { return name + "-" + string(ns) }

// latest observes an object on the running spec's hub.
func latest[T client.Object](obj T) func() (T, error) { return harness.Latest(hub.Server, obj) }

// workloadNamed stands for a Workload of the spec's namespace, which need not exist yet.
func workloadNamed(name string) *kueue.Workload {
	return &kueue.Workload{ObjectMeta: metav1.ObjectMeta{Namespace: string(ns), Name: name}}
}

// edit changes the latest version of an object, which obj then is.
func edit[T any, P interface {
	*T
	client.Object
}](obj P, change func(P)) {
	GinkgoHelper()
	*obj = *harness.Edit(hub.Server, obj, change)
}

// editStatus is edit for the status.
func editStatus[T any, P interface {
	*T
	client.Object
}](obj P, change func(P)) {
	GinkgoHelper()
	*obj = *harness.EditStatus(hub.Server, obj, change)
}

// reserve acts as the scheduler: each pod set gets the flavor for all that its first container requests.
func reserve(w *kueue.Workload, clusterQueue, flavor string) {
	GinkgoHelper()
	editStatus(w, func(w *kueue.Workload) {
		w.Status.Admission = &kueue.Admission{ClusterQueue: clusterQueue}
		for _, set := range w.Spec.PodSets {
			flavors := map[corev1.ResourceName]string{corev1.ResourceCPU: flavor}
			for name := range set.Template.Spec.Containers[0].Resources.Requests {
				flavors[name] = flavor
			}
			w.Status.Admission.PodSetAssignments = append(w.Status.Admission.PodSetAssignments,
				kueue.PodSetAssignment{Name: set.Name, Flavors: flavors, Count: &set.Count})
		}
		workload.Set(w, kueue.QuotaReserved, true, kueue.QuotaReserved, "By test", time.Now())
		if workload.Evicted(w) {
			workload.Set(w, kueue.Evicted, false, kueue.QuotaReserved, "By test", time.Now())
		}
	})
}

// haveCondition matches an object whose Status.Conditions has this one, and with this reason if one is given.
func haveCondition(kind string, status metav1.ConditionStatus, reason ...string) OmegaMatcher {
	var matchers []OmegaMatcher
	for _, reason := range reason {
		matchers = append(matchers, HaveField("Reason", reason))
	}
	return harness.HaveCondition(kind, status, matchers...)
}

// eventsOf returns a function, for Eventually, that lists an object's Events as "Type Reason: Message".
func eventsOf(obj client.Object) func() ([]string, error) {
	return hub.Events(client.InNamespace(obj.GetNamespace()), client.MatchingFields{"involvedObject.name": obj.GetName()})
}
