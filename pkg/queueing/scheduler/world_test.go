package scheduler

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	kueue "github.com/flotilla-federation/flotilla/pkg/apis/external/kueue/v1beta2"
	"github.com/flotilla-federation/flotilla/pkg/queueing/workload"
)

const testNamespace = "ns"

func keyOf(name string) types.NamespacedName {
	return types.NamespacedName{Namespace: testNamespace, Name: name}
}

// world plays the API server and the controller. It starts with a namespace and the flavors f and g, and gives each
// ClusterQueue a LocalQueue of its name.
type world struct {
	*State
	// stored is by kind and name.
	stored  map[string]metav1.Object
	version int64
}

func newWorld(objects ...metav1.Object) *world {
	w := &world{State: New(), stored: map[string]metav1.Object{}}
	w.put(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: testNamespace}}, flavor("f"), flavor("g"))
	w.put(objects...)
	return w
}

func storedAs(o metav1.Object) string { return fmt.Sprintf("%T %s", o, o.GetName()) }

func (w *world) now() time.Time { return time.Unix(w.version, 0) }

// put stores objects, each a second after the one before.
func (w *world) put(objects ...metav1.Object) {
	for _, o := range objects {
		w.version++
		o.SetResourceVersion(strconv.FormatInt(w.version, 10))
		o.SetGeneration(o.GetGeneration() + 1)
		if o.GetCreationTimestamp().Time.IsZero() {
			o.SetCreationTimestamp(metav1.NewTime(w.now()))
		}
		w.stored[storedAs(o)] = o
		feed(w.State, o)
		if q, is := o.(*kueue.ClusterQueue); is {
			if l := localTo(q.Name); w.stored[storedAs(l)] == nil {
				w.put(l)
			}
		}
	}
}

func feed(s *State, o metav1.Object) {
	switch o := o.(type) {
	case *kueue.Workload:
		s.SetWorkload(o)
	case *kueue.ClusterQueue:
		s.SetClusterQueue(o)
	case *kueue.LocalQueue:
		s.SetLocalQueue(o)
	case *kueue.ResourceFlavor:
		s.SetFlavor(o)
	case *kueue.AdmissionCheck:
		s.SetCheck(o)
	case *corev1.LimitRange:
		s.SetLimitRange(o)
	case *corev1.Namespace:
		s.SetNamespace(o)
	}
}

func (w *world) remove(o metav1.Object) {
	delete(w.stored, storedAs(o))
	switch name := o.GetName(); o.(type) {
	case *kueue.Workload:
		w.RemoveWorkload(keyOf(name))
	case *kueue.ClusterQueue:
		w.RemoveClusterQueue(name)
	case *kueue.LocalQueue:
		w.RemoveLocalQueue(keyOf(name))
	case *kueue.ResourceFlavor:
		w.RemoveFlavor(name)
	case *kueue.AdmissionCheck:
		w.RemoveCheck(name)
	case *corev1.LimitRange:
		w.RemoveLimitRange(keyOf(name))
	case *corev1.Namespace:
		w.RemoveNamespace(name)
	}
}

func all[T metav1.Object](w *world) (found []T) {
	for _, key := range slices.Sorted(maps.Keys(w.stored)) {
		if o, is := w.stored[key].(T); is {
			found = append(found, o)
		}
	}
	return found
}

func (w *world) restart() {
	w.State = New()
	for _, o := range w.stored {
		feed(w.State, o)
	}
}

func (w *world) workload(name string) *kueue.Workload {
	return w.stored["*v1beta2.Workload "+name].(*kueue.Workload)
}

// status writes a Workload's status, which leaves its generation as it is.
func (w *world) status(name string, change func(*kueue.Workload)) {
	next := w.workload(name).DeepCopy()
	change(next)
	next.Generation--
	w.put(next)
}

func (w *world) write(d Decision) {
	for _, r := range d.Reservations {
		w.status(r.Workload.Name, func(next *kueue.Workload) { reserve(next, r.Admission, w.now()) })
	}
	for _, p := range d.Preemptions {
		w.status(p.Victim.Name, func(next *kueue.Workload) { workload.Evict(next, kueue.ReasonPreempted, p.Message, w.now()) })
	}
}

