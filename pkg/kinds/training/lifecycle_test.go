package training

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	kubeflowv1 "github.com/flotilla-federation/flotilla/pkg/apis/external/kubeflow/v1"
)

var epoch = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)

// world is a job with its pods and Services, on which plans take effect at once.
type world struct {
	t        *testing.T
	job      *Job
	pods     []*corev1.Pod
	services []*corev1.Service
	now      time.Time
}

func start(t *testing.T, kind *Kind, spec string) *world {
	w := &world{t: t, job: read(t, kind, spec), now: epoch}
	w.step()
	return w
}

func (w *world) step() Plan {
	plan := Decide(w.job, w.pods, w.services, w.now)
	w.job.Status = plan.Status
	w.pods = slices.DeleteFunc(w.pods, func(pod *corev1.Pod) bool {
		return slices.Contains(slices.Concat(plan.DeletePods, plan.RestartPods), pod)
	})
	w.services = slices.DeleteFunc(w.services, func(service *corev1.Service) bool { return slices.Contains(plan.DeleteServices, service) })
	for _, r := range plan.CreatePods {
		w.pods = append(w.pods, build(w.t, w.job, "", r.Role.Type, r.Index))
	}
	for _, r := range plan.CreateServices {
		service, _ := NewBuilder(w.job, "").Service(r)
		w.services = append(w.services, service)
	}
	return plan
}

type change func(*corev1.Pod)

func (w *world) apply(changes map[string]change) {
	for _, pod := range w.pods {
		if change := changes[strings.TrimPrefix(pod.Name, "j-")]; change != nil {
			change(pod)
		}
	}
}

func phase(p corev1.PodPhase) change {
	return func(pod *corev1.Pod) { pod.Status = corev1.PodStatus{Phase: p} }
}

func restarted(times int32) change {
	return func(pod *corev1.Pod) {
		pod.Status = corev1.PodStatus{Phase: corev1.PodRunning, InitContainerStatuses: []corev1.ContainerStatus{{RestartCount: times}}}
	}
}

// exit ends the main container so many seconds after the epoch.
func exit(code int32, second time.Duration) change {
	return func(pod *corev1.Pod) {
		ended := &corev1.ContainerStateTerminated{ExitCode: code, FinishedAt: metav1.NewTime(epoch.Add(second * time.Second))}
		pod.Status = corev1.PodStatus{Phase: corev1.PodFailed, ContainerStatuses: []corev1.ContainerStatus{
			{Name: pod.Spec.Containers[0].Name, State: corev1.ContainerState{Terminated: ended}},
		}}
		if code == 0 {
			pod.Status.Phase = corev1.PodSucceeded
		}
	}
}

// deleted asks for the pod's deletion 5 seconds after the epoch.
func deleted(then change) change {
	return func(pod *corev1.Pod) {
		then(pod)
		pod.DeletionTimestamp, pod.DeletionGracePeriodSeconds = new(metav1.NewTime(epoch.Add(35*time.Second))), new(int64(30))
	}
}

// String gives the conditions, the active, succeeded and failed pods of each role, and the pods and Services left.
func (w *world) String() string {
	var parts []string
	for _, c := range w.job.Status.Conditions[1:] {
		parts = append(parts, map[corev1.ConditionStatus]string{corev1.ConditionFalse: "!"}[c.Status]+string(c.Type))
	}
	for _, role := range w.job.Roles {
		counts := w.job.Status.ReplicaStatuses[role.Type]
		parts = append(parts, fmt.Sprintf("%s=%d/%d/%d", role.Name(), counts.Active, counts.Succeeded, counts.Failed))
	}
	return fmt.Sprintf("%s left=%d/%d", strings.Join(parts, " "), len(w.pods), len(w.services))
}

