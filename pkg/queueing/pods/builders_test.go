package pods

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	kueue "github.com/flotilla-federation/flotilla/pkg/apis/external/kueue/v1beta2"
	"github.com/flotilla-federation/flotilla/pkg/queueing"
	"github.com/flotilla-federation/flotilla/pkg/queueing/workload"
)

var now = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)

// podOf reads "a2 gated deleted": a name, which is a role and an age with the oldest lowest, and then traits.
// A size of 0 makes a lone pod.
func podOf(size int, text string) Pod {
	words := strings.Fields(text)
	name := words[0]
	age, _ := strconv.Atoi(name[1:])
	pod := Pod{Presence: queueing.Unbound, Pod: &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{
			Name: name, UID: types.UID(name), CreationTimestamp: metav1.NewTime(now.Add(time.Duration(age) * time.Second)),
			Labels: map[string]string{kueue.QueueLabel: "q"}, Finalizers: []string{kueue.ManagedFinalizer},
		},
		Status: corev1.PodStatus{Phase: corev1.PodPending},
	}}
	if size > 0 {
		pod.Labels[kueue.PodGroupLabel] = "g"
		pod.Annotations = map[string]string{kueue.RoleHashAnnotation: name[:1], kueue.PodGroupCountAnnotation: strconv.Itoa(size)}
	}
	for _, trait := range words[1:] {
		switch trait {
		case "gated":
			SetGated(&pod.Spec, true)
		case "deleted":
			pod.DeletionTimestamp = new(metav1.NewTime(now))
		case "finalized":
			pod.Finalizers = nil
		case "on-member":
			pod.Presence = queueing.Running
		case "gone":
			pod.Presence = queueing.Gone
		case "unretriable":
			pod.Annotations[kueue.RetriableInGroupAnnotation] = "false"
		case "requeued":
			pod.Labels[kueue.QueueLabel] = "other"
		case "recounted":
			pod.Annotations[kueue.PodGroupCountAnnotation] = "5"
		case "narrowed":
			pod.Spec.NodeSelector = map[string]string{"zone": "a"}
		case "cpu", "memory":
			requests := corev1.ResourceList{corev1.ResourceName(trait): resource.MustParse("1")}
			pod.Spec.Containers = append(pod.Spec.Containers, corev1.Container{Resources: corev1.ResourceRequirements{Requests: requests}})
		case "pod-level":
			pod.Spec.Resources = &corev1.ResourceRequirements{Requests: corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("1")}}
		case "recreated":
			pod.UID += "-again"
		case "Running", "Succeeded", "Failed":
			pod.Status.Phase = corev1.PodPhase(trait)
		default:
			panic("no such trait: " + trait)
		}
	}
	return pod
}

// workloadOf returns the Workload that the named pods were given, after the moves in a text like "admitted evicted".
func workloadOf(key Key, size int, founders []string, moves string) *kueue.Workload {
	var members []Pod
	for _, name := range founders {
		members = append(members, podOf(size, name+" gated"))
	}
	composition, err := compose(members)
	if err != nil {
		panic(err)
	}
	w := &kueue.Workload{
		ObjectMeta: metav1.ObjectMeta{Name: key.WorkloadName(), Finalizers: []string{kueue.InUseFinalizer}},
		Spec:       kueue.WorkloadSpec{QueueName: "q", PodSets: composition.PodSets},
	}
	Own(w, members, "namespace")
	for move := range strings.FieldsSeq(moves) {
		switch move {
		case "waiting":
		case "admitted":
			w.Status.Admission = &kueue.Admission{ClusterQueue: "cq"}
			workload.Set(w, kueue.QuotaReserved, true, kueue.QuotaReserved, "", now)
			workload.SyncAdmitted(w, now)
		case "rereserved":
			w.Status.Admission = &kueue.Admission{ClusterQueue: "cq"}
			workload.Set(w, kueue.QuotaReserved, true, kueue.QuotaReserved, "", now)
		case "evicted":
			workload.Evict(w, kueue.ReasonPreempted, "By test", now)
		case "released":
			workload.Release(w, now)
		case "finished":
			workload.Finish(w, kueue.ReasonSucceeded, "", now)
		case "lingered":
			workload.Finish(w, kueue.ReasonFailed, allVanished, now.Add(-emptyGroupTTL))
			w.Finalizers = nil
		case "reclaimed":
			w.Status.ReclaimablePods = []kueue.ReclaimablePod{{Name: "a", Count: 1}}
		case "deleted":
			w.DeletionTimestamp = new(metav1.NewTime(now))
		case "foreign":
			w.Annotations = nil
		default:
			panic("no such move: " + move)
		}
	}
	return w
}

// describe lists the steps of a plan, with "; " between them.
func describe(old *kueue.Workload, plan Plan) string {
	var steps []string
	step := func(taken bool, format string, args ...any) {
		if taken {
			steps = append(steps, fmt.Sprintf(format, args...))
		}
	}
	each := func(verb string, pods []Pod) {
		var names []string
		for _, pod := range pods {
			names = append(names, pod.Name)
		}
		slices.Sort(names)
		step(len(pods) > 0, "%s %s", verb, strings.Join(names, " "))
	}
	if plan.Create != nil {
		var sets []string
		for _, set := range plan.Create.PodSets {
			sets = append(sets, fmt.Sprintf("%s=%d", set.Name, set.Count))
		}
		each("create "+strings.Join(sets, ",")+" for", plan.Create.Members)
	}
	if w := plan.Workload; w != nil {
		for _, owner := range w.OwnerReferences {
			step(!slices.Contains(Named(old), owner.Name) && isPod(owner), "adopt %s", owner.Name)
		}
		step(w.Annotations[vanishedAnnotation] != "", "remember %s", w.Annotations[vanishedAnnotation])
		step(!equality.Semantic.DeepEqual(w.Spec, old.Spec), "update")
		step(!slices.Equal(w.Status.ReclaimablePods, old.Status.ReclaimablePods), "reclaim %v", w.Status.ReclaimablePods)
		step(workload.Reserved(old) && !workload.Reserved(w), "release")
		if workload.Finished(w) && !workload.Finished(old) {
			step(true, "finish %s", meta.FindStatusCondition(w.Status.Conditions, kueue.Finished).Reason)
		}
		step(len(w.Finalizers) < len(old.Finalizers), "let go")
	}
	step(plan.Discard, "discard")
	each("stop ("+plan.StopMessage+")", plan.Stop)
	each("excess", plan.Excess)
	each("fail", plan.Fail)
	each("finalize", plan.Finalize)
	each("start", plan.Start)
	for _, warning := range plan.Warnings {
		each(warning.Reason, warning.Pods)
	}
	step(plan.Recheck > 0, "recheck")
	return strings.Join(steps, "; ")
}
