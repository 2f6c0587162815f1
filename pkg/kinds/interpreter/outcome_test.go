package interpreter

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

const (
	volcanoJob      = `apiVersion: batch.volcano.sh/v1alpha1, kind: Job, `
	flinkDeployment = `apiVersion: flink.apache.org/v1beta1, kind: FlinkDeployment, `
	customObject    = `apiVersion: example.com/v1, kind: Widget, `
	expiring        = customObject + `spec: {ttlSecondsAfterFinished: 5}, `
)

func TestEndOfACopy(t *testing.T) {
	reporting := func(status map[string]any, err error) Layer {
		return Layer{Status: func(Fields) (Fields, error) { return status, err }}
	}
	const finishes, failsOver, runs = "finished", "finished, unless it fails over", "unfinished"
	for _, test := range []struct {
		body  string
		layer Layer
		want  string
	}{
		{volcanoJob + `status: {state: {phase: Completed}}`, Layer{}, finishes},
		{volcanoJob + `status: {state: {phase: Failed}}`, Layer{}, finishes},
		{volcanoJob + `status: {state: {phase: Terminated}}`, Layer{}, finishes},
		{volcanoJob + `status: {state: {phase: Aborted}}`, Layer{}, runs},
		{volcanoJob + `status: {state: {phase: Completed}}`, reporting(map[string]any{"running": int64(0)}, nil), finishes},

		{flinkDeployment + `spec: {job: {}}, status: {jobStatus: {state: FINISHED}}`, Layer{}, finishes},
		{flinkDeployment + `spec: {job: {}}, status: {jobStatus: {state: FAILED}}`, Layer{}, failsOver},
		{flinkDeployment + `spec: {job: {state: suspended}}, status: {jobStatus: {state: FINISHED}}`, Layer{}, runs},
		{flinkDeployment + `spec: {job: {}}, status: {lifecycleState: UPGRADING, jobStatus: {state: FINISHED}}`, Layer{}, runs},

		{customObject + `status: {phase: Running}`, Layer{}, runs},
		{customObject + `status: {phase: Succeeded}`, Layer{}, runs},
		{customObject + `status: {phase: Failed, conditions: [{type: Failed, status: "True"}]}`, Layer{}, runs},
		{expiring + `status: {phase: Running}`, Layer{}, runs},
		{expiring + `status: {phase: Succeeded}`, Layer{}, finishes},
		{expiring + `status: {conditions: [{type: Failed, status: "True"}]}`, Layer{}, failsOver},
		{customObject + `status: {phase: Failed, finishedAt: then}`, Layer{}, failsOver},
		{customObject + `status: {applicationState: {state: COMPLETED}, terminationTime: then}`, Layer{}, finishes},
		{customObject + `status: {conditions: [{type: Succeeded, status: "True"}]}`, Layer{}, finishes},
		{customObject + `status: {conditions: [{type: Complete, status: "True"}, {type: Ready, status: "False"}]}`, Layer{}, finishes},
		{customObject + `status: {conditions: [{type: Complete, status: "False"}]}`, Layer{}, runs},
		{customObject + `status: {conditions: [{type: Succeeded, status: "False"}]}`, Layer{}, runs},
		{customObject + `status: {completionTime: then, conditions: [{type: Succeeded, status: "False"}]}`, Layer{}, failsOver},
		{customObject + `status: {conditions: [{type: Completed, status: "True"}, {type: Available, status: "True"}]}`, Layer{}, runs},
		{customObject + `status: {phase: Failed, conditions: [{type: Ready, status: "False"}]}`, Layer{}, runs},
		{customObject + `status: {conditions: [{type: Complete, status: "True"}]}`, Layer{scalable: true}, runs},
		{customObject + `status: {phase: Succeeded, completionTime: then}`, Layer{scalable: true}, finishes},
		{expiring + `metadata: {annotations: {flotilla.dev/long-running: "true"}}, status: {phase: Succeeded}`, Layer{}, runs},
		{customObject + `status: {exitCode: 0}`, reporting(map[string]any{"phase": "Succeeded", "completionTime": "then"}, nil), finishes},
		{expiring + `status: {phase: Succeeded}`, reporting(nil, errors.New("a bad script")), finishes},
		{expiring + `status: {phase: Succeeded, log: ` + strings.Repeat("x", MaxStatusBytes) + `}`, Layer{}, finishes},

		{`apiVersion: batch/v1, kind: Job, status: {conditions: [{type: Complete, status: "True"}]}`, reporting(map[string]any{"conditions": []any{}}, nil), finishes},
		{`apiVersion: kubeflow.org/v1, kind: TFJob, status: {conditions: [{type: Failed, status: "True"}]}`, reporting(nil, errors.New("a bad script")), finishes},
		{`apiVersion: v1, kind: PersistentVolume, status: {phase: Failed}`, Layer{}, runs},
	} {
		observed := &unstructured.Unstructured{Object: parse(t, test.body)}
		kind, got := observed.GroupVersionKind().GroupKind(), runs
		item, _, _ := Layered(nil, test.layer, Lookup(kind).Rules).Reflect(observed)
		if MayFailOver(kind, item) {
			got = failsOver
		} else if ProgressOf(kind, item).Finished {
			got = finishes
		}
		if got != test.want {
			t.Errorf("%.200s: %s, want %s", test.body, got, test.want)
		}
		if _, shown := must(LeastAdvancedStatus()(observed.Object, Fleet{Members: []Member{{Status: item}}}))[OutcomeKey]; shown {
			t.Errorf("%.200s: the outcome would reach the template", test.body)
		}
	}
}

func TestIndexesBelow(t *testing.T) {
	for indexes, want := range map[string]string{"": " 0", "0,2-4": "0,2-4 4", "1,4-9,11": "1,4-5 3", "5-7": "5 1", "3,1,x,-2": "3 1"} {
		kept, count := IndexesBelow(indexes, 6)
		expectEqual(t, indexes, want, fmt.Sprint(kept, " ", count))
	}
}

func TestExpires(t *testing.T) {
	for body, want := range map[string]bool{
		volcanoJob + `spec: {ttlSecondsAfterFinished: 0}`:                true,
		volcanoJob + `spec: {tasks: []}`:                                 false,
		customObject + `spec: {runPolicy: {ttlSecondsAfterFinished: 5}}`: true,
		customObject + `spec: {ttlStrategy: {secondsAfterSuccess: 5}}`:   true,
		customObject + `spec: {ttlSecondsAfterEmpty: 30}`:                false,
		customObject + `spec: {ttl: 300}`:                                false,
	} {
		if got := Expires(&unstructured.Unstructured{Object: parse(t, body)}); got != want {
			t.Errorf("%s: got %v", body, got)
		}
	}
}