func TestDecide(t *testing.T) {
	type pods = map[string]change
	const (
		two   = "tfReplicaSpecs: {Worker: {replicas: 2, $T}}, "
		chief = "tfReplicaSpecs: {Chief: {$T}, Worker: {$T}}, "
		ps    = "tfReplicaSpecs: {PS: {$T}, Worker: {$T}}, "
	)
	one := func(policy string) string { return "tfReplicaSpecs: {Worker: {restartPolicy: " + policy + ", $T}}, " }
	run := phase(corev1.PodRunning)
	for _, tc := range []struct {
		name, spec string
		pods       pods
		want       string
	}{
		{"pending pods are not counted", two, nil, "worker=0/0/0 left=2/2"},
		{"any worker makes it run", two, pods{"worker-1": run}, "Running worker=1/0/0 left=2/2"},
		{"only its chief makes it run", chief, pods{"worker-0": run}, "chief=0/0/0 worker=1/0/0 left=2/2"},
		{"worker 0 decides", two, pods{"worker-0": exit(0, 1), "worker-1": run}, "Succeeded worker=0/2/0 left=2/2"},
		{"worker 1 does not", two, pods{"worker-0": run, "worker-1": exit(0, 1)}, "Running worker=1/1/0 left=2/2"},
		{"nor worker 0 without a code", two, pods{"worker-0": phase(corev1.PodSucceeded)}, "worker=0/1/0 left=2/2"},
		{"nor under AllWorkers", two + "successPolicy: AllWorkers", pods{"worker-0": exit(0, 1)}, "worker=0/1/0 left=2/2"},
		{"nor beside a chief", chief, pods{"worker-0": exit(0, 1)}, "chief=0/0/0 worker=0/1/0 left=2/2"},
		{"nor a PS", ps, pods{"ps-0": exit(0, 1)}, "ps=0/1/0 worker=0/0/0 left=2/2"},
		{"a PS can fail it", ps, pods{"ps-0": exit(1, 1), "worker-0": run}, "Failed ps=0/0/1 worker=1/0/0 left=2/2"},
		{"a failure after the success", chief, pods{"chief-0": exit(0, 1), "worker-0": exit(1, 2)}, "Succeeded chief=0/1/0 worker=0/0/1 left=2/2"},
		{"a failure before it", chief, pods{"chief-0": exit(0, 2), "worker-0": exit(1, 1)}, "Failed chief=0/1/0 worker=0/0/1 left=2/2"},
		{"a failure at an unknown time", chief, pods{"chief-0": exit(0, 2), "worker-0": phase(corev1.PodFailed)}, "Failed chief=0/1/0 worker=0/0/1 left=2/2"},
		{"a dynamic worker fails alone", two + "enableDynamicWorker: true", pods{"worker-0": run, "worker-1": exit(1, 1)}, "Running worker=1/0/1 left=2/2"},
		{"Always", one("Always"), pods{"worker-0": exit(1, 1)}, "Restarting worker=0/0/1 left=0/1"},
		{"OnFailure", one("OnFailure"), pods{"worker-0": exit(1, 1)}, "Restarting worker=0/0/1 left=0/1"},
		{"ExitCode 128", one("ExitCode"), pods{"worker-0": exit(128, 1)}, "Restarting worker=0/0/1 left=0/1"},
		{"ExitCode 127", one("ExitCode"), pods{"worker-0": exit(127, 1)}, "Failed worker=0/0/1 left=1/1"},
		{"ExitCode with none", one("ExitCode"), pods{"worker-0": phase(corev1.PodFailed)}, "Restarting worker=0/0/1 left=0/1"},
		{"ExitCode on being evicted", one("ExitCode"), pods{"worker-0": deleted(exit(1, 6))}, "Restarting worker=0/0/1 left=1/1"},
		{"deleted while running", one("Never"), pods{"worker-0": deleted(run)}, "Failed worker=0/0/1 left=1/1"},
		{"exits with 0 on being evicted", one("OnFailure"), pods{"worker-0": deleted(exit(0, 6))}, "Restarting worker=0/0/1 left=1/1"},
		{"deleted after its success", one("Never"), pods{"worker-0": deleted(exit(0, 1))}, "Succeeded worker=0/1/0 left=1/1"},
		{"Running cleans pending pods", two + "runPolicy: {cleanPodPolicy: Running}", pods{"worker-0": exit(0, 1)}, "Succeeded worker=0/1/0 left=1/1"},
		{"before the deadline", two + "runPolicy: {activeDeadlineSeconds: 11}", pods{"worker-0": run}, "Running worker=1/0/0 left=2/2"},
		{"at the deadline", two + "runPolicy: {activeDeadlineSeconds: 10}", pods{"worker-0": run}, "Failed worker=0/0/0 left=0/0"},
		{"a deadline beyond all time", two + "runPolicy: {activeDeadlineSeconds: 9223372036854775807}", nil, "worker=0/0/0 left=2/2"},
		{"done in time, seen late", two + "runPolicy: {activeDeadlineSeconds: 5}", pods{"worker-0": exit(0, 4)}, "Succeeded worker=0/1/0 left=2/2"},
		{"done too late", two + "runPolicy: {activeDeadlineSeconds: 5}", pods{"worker-0": exit(0, 6)}, "Failed worker=0/1/0 left=0/0"},
		{"below the back-off limit", one("Always") + "runPolicy: {backoffLimit: 2}", pods{"worker-0": restarted(1)}, "Running worker=1/0/0 left=1/1"},
		{"at the back-off limit", one("Always") + "runPolicy: {backoffLimit: 2}", pods{"worker-0": restarted(2)}, "Failed worker=0/0/0 left=0/0"},
		{"Never has no restarts", one("Never") + "runPolicy: {backoffLimit: 1}", pods{"worker-0": restarted(2)}, "Running worker=1/0/0 left=1/1"},
		{"limit 0 with no restart", one("Always") + "runPolicy: {backoffLimit: 0}", pods{"worker-0": run}, "Running worker=1/0/0 left=1/1"},
		{"limit 0 with one", one("Always") + "runPolicy: {backoffLimit: 0}", pods{"worker-0": restarted(1)}, "Failed worker=0/0/0 left=0/0"},
		{"limit 0 with a failed pod", one("ExitCode") + "runPolicy: {backoffLimit: 0}", pods{"worker-0": exit(137, 1)}, "Failed worker=0/0/1 left=0/0"},
		{"born suspended", two + "runPolicy: {suspend: true, activeDeadlineSeconds: 1}", nil, "Suspended worker=0/0/0 left=0/0"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			w := start(t, TFJob, tc.spec)
			w.apply(tc.pods)
			w.now = epoch.Add(10 * time.Second)
			w.step()
			same(t, "outcome", w.String(), tc.want)
		})
	}
}

