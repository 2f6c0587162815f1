package customkind

import (
	"fmt"
	"testing"

	"k8s.io/apimachinery/pkg/runtime/schema"

	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
	workv1alpha2 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha2"
)

// withStatus is a version of a CRD whose status has this schema.
func withStatus(status string) string {
	return scalable + `, schema: {openAPIV3Schema: {type: object, properties: {status: {type: object, ` + status + `}}}}`
}

var standard = withStatus(`properties: {size: {type: integer}, readyReplicas: {type: integer}, observedGeneration: {type: integer},
	conditions: {type: array, items: {type: object, properties: {type: {type: string}, status: {type: string}, reason: {type: string},
	message: {type: string}, lastTransitionTime: {type: string}, observedGeneration: {type: integer}}}}}`)

func reporting(kind, status string) string {
	return fmt.Sprintf(`status: {conditions: [{type: %s, status: "%s", reason: Own}]}`, kind, status)
}

func TestTheScaleSubresourceDivides(t *testing.T) {
	rules := rulesOf(widget, scalable)
	template := object(widget, `spec: {size: 6, template: {spec: {containers: [{resources: {requests: {cpu: 1}}}]}}}`)
	workload := must(rules.WorkloadOf(template))
	expect(t, `count: 6, needs: {resourceRequest: {cpu: "1"}}`, map[string]any{"count": workload.Replicas, "needs": workload.Requirements})
	expect(t, `size: 2`, must(rules.Revise(object(widget, `spec: {size: 6}`), workv1alpha2.TargetCluster{Replicas: 2})).Object["spec"])
	if got := must(rules.WorkloadOf(object(widget, `spec: {}`))); got != nil {
		t.Errorf("an object with no count asks for %+v", got)
	}

	const two = `status: {size: 2, readyReplicas: 2, observedGeneration: 2}`
	rules = rulesOf(widget, standard)
	fleet := fleetOf(rules, widget, two, two)
	expect(t, `size: 4, readyReplicas: 4, observedGeneration: 2`, aggregated(t, rules, object(widget, ``), fleet))
	fleet.Members[1].Unreachable = true
	expect(t, `size: 4, readyReplicas: 2, observedGeneration: 1`, aggregated(t, rules, object(widget, `status: {observedGeneration: 1}`), fleet))
}

func TestConditionsAreMerged(t *testing.T) {
	const stale = `status: {conditions: [{type: Ready, status: "True", reason: Own, observedGeneration: 1}]}`
	ready, rules := reporting("Ready", "True"), rulesOf(widget, standard)
	for _, tc := range []struct {
		copies []string
		want   string
	}{
		{[]string{ready, ready}, `type: Ready, status: "True", reason: Own, message: On every cluster.`},
		{[]string{ready, stale, ``}, `type: Ready, status: "False", reason: WaitingForClusters, message: "Waiting for m2, m3."`},
		{[]string{ready, `status: {conditions: [{type: Ready, status: "False", reason: NoDisk, message: It is full.}]}`},
			`type: Ready, status: "False", reason: NoDisk, message: "Waiting for m2. m2: It is full."`},
		{[]string{reporting("Stalled", "False"), reporting("Stalled", "True")}, `type: Stalled, status: "True", reason: Own, message: On m2.`},
		{[]string{reporting("Synced", "False"), reporting("Synced", "False")}, `type: Synced, status: "False", reason: Own, message: On every cluster.`},
		{[]string{reporting("Synced", "True"), reporting("Synced", "False"), ``},
			`type: Synced, status: Unknown, reason: WaitingForClusters, message: True on m1. False on m2. Not reported on m3.`},
	} {
		expect(t, `conditions: [{observedGeneration: 2, lastTransitionTime: "2030-01-01T12:00:00Z", `+tc.want+`}]`,
			aggregated(t, rules, object(widget, ``), fleetOf(rules, widget, tc.copies...)))
	}

	stored := object(widget, `status: {conditions: [{type: Ready, status: "True", reason: Own}, {type: Stalled, status: "True"}]}`)
	expect(t, `conditions: [{type: Ready, status: "False", reason: WaitingForClusters, observedGeneration: 2,
		lastTransitionTime: "2030-01-01T12:00:00Z", message: Not everything has a cluster; the binding says why.}]`,
		aggregated(t, rules, stored, fleetOf(rules, widget)))
}

func TestTheStatusKeepsToTheSchema(t *testing.T) {
	rules := rulesOf(widget, withStatus(`required: [phase, size], properties: {phase: {type: string}, size: {type: integer},
		mode: {type: string, default: usual}, conditions: {type: array, items: {type: object, required: [lastProbeTime], properties: {
		type: {type: string}, status: {type: string}, lastProbeTime: {type: string}, reason: {type: string, enum: [Own]}, message: {type: string, maxLength: 7}}}}}`))
	fleet := fleetOf(rules, widget, `status: {phase: Up, size: 1, conditions: [{type: Ready, status: "True", reason: Own}]}`, ``)
	expect(t, `phase: Up, size: 1, mode: usual,
		conditions: [{type: Ready, status: "False", reason: Own, message: Waiting, lastProbeTime: "2030-01-01T12:00:00Z"}]`,
		aggregated(t, rules, object(widget, ``), fleet))
	if got := aggregated(t, rules, object(widget, ``), fleetOf(rules, widget, ``)); got != nil {
		t.Errorf("wrote %v before any member reported", got)
	}
}

