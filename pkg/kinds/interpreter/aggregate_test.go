package interpreter

import (
	"slices"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	workv1alpha2 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha2"
)

// history is a template at generation 1, and its status after each change in the fleet.
type history struct {
	name, kind, spec string
	steps            []step
}

type step struct {
	copies []string
	// down is the cluster that is unreachable.
	down  string
	fleet Fleet
	// want is the status without its conditions. holds are the types of those that are true.
	want  string
	holds []string
}

func (s step) fleetOf(t *testing.T, kind string) Fleet {
	fleet := s.fleet
	fleet.Now, fleet.Members = noon, members(t, kind, s.copies...)
	for i := range fleet.Members {
		fleet.Members[i].Unreachable = fleet.Members[i].Cluster == s.down
	}
	return fleet
}

func (s step) check(t *testing.T, template *unstructured.Unstructured) {
	t.Helper()
	status := Fields(template.Object).Child("status")
	var holds []string
	for _, c := range status.List("conditions") {
		if AsFields(c).Text("status") == "True" {
			holds = append(holds, AsFields(c).Text("type"))
		}
	}
	expectEqual(t, "true conditions", s.holds, holds)
	expectEqual(t, "status", Fields(parse(t, s.want)), status.Without("conditions").FilledFrom(nil))
}

func TestAggregate(t *testing.T) {
	for _, h := range slices.Concat(appsHistories, jobHistories, otherHistories) {
		t.Run(h.kind+" "+h.name, func(t *testing.T) {
			template := object(t, h.kind, `metadata: {generation: 1}, spec: {`+h.spec+`}`)
			for _, s := range h.steps {
				template = aggregated(t, template, s.fleetOf(t, h.kind))
				s.check(t, template)
			}
		})
	}
}

func TestUnlistedKindsKeepTheirStatus(t *testing.T) {
	for _, kind := range []string{"Namespace", "Widget"} {
		fleet := Fleet{Members: members(t, kind, `status: {phase: Terminating}`)}
		if _, changed, err := BuiltIn.Aggregate(object(t, kind, `status: {phase: Active}`), fleet); changed || err != nil {
			t.Errorf("%s: got %v, %v, want no change", kind, changed, err)
		}
	}
}

var appsHistories = []history{
	{"divided", "Deployment", `replicas: 4`, []step{
		{copies: []string{pods(1, 2, 2, 2, 2), pods(1, 2, 2, 2, 2)}, holds: []string{"Available", "Progressing"},
			want: `observedGeneration: 1, replicas: 4, updatedReplicas: 4, readyReplicas: 4, availableReplicas: 4`},
		{copies: []string{pods(1, 2, 2, 2, 2), pods(1, 2, 2, 2, 1, "unavailableReplicas: 1")}, down: "m1", holds: []string{"Progressing"},
			want: `observedGeneration: 1, replicas: 4, updatedReplicas: 4, readyReplicas: 1, availableReplicas: 1, unavailableReplicas: 3`},
	}},
	{"duplicated", "Deployment", `replicas: 2`, []step{
		{copies: []string{pods(1, 2, 2, 2, 2), pods(1, 2, 0, 0, 0)}, holds: []string{"Progressing"},
			want: `replicas: 2, updatedReplicas: 2, readyReplicas: 2, availableReplicas: 2`},
		{copies: []string{pods(1, 2, 2, 2, 2), pods(1, 2, 3, 1, 2)}, fleet: Fleet{LeastAdvanced: true}, holds: []string{"Progressing"},
			want: `observedGeneration: 1, replicas: 3, updatedReplicas: 1, readyReplicas: 2, availableReplicas: 2`},
	}},
	{"members name their revisions differently", "StatefulSet", `replicas: 2`, []step{
		{copies: []string{pods(1, 1, 1, 1, 1), pods(1, 1, 1, 0, 1, "currentReplicas: 1")},
			want: `observedGeneration: 1, replicas: 2, updatedReplicas: 1, currentReplicas: 1, readyReplicas: 2, availableReplicas: 2, currentRevision: old, updateRevision: new`},
		{copies: []string{pods(1, 1, 1, 1, 1), from(1) + `status: {observedGeneration: 7, replicas: 1, updatedReplicas: 1, readyReplicas: 1,
			availableReplicas: 1, currentRevision: other, updateRevision: other}`},
			want: `observedGeneration: 1, replicas: 2, updatedReplicas: 2, readyReplicas: 2, availableReplicas: 2, currentRevision: new, updateRevision: new`},
	}},
	{"sums", "ReplicaSet", `replicas: 4`, []step{
		{copies: []string{pods(1, 2, 2, 0, 2, "fullyLabeledReplicas: 2"), pods(1, 2, 2, 0, 1, "fullyLabeledReplicas: 2")},
			want: `observedGeneration: 1, replicas: 4, fullyLabeledReplicas: 4, readyReplicas: 3, availableReplicas: 3`},
	}},
	{"sums", "DaemonSet", ``, []step{
		{copies: []string{pods(1, 2, 2, 2, 2, "currentNumberScheduled: 2"), pods(1, 3, 3, 3, 3, "currentNumberScheduled: 3, numberMisscheduled: 1")}, down: "m2",
			want: `desiredNumberScheduled: 5, currentNumberScheduled: 5, numberMisscheduled: 1, updatedNumberScheduled: 5, numberReady: 2, numberAvailable: 2, numberUnavailable: 3`},
	}},
}