func TestAPyTorchJobWithoutMasterWaitsForAllWorkers(t *testing.T) {
	w := start(t, PyTorchJob, "pytorchReplicaSpecs: {Worker: {replicas: 2, $T}}")
	for i, want := range []string{"worker=0/1/0 left=2/2", "Succeeded worker=0/2/0 left=2/2"} {
		exit(0, 1)(w.pods[i])
		w.step()
		same(t, "outcome", w.String(), want)
	}
}

func TestConditionsAndEventsOfAWholeLife(t *testing.T) {
	w := &world{t: t, now: epoch, job: read(t, TFJob, `runPolicy: {activeDeadlineSeconds: 100, ttlSecondsAfterFinished: 5}, `+
		`tfReplicaSpecs: {Worker: {restartPolicy: OnFailure, template: {spec: {restartPolicy: Never, containers: [{name: tensorflow, image: i}]}}}}`)}
	pod := func(c change) func() { return func() { c(w.pods[0]) } }
	suspend := func(on bool) func() { return func() { w.job.RunPolicy.Suspend = &on } }
	const replaced = "Warning SettedPodTemplateRestartPolicy"
	for i, step := range []struct {
		do                 func()
		conditions, events string
		message            string
		wake               time.Duration
	}{
		{func() {}, "", replaced, "TFJob j is created.", 100},
		{pod(phase(corev1.PodRunning)), "Running", "", "TFJob n/j is running.", 100},
		{pod(exit(1, 2)), "Restarting", "Warning TFJobRestarting", "job j is restarting because Worker replica(s) failed.", 100},
		{func() {}, "Restarting", replaced, "job j is restarting because Worker replica(s) failed.", 100},
		{pod(phase(corev1.PodRunning)), "Running", "", "TFJob n/j is running.", 100},
		{suspend(true), "!Running Suspended", "Normal TFJobSuspended", "TFJob j is suspended.", 0},
		{suspend(false), "!Running !Suspended", "Normal TFJobResumed " + replaced, "TFJob j is resumed.", 106},
		{pod(phase(corev1.PodRunning)), "!Suspended Running", "", "TFJob n/j is running.", 106},
		{pod(exit(0, 8)), "!Suspended !Running Succeeded", "Normal TFJobSucceeded", "TFJob n/j successfully completed.", 13},
		{pod(exit(1, 9)), "!Suspended !Running Succeeded", "", "TFJob n/j successfully completed.", 13},
	} {
		step.do()
		w.now = epoch.Add(time.Duration(i) * time.Second)
		plan := w.step()
		var events []string
		for _, event := range plan.Events {
			events = append(events, event.Type, event.Reason)
		}
		conditions, _, _ := strings.Cut(w.String(), "worker=")
		same(t, fmt.Sprint("step ", i),
			[]string{strings.TrimSpace(conditions), strings.Join(events, " "), plan.Status.Conditions[len(plan.Status.Conditions)-1].Message},
			[]string{step.conditions, step.events, step.message})
		same(t, fmt.Sprint("wake after step ", i), max(plan.Wake.Sub(epoch), 0), step.wake*time.Second)
	}
}

