package queuegate

import (
	"fmt"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	kueue "github.com/flotilla-federation/flotilla/pkg/apis/external/kueue/v1beta2"
	workv1alpha2 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha2"
	"github.com/flotilla-federation/flotilla/pkg/kinds/interpreter"
	"github.com/flotilla-federation/flotilla/pkg/queueing/workload"
)

var now = time.Unix(1000, 0)

func parse[T any](t *testing.T, text string) *T {
	t.Helper()
	obj := new(T)
	if err := yaml.UnmarshalStrict([]byte(text), obj); err != nil {
		t.Fatal(err)
	}
	return obj
}

type change = func(*kueue.Workload)

// queued returns a Workload of four pods that the object with the UID "u" owns.
func queued(changes ...change) *kueue.Workload {
	w := &kueue.Workload{
		ObjectMeta: metav1.ObjectMeta{Name: "w", OwnerReferences: []metav1.OwnerReference{{UID: "u"}}},
		Spec:       kueue.WorkloadSpec{QueueName: "q", PodSets: []kueue.PodSet{{Name: "main", Count: 4}}},
	}
	for _, change := range changes {
		change(w)
	}
	return w
}

func admitted(w *kueue.Workload) {
	w.Status.Admission = &kueue.Admission{}
	for _, set := range w.Spec.PodSets {
		w.Status.Admission.PodSetAssignments = append(w.Status.Admission.PodSetAssignments,
			kueue.PodSetAssignment{Name: set.Name, Flavors: map[corev1.ResourceName]string{"cpu": "any", "gpu": set.Name}})
	}
	workload.Set(w, kueue.QuotaReserved, true, kueue.QuotaReserved, "", now)
	workload.SyncAdmitted(w, now)
}

func checked(w *kueue.Workload) {
	w.Status.AdmissionChecks = []kueue.AdmissionCheckState{{Name: "passed", State: kueue.CheckReady}, {Name: "nodes", State: kueue.CheckPending}}
}

func evicted(w *kueue.Workload)  { workload.Evict(w, kueue.ReasonPreempted, "", now) }
func released(w *kueue.Workload) { workload.Release(w, now) }
func grouped(w *kueue.Workload) {
	w.Annotations = map[string]string{kueue.GroupWorkloadAnnotation: "true"}
}
func onM1(w *kueue.Workload)   { w.Status.ClusterName = new("m1") }
func forTwo(w *kueue.Workload) { w.Status.Admission.PodSetAssignments[0].Count = new(int32(2)) }
func twoDone(w *kueue.Workload) {
	w.Status.ReclaimablePods = []kueue.ReclaimablePod{{Name: "main", Count: 2}}
}
func twoSets(w *kueue.Workload) {
	w.Spec.PodSets = append(w.Spec.PodSets, kueue.PodSet{Name: "ps", Count: 1})
}