// step decides and writes. It returns such as "a:f b:g -c": who got which flavors, and who is evicted.
func (w *world) step() string {
	d := w.Decide()
	w.write(d)
	return summary(d)
}

func summary(d Decision) string {
	var words []string
	for _, r := range d.Reservations {
		var sets []string
		for i, a := range r.Admission.PodSetAssignments {
			set := strings.Join(slices.Compact(slices.Sorted(maps.Values(a.Flavors))), "+")
			if *a.Count != r.Workload.Spec.PodSets[i].Count {
				set += fmt.Sprint("*", *a.Count)
			}
			sets = append(sets, set)
		}
		words = append(words, r.Workload.Name+":"+strings.Join(sets, ","))
	}
	for _, p := range d.Preemptions {
		words = append(words, "-"+p.Victim.Name)
	}
	return strings.Join(words, " ")
}

func (w *world) release(name string) {
	w.status(name, func(next *kueue.Workload) { workload.Release(next, w.now()) })
}

func (w *world) finish(name string) {
	w.status(name, func(next *kueue.Workload) { workload.Finish(next, kueue.ReasonSucceeded, "", w.now()) })
}

func (w *world) why(name string) string {
	why, _ := w.Explain(keyOf(name))
	return why.Message
}

func reserve(w *kueue.Workload, admission *kueue.Admission, now time.Time) {
	w.Status.Admission, w.Status.Conditions = admission, nil
	workload.Set(w, kueue.QuotaReserved, true, kueue.QuotaReserved, "", now)
	workload.SyncAdmitted(w, now)
}

func with[T any](o *T, changes ...func(*T)) *T {
	for _, change := range changes {
		change(o)
	}
	return o
}

// list reads such as "cpu=1 memory=1Gi".
func list(text string) corev1.ResourceList {
	resources := corev1.ResourceList{}
	for _, item := range strings.Fields(text) {
		name, value, _ := strings.Cut(item, "=")
		resources[corev1.ResourceName(name)] = resource.MustParse(value)
	}
	return resources
}

func flavor(name string, changes ...func(*kueue.ResourceFlavorSpec)) *kueue.ResourceFlavor {
	return &kueue.ResourceFlavor{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: *with(&kueue.ResourceFlavorSpec{}, changes...)}
}

func localTo(queue string) *kueue.LocalQueue {
	return &kueue.LocalQueue{ObjectMeta: metav1.ObjectMeta{Namespace: testNamespace, Name: queue}, Spec: kueue.LocalQueueSpec{ClusterQueue: queue}}
}

type queueChange = func(*kueue.ClusterQueue)

// cq reads quotas such as "f cpu=4/2/1, g cpu=1; h gpu=8": groups, their flavors, and nominal/borrowing/lending.
func cq(name, quotas string, changes ...queueChange) *kueue.ClusterQueue {
	q := &kueue.ClusterQueue{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: kueue.ClusterQueueSpec{NamespaceSelector: &metav1.LabelSelector{}}}
	limit := func(text string) *resource.Quantity {
		if text == "" {
			return nil
		}
		return new(resource.MustParse(text))
	}
	for groupText := range strings.SplitSeq(quotas, ";") {
		var g kueue.ResourceGroup
		for flavorText := range strings.SplitSeq(groupText, ",") {
			words := strings.Fields(flavorText)
			f := kueue.FlavorQuotas{Name: words[0]}
			g.CoveredResources = nil
			for _, word := range words[1:] {
				name, values, _ := strings.Cut(word, "=")
				v := strings.Split(values+"//", "/")
				g.CoveredResources = append(g.CoveredResources, corev1.ResourceName(name))
				f.Resources = append(f.Resources, kueue.ResourceQuota{Name: corev1.ResourceName(name), NominalQuota: *limit(v[0]), BorrowingLimit: limit(v[1]), LendingLimit: limit(v[2])})
			}
			g.Flavors = append(g.Flavors, f)
		}
		q.Spec.ResourceGroups = append(q.Spec.ResourceGroups, g)
	}
	return with(q, changes...)
}