var (
	flink   = schema.GroupVersionKind{Group: "flink.apache.org", Version: "v1beta1", Kind: "FlinkDeployment"}
	volcano = schema.GroupVersionKind{Group: "batch.volcano.sh", Version: "v1alpha1", Kind: "Job"}
)

func TestHealth(t *testing.T) {
	for _, tc := range []struct {
		kind     schema.GroupVersionKind
		observed string
		want     workv1alpha1.Health
	}{
		{widget, reporting("Ready", "True"), workv1alpha1.Healthy},
		{widget, reporting("Available", "False"), workv1alpha1.Unhealthy},
		{widget, `status: {observedGeneration: 1, conditions: [{type: Ready, status: "True"}]}`, workv1alpha1.Unhealthy},
		{widget, reporting("Accepted", "False"), workv1alpha1.Healthy},
		{widget, `spec: {}`, workv1alpha1.HealthUnknown},
		{flink, `spec: {job: {}}, status: {jobStatus: {state: RUNNING}}`, workv1alpha1.Healthy},
		{flink, `spec: {job: {}}, status: {jobManagerDeploymentStatus: READY, jobStatus: {state: RESTARTING}}`, workv1alpha1.Unhealthy},
		{flink, `status: {jobManagerDeploymentStatus: READY}`, workv1alpha1.Healthy},
		{volcano, `status: {state: {phase: Completed}}`, workv1alpha1.Healthy},
		{volcano, `status: {state: {phase: Pending}}`, workv1alpha1.Unhealthy},
	} {
		if got := fleetOf(rulesOf(tc.kind, standard), tc.kind, tc.observed).Members[0].Health; got != tc.want {
			t.Errorf("%s with %s is %s, want %s", tc.kind.Kind, tc.observed, got, tc.want)
		}
	}
}

func TestBundledComponents(t *testing.T) {
	for _, tc := range []struct {
		kind       schema.GroupVersionKind
		spec, want string
	}{
		{flink, `job: {parallelism: 5}, flinkConfiguration: {taskmanager.numberOfTaskSlots: "2"}, podTemplate: {spec: {priorityClassName: high}},
			jobManager: {resource: {cpu: 0.5, memory: 2048m}}, taskManager: {resource: {cpu: 2, memory: 1Gi}, podTemplate: {spec: {nodeSelector: {k: v}}}}`,
			`{name: jobmanager, replicas: 1, replicaRequirements: {priorityClassName: high, resourceRequest: {cpu: 500m, memory: 2Gi}}},
			{name: taskmanager, replicas: 3, replicaRequirements: {priorityClassName: high, nodeClaim: {nodeSelector: {k: v}}, resourceRequest: {cpu: "2", memory: 1Gi}}}`},
		{flink, `job: {parallelism: 5}, jobManager: {replicas: 2}, taskManager: {replicas: 4}`, `{name: jobmanager, replicas: 2}, {name: taskmanager, replicas: 4}`},
		{volcano, `tasks: [{name: ps, replicas: 5, minAvailable: 2, template: {spec: {containers: [{resources: {requests: {cpu: 1}}}]}}}, {replicas: 3}]`,
			`{name: ps, replicas: 2, replicaRequirements: {resourceRequest: {cpu: "1"}}}, {name: default1, replicas: 3}`},
	} {
		workload := must(rulesOf(tc.kind, scalable).WorkloadOf(object(tc.kind, "spec: {"+tc.spec+"}")))
		expect(t, "all: ["+tc.want+"]", map[string]any{"all": workload.Components})
	}
}

func TestBundledDependencies(t *testing.T) {
	const pod = `{spec: {containers: [{envFrom: [{configMapRef: {name: settings}}]}]}}`
	for _, tc := range []struct {
		kind       schema.GroupVersionKind
		spec, want string
	}{
		{flink, `serviceAccount: flink, podTemplate: ` + pod + `, taskManager: {podTemplate: ` + pod + `}`, "ServiceAccount/flink ConfigMap/settings "},
		{volcano, `tasks: [{name: empty}, {template: ` + pod + `}]`, "ConfigMap/settings "},
	} {
		got := ""
		for _, needed := range must(rulesOf(tc.kind, scalable).Dependencies(object(tc.kind, "spec: {"+tc.spec+"}"))) {
			got += needed.Kind + "/" + needed.Name + " "
		}
		if got != tc.want {
			t.Errorf("%s needs %q, want %q", tc.kind.Kind, got, tc.want)
		}
	}
}

func TestBundledStatusIsThatOfTheLeastAdvancedCopy(t *testing.T) {
	rules := rulesOf(volcano, scalable)
	fleet := fleetOf(rules, volcano, `status: {state: {phase: Running}, running: 3}`, `status: {state: {phase: Pending}, running: 1, pending: 2}`)
	expect(t, `state: {phase: Pending}, running: 4, pending: 2`, aggregated(t, rules, object(volcano, ``), fleet))
}