const (
	t1, t2, t3, tNow = `"2030-01-01T01:00:00Z"`, `"2030-01-01T02:00:00Z"`, `"2030-01-01T03:00:00Z"`, `"2030-01-01T12:00:00Z"`

	noPods       = `ready: 0, terminating: 0, `
	jobSucceeded = `conditions: [{type: Complete, status: "True"}]`
	jobFailed    = `conditions: [{type: Failed, status: "True", reason: BackoffLimitExceeded}]`
	jobPaused    = `status: {conditions: [{type: Suspended, status: "True"}]}`
	twoDone      = `status: {succeeded: 2, startTime: ` + t2 + `, completionTime: ` + t3 + `, ` + jobSucceeded + `}`
)

var (
	complete = []string{"SuccessCriteriaMet", "Complete"}
	failed   = []string{"FailureTarget", "Failed"}
)

var jobHistories = []history{
	{"an earlier starter reports later", "Job", `parallelism: 4, completions: 4`, []step{
		{copies: []string{twoDone, ""}, want: `succeeded: 2`},
		{copies: []string{twoDone, `status: {active: 2, ready: 2, startTime: ` + t1 + `}`}, want: `succeeded: 2, active: 2, ready: 2, terminating: 0, startTime: ` + t1},
		{copies: []string{twoDone, `status: {active: 2, ready: 2, startTime: ` + t1 + `}`}, down: "m2", want: noPods + `succeeded: 2, active: 2, startTime: ` + t1},
		{copies: []string{twoDone, twoDone}, down: "m1", holds: complete, want: noPods + `succeeded: 4, startTime: ` + t1 + `, completionTime: ` + t3},
		{copies: []string{`status: {failed: 1, ` + jobFailed + `}`}, holds: complete, want: noPods + `succeeded: 4, startTime: ` + t1 + `, completionTime: ` + t3},
	}},
	{"one fails while one runs and one has not started", "Job", `parallelism: 6, completions: 6`, []step{
		{copies: []string{`status: {active: 2, ready: 1, terminating: 1, startTime: ` + t2 + `}`, `status: {failed: 3, startTime: ` + t1 + `, ` + jobFailed + `}`, ""},
			holds: failed, want: noPods + `failed: 3, startTime: ` + t1},
	}},
	{"fails with no start", "Job", `completions: 1`, []step{
		{copies: []string{`status: {` + jobFailed + `}`}, holds: failed, want: noPods + `startTime: ` + tNow},
	}},
	{"a cluster is replaced by one whose clock is behind", "Job", `parallelism: 2, completions: 4`, []step{
		{copies: []string{`status: {succeeded: 2, failed: 1, startTime: ` + t3 + `}`}, want: `succeeded: 2, failed: 1, startTime: ` + t3},
		{fleet: Fleet{Incomplete: true}, want: `succeeded: 2, failed: 1, startTime: ` + t3},
		{copies: []string{`status: {succeeded: 2, startTime: ` + t1 + `, completionTime: ` + t2 + `, ` + jobSucceeded + `}`},
			fleet: Fleet{Incomplete: true, Retired: workv1alpha2.PodCounts{Succeeded: 2, Failed: 1}},
			holds: complete, want: noPods + `succeeded: 4, failed: 1, startTime: ` + t3 + `, completionTime: ` + t3},
	}},
	{"a share has no cluster", "Job", `parallelism: 4, completions: 4`, []step{
		{copies: []string{twoDone}, want: `succeeded: 2, startTime: ` + t2},
		{fleet: Fleet{Retired: workv1alpha2.PodCounts{Succeeded: 4}}, holds: complete, want: noPods + `succeeded: 4, startTime: ` + t2 + `, completionTime: ` + tNow},
	}},
	{"duplicated", "Job", `completions: 2`, []step{
		{copies: []string{twoDone, `status: {succeeded: 1}`}, fleet: Fleet{Duplicated: true}, want: `succeeded: 3`},
		{fleet: Fleet{Duplicated: true}, want: `succeeded: 3`},
		{copies: []string{twoDone, twoDone}, fleet: Fleet{Duplicated: true}, holds: complete, want: noPods + `succeeded: 4, startTime: ` + t2 + `, completionTime: ` + t3},
	}},
	{"work queue", "Job", `parallelism: 4`, []step{
		{},
		{copies: []string{twoDone}, fleet: Fleet{Incomplete: true}, want: `succeeded: 2, startTime: ` + t2},
		{copies: []string{twoDone}, holds: complete, want: noPods + `succeeded: 2, startTime: ` + t2 + `, completionTime: ` + t3},
	}},
	{"nothing to run", "Job", `completions: 0`, []step{{holds: complete, want: noPods + `startTime: ` + tNow + `, completionTime: ` + tNow}}},
	{"suspended", "Job", `suspend: true, completions: 4`, []step{
		{copies: []string{jobPaused, ""}},
		{copies: []string{jobPaused, twoDone}, holds: []string{"Suspended"}, want: `succeeded: 2`},
	}},
	{"indexed", "Job", `completionMode: Indexed, completions: 4, backoffLimitPerIndex: 1, successPolicy: {rules: [{succeededCount: 2}]}`, []step{
		{copies: []string{`status: {succeeded: 1, failed: 2, completedIndexes: "0", failedIndexes: "3"}`}, want: `succeeded: 1, failed: 2, completedIndexes: "0", failedIndexes: "3"`},
		{copies: []string{`status: {succeeded: 2, completedIndexes: "3-4"}`}, want: `succeeded: 2, failed: 2`},
		{copies: []string{twoDone}, holds: complete, want: noPods + `succeeded: 2, failed: 2, startTime: ` + t2 + `, completionTime: ` + t3},
	}},
}