func TestCheck(t *testing.T) {
	const (
		job       = "{apiVersion: batch/v1, kind: Job, metadata: {name: j, uid: u, labels: {kueue.x-k8s.io/queue-name: q}}, spec: {%s}}"
		pod       = "{apiVersion: v1, kind: Pod, metadata: {name: p, uid: u, labels: {kueue.x-k8s.io/pod-group-name: g}, %s}, spec: {schedulingGates: [%s]}}"
		deletedAt = `deletionTimestamp: "2020-01-01T00:00:00Z"`
	)
	suspended, started, ungated := fmt.Sprintf(job, "suspend: true"), fmt.Sprintf(job, ""), fmt.Sprintf(pod, "", "{name: other}")
	four, ended := &interpreter.Workload{Replicas: 4}, &interpreter.Workload{Finished: true}
	roles := func(main, ps int32) *interpreter.Workload {
		return &interpreter.Workload{Components: []workv1alpha2.Component{{Name: "main", Replicas: main}, {Name: "ps", Replicas: ps}}}
	}
	for name, test := range map[string]struct {
		template string
		demand   *interpreter.Workload
		w        *kueue.Workload
		want     Verdict
	}{
		"no Workload yet":           {suspended, four, nil, Verdict{State: NotAdmitted, Message: "waits for quota in the queue q"}},
		"waiting":                   {suspended, four, queued(), Verdict{State: NotAdmitted, Message: "the Workload w waits for quota in the queue q"}},
		"waiting for a check":       {suspended, four, queued(checked, admitted), Verdict{State: NotAdmitted, Message: "admission checks: nodes"}},
		"admitted, but not started": {suspended, four, queued(admitted), Verdict{State: NotAdmitted, Message: "about to start"}},
		"admitted and started":      {started, four, queued(admitted), Verdict{State: Admitted}},
		"started by its user":       {started, four, queued(), Verdict{State: Stopping, Message: "waits for quota"}},
		"another job's Workload":    {started, four, queued(admitted, func(w *kueue.Workload) { w.OwnerReferences[0].UID = "v" }), Verdict{State: Stopping}},
		"evicted":                   {started, four, queued(admitted, evicted), Verdict{State: Stopping, Message: "evicted (Preempted)"}},
		"stopping":                  {suspended, four, queued(admitted, evicted), Verdict{State: NotAdmitted, Message: "keeps its quota"}},
		"stopped":                   {suspended, four, queued(admitted, evicted, released), Verdict{State: NotAdmitted, Message: "stopped after an eviction (Preempted)"}},
		"deactivated":               {suspended, four, queued(func(w *kueue.Workload) { w.Spec.Active = new(false) }), Verdict{State: NotAdmitted, Message: "deactivated"}},
		"unreadable":                {started, nil, queued(admitted), Verdict{State: Stopping, Message: "cannot be counted"}},
		"grown":                     {started, &interpreter.Workload{Replicas: 5}, queued(admitted, twoDone), Verdict{State: Stopping, Message: "more pods"}},
		"admitted in part":          {started, four, queued(admitted, forTwo), Verdict{State: Stopping, Message: "more pods"}},
		"resumed for its remainder": {started, four, queued(admitted, forTwo, twoDone), Verdict{State: Admitted}},
		"roles as admitted":         {started, roles(4, 1), queued(twoSets, admitted), Verdict{State: Admitted}},
		"roles swapped":             {started, roles(1, 4), queued(twoSets, admitted), Verdict{State: Stopping, Message: "more pods"}},
		"provisioned":               {started, four, queued(admitted, onM1), Verdict{State: Admitted, Member: "m1"}},
		"finished while stopped":    {suspended, ended, nil, Verdict{State: Finished}},
		"an incomplete group":       {fmt.Sprintf(pod, "", "{name: kueue.x-k8s.io/admission}"), four, nil, Verdict{State: NotAdmitted, Message: "pod group g to be complete"}},
		"a group with no member":    {ungated, four, queued(grouped, admitted), Verdict{State: NotAdmitted, Message: "waits for one member"}},
		"a group with a member":     {ungated, four, queued(grouped, admitted, onM1), Verdict{State: Admitted, Member: "m1"}},
		"a terminating pod":         {fmt.Sprintf(pod, deletedAt, ""), ended, queued(grouped, admitted, onM1), Verdict{State: NotAdmitted, Message: "being deleted"}},
	} {
		got := Check(&unstructured.Unstructured{Object: *parse[map[string]any](t, test.template)}, test.demand, test.w)
		if got.State != test.want.State || got.Member != test.want.Member || !strings.Contains(got.Message, test.want.Message) {
			t.Errorf("%s: got %+v, want %+v", name, got, test.want)
		}
	}
}

func TestDiffers(t *testing.T) {
	short := func(w *kueue.Workload) {
		workload.Set(w, kueue.QuotaReserved, false, kueue.ReasonPending, "needs 2 more", now)
	}
	for name, test := range map[string]struct {
		before, after *kueue.Workload
		want          bool
	}{
		"a shortfall":             {queued(), queued(short), false},
		"a group's pod succeeds":  {queued(grouped, admitted), queued(grouped, admitted, twoDone), false},
		"an admission":            {queued(), queued(admitted), true},
		"another admission":       {queued(admitted), queued(admitted, forTwo), true},
		"an eviction":             {queued(admitted), queued(admitted, evicted), true},
		"a member":                {queued(checked, admitted), queued(checked, admitted, onM1), true},
		"a Job's remainder falls": {queued(admitted), queued(admitted, twoDone), true},
	} {
		if got := Differs(test.before, test.after); got != test.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}
