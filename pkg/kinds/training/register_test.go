package training

import (
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"

	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/kinds/interpreter"
)

var tfJob = TFJob.GroupVersionKind().GroupKind()

var rules = func() interpreter.Rules {
	interpreter.Register(Registrations()...)
	stored := func(status map[string]any) (map[string]any, error) {
		return interpreter.Fields(status).FilledFrom(nil), nil
	}
	return interpreter.Layered(stored, interpreter.Lookup(tfJob).Rules)
}()

// tfJobWith returns a TFJob, given the inside of a YAML flow mapping.
func tfJobWith(body string) *unstructured.Unstructured {
	job := &unstructured.Unstructured{}
	must(0, yaml.Unmarshal([]byte("{"+body+"}"), &job.Object))
	job.SetGroupVersionKind(TFJob.GroupVersionKind())
	return job
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestTheRulesReadEveryReplicaType(t *testing.T) {
	job := tfJobWith(`spec: {runPolicy: {ttlSecondsAfterFinished: 3, backoffLimit: 2}, tfReplicaSpecs: {
		Worker: {replicas: 4, template: {spec: {containers: [{resources: {limits: {nvidia.com/gpu: 2}}}], volumes: [{secret: {secretName: key}}]}}},
		PS: {template: {spec: {volumes: [{secret: {secretName: key}}, {persistentVolumeClaim: {claimName: data}}]}}}}}`)

	workload := must(rules.WorkloadOf(job))
	expectEqual(t, "whole, finished", [2]bool{true, false}, [2]bool{workload.Whole, workload.Finished})
	ps, worker := workload.Components[0], workload.Components[1]
	expectEqual(t, "components", []any{"ps", int32(1), "worker", int32(4), "2"},
		[]any{ps.Name, ps.Replicas, worker.Name, worker.Replicas, worker.ReplicaRequirements.ResourceRequest.Name("nvidia.com/gpu", "").String()})
	expectEqual(t, "dependencies", []interpreter.Dependency{
		{APIVersion: "v1", Kind: "PersistentVolumeClaim", Name: "data"}, {APIVersion: "v1", Kind: "Secret", Name: "key"},
	}, must(rules.Dependencies(job)))
	expectEqual(t, "runPolicy", interpreter.Fields{"backoffLimit": int64(2)}, interpreter.Fields(rules.Strip(job).Object).Child("spec", "runPolicy"))
	expectEqual(t, "runPolicy under another's CRD", interpreter.Fields(job.Object).Child("spec"), interpreter.Fields(interpreter.BuiltIn.Strip(job).Object).Child("spec"))
}

// trainingCopy takes conditions such as "Running" and "!Running".
func trainingCopy(conditions string) string {
	var items []string
	for name := range strings.FieldsSeq(conditions) {
		status := "True"
		if name[0] == '!' {
			name, status = name[1:], "False"
		}
		items = append(items, "{type: "+name+", status: '"+status+"'}")
	}
	return "status: {replicaStatuses: {Worker: {active: 1}}, conditions: [" + strings.Join(items, ", ") + "]}"
}

func TestHealthAndEndOfACopy(t *testing.T) {
	for conditions, want := range map[string]struct {
		health   workv1alpha1.Health
		finished bool
	}{
		"":                           {workv1alpha1.HealthUnknown, false},
		"Created":                    {workv1alpha1.Unhealthy, false},
		"Created Running":            {workv1alpha1.Healthy, false},
		"Created !Running Suspended": {workv1alpha1.Healthy, false},
		"Created !Running Succeeded": {workv1alpha1.Healthy, true},
		"Created !Running Failed":    {workv1alpha1.Unhealthy, true},
	} {
		status, health, err := rules.Reflect(tfJobWith(trainingCopy(conditions)))
		if finished := interpreter.ProgressOf(tfJob, status).Finished; err != nil || health != want.health || finished != want.finished {
			t.Errorf("%q: %s, finished %t, %v; want %v", conditions, health, finished, err, want)
		}
	}
}

func TestTheTemplateMirrorsItsCopyThroughALife(t *testing.T) {
	job := tfJobWith("spec: {}")
	for i, step := range []struct {
		name       string
		suspend    bool
		copy, want string
		active     int32
	}{
		{name: "waiting in a queue", suspend: true, want: "Suspended"},
		{name: "admitted", want: "Suspended"},
		{name: "running", copy: "Created Running", want: "!Suspended Created Running", active: 1},
		{name: "preempted", suspend: true, want: "Created !Running Suspended"},
		{name: "resumed", copy: "Created Running", want: "!Suspended Created Running", active: 1},
		{name: "evicted by failover", want: "!Suspended Created Restarting"},
		{name: "done", copy: "Created !Running Succeeded", want: "!Suspended Created !Running Succeeded", active: 1},
		{name: "an end is final", copy: "Created Running", want: "!Suspended Created !Running Succeeded", active: 1},
	} {
		job.Object = interpreter.Fields(job.Object).With(step.suspend, "spec", "runPolicy", "suspend")
		fleet := interpreter.Fleet{Now: epoch.Add(time.Duration(i) * time.Minute)}
		if step.copy != "" {
			item, _, err := rules.Reflect(tfJobWith(trainingCopy(step.copy)))
			fleet.Members = []interpreter.Member{{Cluster: "m1", Status: must(item, err), Applied: true}}
		}
		status, _, err := rules.Aggregate(job, fleet)
		if err != nil {
			t.Fatalf("%s: %v", step.name, err)
		}
		job.Object = interpreter.Fields(job.Object).With(status, "status")
		typed := must(Read(job)).Status
		var got []string
		for _, c := range typed.Conditions {
			got = append(got, map[bool]string{false: "!"}[c.Status == "True"]+string(c.Type))
		}
		expectEqual(t, step.name, step.want, strings.Join(got, " "))
		expectEqual(t, step.name+": active", step.active, typed.ReplicaStatuses["Worker"].Active)
		expectEqual(t, step.name+": has a completion time", strings.HasSuffix(step.want, "Succeeded"), typed.CompletionTime != nil)
	}
}

func expectEqual(t *testing.T, what string, want, got any) {
	t.Helper()
	same(t, what, got, want)
}