const (
	podReady = `status: {phase: Running, conditions: [{type: Ready, status: "True"}], containerStatuses: [{name: c, ready: true, state: {running: {startedAt: ` + t1 + `}}}]}`
	exited   = `terminated: {exitCode: 0, reason: Completed, startedAt: ` + t1 + `, finishedAt: ` + t2 + `}`
	unnamed  = `image: "", imageID: "", restartCount: 0, `
	running  = unnamed + `lastState: {}, state: {running: {startedAt: ` + t1 + `}}`
	ended    = unnamed + `ready: false, lastState: {}, state: {` + exited + `}`
)

func podExited(phase string) string {
	return from(1) + `status: {phase: ` + phase + `, containerStatuses: [{name: c, state: {` + exited + `}}]}`
}

var otherHistories = []history{
	{"life", "Pod", `restartPolicy: OnFailure`, []step{
		{copies: []string{from(1) + podReady, ""}, want: `phase: Pending, containerStatuses: [{name: m1/c, ready: true, ` + running + `}]`},
		{copies: []string{podExited("Running")}, want: `observedGeneration: 1, phase: Running, containerStatuses: [
			{name: m1/c, ready: false, ` + unnamed + `state: {waiting: {reason: Completed}}, lastState: {` + exited + `}}]`},
		{copies: []string{from(1) + podReady}, holds: []string{"Ready"}, want: `observedGeneration: 1, phase: Running, containerStatuses: [{name: m1/c, ready: true, ` + running + `}]`},
		{copies: []string{podExited("Succeeded"), from(1) + podReady}, down: "m2",
			want: `observedGeneration: 1, phase: Running, containerStatuses: [{name: m1/c, ` + ended + `}, {name: m2/c, ready: false, ` + running + `}]`},
		{copies: []string{from(1) + podReady, podExited("Succeeded")},
			want: `observedGeneration: 1, phase: Running, containerStatuses: [{name: m1/c, ` + ended + `}, {name: m2/c, ` + ended + `}]`},
		{copies: []string{podExited("Succeeded")}, want: `observedGeneration: 1, phase: Succeeded, containerStatuses: [{name: m1/c, ` + ended + `}]`},
		{want: `observedGeneration: 1, phase: Succeeded, containerStatuses: [{name: m1/c, ` + ended + `}]`},
	}},
	{"one fails", "Pod", ``, []step{{copies: []string{"", `status: {phase: Failed}`}, want: `phase: Failed`}}},
	{"merged", "Service", `type: LoadBalancer`, []step{
		{copies: []string{`status: {loadBalancer: {ingress: [{ip: 192.0.2.2}, {hostname: a.example}]}}`, `status: {loadBalancer: {ingress: [{ip: 192.0.2.2}, {ip: 192.0.2.1, ipMode: Proxy}]}}`},
			want: `loadBalancer: {ingress: [{hostname: a.example}, {ip: 192.0.2.1, ipMode: Proxy}, {ip: 192.0.2.2, ipMode: VIP}]}`},
		{want: `loadBalancer: {}`},
	}},
	{"a load balancer on the member alone", "Service", `type: ClusterIP`, []step{{copies: []string{`status: {loadBalancer: {ingress: [{ip: 192.0.2.2}]}}`}}}},
	{"merged", "Ingress", ``, []step{
		{copies: []string{`status: {loadBalancer: {ingress: [{hostname: b.example}]}}`, `status: {loadBalancer: {ingress: [{hostname: b.example}, {hostname: a.example}]}}`},
			want: `loadBalancer: {ingress: [{hostname: a.example}, {hostname: b.example}]}`},
	}},
	{"runs", "CronJob", ``, []step{
		{copies: []string{`status: {active: [{name: a, resourceVersion: "9"}], lastScheduleTime: ` + t2 + `}`, `status: {active: [{name: b}], lastScheduleTime: ` + t3 + `, lastSuccessfulTime: ` + t1 + `}`},
			want: `active: [{name: a}, {name: b}], lastScheduleTime: ` + t3 + `, lastSuccessfulTime: ` + t1},
		{copies: []string{`status: {lastScheduleTime: ` + t2 + `}`}, want: `lastScheduleTime: ` + t3 + `, lastSuccessfulTime: ` + t1},
	}},
	{"phases", "PersistentVolume", ``, []step{
		{copies: []string{`status: {phase: Bound}`, `status: {phase: Available}`}, want: `phase: Available`},
		{copies: []string{`status: {phase: Bound}`, ``}, want: `phase: Pending`},
		{copies: []string{`status: {phase: Failed}`, ``}, want: `phase: Failed`},
	}},
	{"phases", "PersistentVolumeClaim", ``, []step{
		{copies: []string{`status: {phase: Bound}`, `status: {phase: Bound}`}, want: `phase: Bound`},
		{copies: []string{`status: {phase: Pending}`, `status: {phase: Lost}`}, want: `phase: Lost`},
		{want: `phase: Pending`},
	}},
	{"the smallest capacity", "PersistentVolumeClaim", ``, []step{
		{copies: []string{`status: {phase: Bound, capacity: {storage: 10Gi}}`, `status: {phase: Bound, capacity: {storage: 2Gi}}`}, want: `phase: Bound, capacity: {storage: 2Gi}`},
		{copies: []string{`status: {phase: Pending}`, `status: {phase: Bound, capacity: {storage: 2Gi}}`}, want: `phase: Pending, capacity: {storage: 2Gi}`},
	}},
	{"sums", "PodDisruptionBudget", ``, []step{
		{copies: []string{from(1) + budget, from(1) + budget},
			want: `observedGeneration: 1, currentHealthy: 6, desiredHealthy: 4, expectedPods: 8, disruptionsAllowed: 2, disruptedPods: {m1/p: ` + t1 + `, m2/p: ` + t1 + `}`},
		{copies: []string{from(1) + budget}, down: "m1",
			want: `observedGeneration: 1, currentHealthy: 0, desiredHealthy: 2, expectedPods: 4, disruptionsAllowed: 0, disruptedPods: {m1/p: ` + t1 + `}`},
	}},
	{"sums", "HorizontalPodAutoscaler", ``, []step{
		{copies: []string{`status: {currentReplicas: 1, desiredReplicas: 2}`, `status: {currentReplicas: 3, desiredReplicas: 3}`}, want: `currentReplicas: 4, desiredReplicas: 5`},
	}},
}

const budget = `status: {observedGeneration: 7, currentHealthy: 3, desiredHealthy: 2, expectedPods: 4, disruptionsAllowed: 1, disruptedPods: {p: ` + t1 + `}}`

func TestJobResumesAndNamesItsFailure(t *testing.T) {
	template := object(t, "Job", `spec: {suspend: false}, status: {conditions: [{type: Suspended, status: "True"}]}`)
	fleet := Fleet{Now: noon, Members: members(t, "Job", "", `status: {conditions: [{type: Failed, status: "True", reason: DeadlineExceeded, message: too long}]}`)}
	expectEqual(t, "conditions", map[string]string{
		"Suspended":     "False JobResumed Job resumed",
		"FailureTarget": "True JobFailed The Job failed on m2 (DeadlineExceeded: too long).",
		"Failed":        "True JobFailed The Job failed on m2 (DeadlineExceeded: too long).",
	}, conditionsOf(aggregated(t, template, fleet)))
}
