package interpreter

import (
	"strings"
	"testing"
	"time"

	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
)

var trainingRules = Layered(func(status map[string]any) (map[string]any, error) {
	if status == nil {
		return map[string]any{}, nil
	}
	return status, nil
}, Training(tfJobKind))

func TestTrainingSpec(t *testing.T) {
	job := object(t, "TFJob", `spec: {runPolicy: {ttlSecondsAfterFinished: 3, backoffLimit: 2}, tfReplicaSpecs: {
		Worker: {replicas: 4, template: {spec: {containers: [{resources: {limits: {nvidia.com/gpu: 2}}}], volumes: [{secret: {secretName: key}}]}}},
		PS: {template: {spec: {volumes: [{secret: {secretName: key}}, {persistentVolumeClaim: {claimName: data}}]}}}}}`)

	workload := must(trainingRules.WorkloadOf(job))
	expectEqual(t, "whole, finished", [2]bool{true, false}, [2]bool{workload.Whole, workload.Finished})
	ps, worker := workload.Components[0], workload.Components[1]
	expectEqual(t, "components", []any{"ps", int32(1), "worker", int32(4), "2"},
		[]any{ps.Name, ps.Replicas, worker.Name, worker.Replicas, worker.ReplicaRequirements.ResourceRequest.Name("nvidia.com/gpu", "").String()})
	expectEqual(t, "dependencies", []Dependency{
		{APIVersion: "v1", Kind: "PersistentVolumeClaim", Name: "data"}, {APIVersion: "v1", Kind: "Secret", Name: "key"},
	}, must(trainingRules.Dependencies(job)))
	expectEqual(t, "runPolicy", fields(parse(t, "backoffLimit: 2")), fields(trainingRules.Strip(job).Object).child("spec", "runPolicy"))
	expectEqual(t, "runPolicy under another's CRD", fields(job.Object).child("spec"), fields(BuiltIn.Strip(job).Object).child("spec"))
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

func TestTrainingHealth(t *testing.T) {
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
		status, health, err := trainingRules.Reflect(object(t, "TFJob", trainingCopy(conditions)))
		if finished := ProgressOf(tfJobKind, status).Finished; err != nil || health != want.health || finished != want.finished {
			t.Errorf("%q: %s, finished %t, %v; want %v", conditions, health, finished, err, want)
		}
	}
}

func TestTrainingStatusThroughALife(t *testing.T) {
	job := object(t, "TFJob", "spec: {}")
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
		job = fields(job.Object).with(step.suspend, "spec", "runPolicy", "suspend").object()
		fleet := Fleet{Now: noon.Add(time.Duration(i) * time.Minute)}
		if step.copy != "" {
			fleet.Members = members(t, "TFJob", trainingCopy(step.copy))
		}
		status, _, err := trainingRules.Aggregate(job, fleet)
		if err != nil {
			t.Fatalf("%s: %v", step.name, err)
		}
		job = fields(job.Object).with(status, "status").object()
		typed := must(trainingStatus(job.Object))
		var got []string
		for _, c := range typed.Conditions {
			got = append(got, map[bool]string{false: "!"}[c.Status == "True"]+string(c.Type))
		}
		expectEqual(t, step.name, step.want, strings.Join(got, " "))
		expectEqual(t, step.name+": active", step.active, typed.ReplicaStatuses["Worker"].Active)
		expectEqual(t, step.name+": has a completion time", strings.HasSuffix(step.want, "Succeeded"), typed.CompletionTime != nil)
	}
}