func TestNothingIsDoneForAJobThatIsBeingDeleted(t *testing.T) {
	w := start(t, TFJob, "tfReplicaSpecs: {Worker: {replicas: 2, $T}}")
	w.job.DeletionTimestamp = new(metav1.NewTime(epoch))
	deleted(phase(corev1.PodRunning))(w.pods[0])
	same(t, "plan", Decide(w.job, w.pods[:1], nil, epoch), Plan{Status: w.job.Status})
}

func TestTTL(t *testing.T) {
	for _, tc := range []struct {
		name, policy     string
		completed        *metav1.Time
		deleted, failure bool
	}{
		{name: "none", completed: new(metav1.NewTime(epoch.AddDate(-1, 0, 0)))},
		{name: "no completionTime", policy: "ttlSecondsAfterFinished: 10", failure: true},
		{name: "long past", policy: "ttlSecondsAfterFinished: 180", completed: new(metav1.NewTime(epoch.AddDate(0, 0, -1))), deleted: true},
		{name: "zero", policy: "ttlSecondsAfterFinished: 0", completed: new(metav1.NewTime(epoch)), deleted: true},
		{name: "not yet", policy: "ttlSecondsAfterFinished: 1", completed: new(metav1.NewTime(epoch))},
		{name: "suspended", policy: "ttlSecondsAfterFinished: 0, suspend: true", completed: new(metav1.NewTime(epoch))},
	} {
		t.Run(tc.name, func(t *testing.T) {
			job := read(t, TFJob, "tfReplicaSpecs: {Worker: {$T}}, runPolicy: {"+tc.policy+"}")
			job.Status = kubeflowv1.JobStatus{CompletionTime: tc.completed, Conditions: []kubeflowv1.JobCondition{{Type: kubeflowv1.Succeeded, Status: corev1.ConditionTrue}}}
			_, _, err := Expiry(job.RunPolicy, job.Status)
			plan := Decide(job, nil, nil, epoch)
			same(t, "deleted, error, Event", []bool{plan.DeleteJob, err != nil, len(plan.Events) > 0}, []bool{tc.deleted, tc.failure, tc.failure})
		})
	}
}

// A controller may die right after it has stored a status. The next must then do just what the first meant to.
func TestAPlanSurvivesACrashAndAnEndIsFinal(t *testing.T) {
	changes := []change{phase(corev1.PodRunning), phase(corev1.PodRunning), restarted(1), exit(0, 1), exit(1, 2), exit(137, 3)}
	for seed := range uint64(100) {
		random := rand.New(rand.NewPCG(seed, 0))
		pick := func(from ...string) string { return from[random.IntN(len(from))] }
		w := start(t, TFJob, fmt.Sprintf(
			"enableDynamicWorker: %s, runPolicy: {cleanPodPolicy: %s, %s}, tfReplicaSpecs: {%s: {restartPolicy: Always, $T}, Worker: {replicas: 3, restartPolicy: %s, $T}}",
			pick("true", "false"), pick("All", "Running", "None"), pick("", "backoffLimit: 0", "backoffLimit: 2", "activeDeadlineSeconds: 9"),
			pick("PS", "Chief"), pick("Never", "OnFailure", "ExitCode")))
		for range 15 {
			w.now = w.now.Add(time.Second)
			if len(w.pods) > 0 {
				changes[random.IntN(len(changes))](w.pods[random.IntN(len(w.pods))])
			}
			w.job.RunPolicy.Suspend = new(random.IntN(8) == 0)
			before, first := w.job.Status, Decide(w.job, w.pods, w.services, w.now)
			if Finished(before) {
				same(t, fmt.Sprint("final status with seed ", seed), first.Status, before)
			}
			if (Finished(first.Status) || *w.job.RunPolicy.Suspend) && len(first.CreatePods) > 0 {
				t.Errorf("seed %d: pods for a job that does not run", seed)
			}
			w.job.Status = first.Status
			second := w.step()
			first.Events, second.Events = nil, nil
			if same(t, fmt.Sprint("plan with seed ", seed), second, first); t.Failed() {
				return
			}
		}
	}
}