func shared(q *kueue.ClusterQueue) { q.Spec.CohortName = "all" }
func strict(q *kueue.ClusterQueue) { q.Spec.QueueingStrategy = kueue.StrictFIFO }

func preempts(within, reclaim kueue.PreemptionPolicy) queueChange {
	return func(q *kueue.ClusterQueue) {
		q.Spec.Preemption = &kueue.Preemption{WithinClusterQueue: within, ReclaimWithinCohort: reclaim}
	}
}

func borrowsUpTo(threshold *int32) queueChange {
	return func(q *kueue.ClusterQueue) {
		q.Spec.Preemption.BorrowWithinCohort = &kueue.BorrowWithinCohort{Policy: kueue.PreemptLowerPriority, MaxPriorityThreshold: threshold}
	}
}

func fungible(borrow, preempt kueue.FungibilityPolicy, preference kueue.FungibilityPreference) queueChange {
	return func(q *kueue.ClusterQueue) {
		q.Spec.FlavorFungibility = &kueue.FlavorFungibility{WhenCanBorrow: borrow, WhenCanPreempt: preempt, Preference: &preference}
	}
}

type workloadChange = func(*kueue.Workload)

func wl(name, queue, requests string, changes ...workloadChange) *kueue.Workload {
	w := &kueue.Workload{ObjectMeta: metav1.ObjectMeta{Namespace: testNamespace, Name: name}, Spec: kueue.WorkloadSpec{QueueName: queue}}
	return with(with(w, podSet("main", requests)), changes...)
}

func podSet(name, requests string) workloadChange {
	return func(w *kueue.Workload) {
		pod := corev1.PodSpec{Containers: []corev1.Container{container(requests, "")}}
		w.Spec.PodSets = append(w.Spec.PodSets, kueue.PodSet{Name: name, Count: 1, Template: corev1.PodTemplateSpec{Spec: pod}})
	}
}

func container(requests, limits string) corev1.Container {
	return corev1.Container{Name: "c", Resources: corev1.ResourceRequirements{Requests: list(requests), Limits: list(limits)}}
}

func priority(p int32) workloadChange { return func(w *kueue.Workload) { w.Spec.Priority = &p } }
func count(n int32) workloadChange    { return func(w *kueue.Workload) { w.Spec.PodSets[0].Count = n } }
func atLeast(n int32) workloadChange {
	return func(w *kueue.Workload) { w.Spec.PodSets[0].MinCount = &n }
}

func createdAt(second int64) workloadChange {
	return func(w *kueue.Workload) { w.CreationTimestamp = metav1.Unix(second, 0) }
}

func reclaimable(n int32) workloadChange {
	return func(w *kueue.Workload) { w.Status.ReclaimablePods = []kueue.ReclaimablePod{{Name: "main", Count: n}} }
}

func pod(change func(*corev1.PodSpec)) workloadChange {
	return func(w *kueue.Workload) { change(&w.Spec.PodSets[0].Template.Spec) }
}

// holds reserves what the only pod of a Workload requests.
func holds(flavor string, since int64) workloadChange {
	return func(w *kueue.Workload) {
		a := kueue.PodSetAssignment{Name: "main", Flavors: map[corev1.ResourceName]string{}, ResourceUsage: w.Spec.PodSets[0].Template.Spec.Containers[0].Resources.Requests}
		for name := range a.ResourceUsage {
			a.Flavors[name] = flavor
		}
		reserve(w, &kueue.Admission{ClusterQueue: w.Spec.QueueName, PodSetAssignments: []kueue.PodSetAssignment{a}}, time.Unix(since, 0))
	}
}

func evicted(w *kueue.Workload) { workload.Evict(w, kueue.ReasonAdmissionCheck, "", time.Unix(1, 0)) }
