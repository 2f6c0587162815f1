package training

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"
)

// object returns the job n/j. In its spec, $T stands for a valid template.
func object(t testing.TB, kind *Kind, spec string) *unstructured.Unstructured {
	t.Helper()
	spec = strings.ReplaceAll(spec, "$T", fmt.Sprintf("template: {spec: {containers: [{name: %s, image: i}]}}", kind.container))
	text, err := yaml.YAMLToJSON(fmt.Appendf(nil, `{apiVersion: kubeflow.org/v1, kind: %s, metadata: {namespace: "n", name: j, uid: u}, spec: {%s}}`, kind.Name, spec))
	if err != nil {
		t.Fatal(err)
	}
	job := &unstructured.Unstructured{}
	if err := job.UnmarshalJSON(text); err != nil {
		t.Fatal(err)
	}
	return job
}

func read(t testing.TB, kind *Kind, spec string) *Job {
	t.Helper()
	job, err := Read(object(t, kind, spec))
	if err != nil {
		t.Fatal(err)
	}
	return job
}

func same[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(want, got) {
		t.Errorf("%s (-want +got):\n%s", what, cmp.Diff(want, got))
	}
}

func TestReadOrdersRolesAndAppliesDefaults(t *testing.T) {
	var got []string
	for _, role := range read(t, TFJob, `tfReplicaSpecs: {EVALUATOR: {$T}, worker: {replicas: 3, restartPolicy: Always, $T}, Ps: {replicas: 0, $T}, Chief: {$T}}`).Roles {
		got = append(got, fmt.Sprintf("%s %s %d %s", role.Type, role.Key, role.Replicas, role.RestartPolicy))
	}
	same(t, "roles", got, []string{"Chief Chief 1 Never", "PS Ps 0 Never", "Worker worker 3 Always", "Evaluator EVALUATOR 1 Never"})
}

func TestReadNamesTheFieldThatDoesNotDecode(t *testing.T) {
	const pod = "spec.tfReplicaSpecs.Worker.template.spec."
	for spec, path := range map[string]string{
		`containers: [{name: a}, {resources: {limits: {cpu: lots}}}]`: pod + "containers[1].resources.limits.cpu",
		`containers: {name: a}`:                      pod + "containers",
		`containers: [{env: [{name: a, value: 1}]}]`: pod + "containers[0].env[0].value",
		`nodeName: [a]`:                              pod + "nodeName",
	} {
		_, err := Read(object(t, TFJob, `tfReplicaSpecs: {PS: {$T}, Worker: {template: {spec: {`+spec+`}}}}`))
		if err == nil || !strings.HasPrefix(err.Error(), path+": ") {
			t.Errorf("%s: got %v, want an error at %s", spec, err, path)
		}
	}
}

func TestValidate(t *testing.T) {
	const worker, specs = "tfReplicaSpecs: {Worker: {$T}}, ", "spec.tfReplicaSpecs"
	for _, tc := range []struct {
		kind       *Kind
		name, spec string
		want       []string
	}{
		{TFJob, "j", worker + "successPolicy: AllWorkers, runPolicy: {managedBy: kubeflow.org/training-operator}", nil},
		{TFJob, "j", "tfReplicaSpecs: {Worker: {replicas: 2000, $T}}", nil},
		{TFJob, "1j", worker, []string{"metadata.name"}},
		{TFJob, strings.Repeat("j", 54), "tfReplicaSpecs: {Worker: {replicas: 10, $T}}", nil},
		{TFJob, strings.Repeat("j", 54), "tfReplicaSpecs: {Worker: {replicas: 11, $T}}", []string{"metadata.name"}},
		{TFJob, strings.Repeat("j", 50), "tfReplicaSpecs: {Worker: {replicas: 2000, $T}}", []string{specs}},
		{TFJob, "j", "tfReplicaSpecs: {Worker: {replicas: 2147483647, $T}, PS: {replicas: 2147483647, $T}}", []string{specs}},
		{TFJob, "j", "", []string{specs}},
		{TFJob, "j", "tfReplicaSpecs: {PS: {$T}, Worker: {replicas: 0, $T}}", []string{specs}},
		{TFJob, "j", "tfReplicaSpecs: {Worker: {$T}, worker: {$T}, Boss: {$T}}", []string{specs + "[Boss]", specs + "[worker]"}},
		{TFJob, "j", "tfReplicaSpecs: {Chief: {$T}, master: {$T}}", []string{specs + "[master]"}},
		{TFJob, "j", "tfReplicaSpecs: {Worker: {$T}, PS: {replicas: -1, restartPolicy: Maybe, $T}}", []string{specs + "[PS].replicas", specs + "[PS].restartPolicy"}},
		{TFJob, "j", "tfReplicaSpecs: {Worker: {template: {spec: {initContainers: [{name: a}], containers: [{name: b}]}}}}", []string{
			specs + "[Worker].template.spec.containers", specs + "[Worker].template.spec.initContainers[0].image", specs + "[Worker].template.spec.containers[0].image",
		}},
		{TFJob, "j", worker + "successPolicy: Some, runPolicy: {cleanPodPolicy: Some, ttlSecondsAfterFinished: -1, activeDeadlineSeconds: -1, backoffLimit: -1, managedBy: me}", []string{
			"spec.runPolicy.cleanPodPolicy", "spec.runPolicy.ttlSecondsAfterFinished", "spec.runPolicy.activeDeadlineSeconds",
			"spec.runPolicy.backoffLimit", "spec.runPolicy.managedBy", "spec.successPolicy",
		}},
		{PyTorchJob, "j", `pytorchReplicaSpecs: {Worker: {$T}}, nprocPerNode: "8"`, nil},
		{PyTorchJob, "j", `pytorchReplicaSpecs: {Master: {replicas: 2, $T}, PS: {$T}}, nprocPerNode: "0", elasticPolicy: {minReplicas: 1}`, []string{
			"spec.pytorchReplicaSpecs[PS]", "spec.elasticPolicy", "spec.nprocPerNode", "spec.pytorchReplicaSpecs[Master].replicas",
		}},
	} {
		job := read(t, tc.kind, tc.spec)
		job.Name = tc.name
		var got []string
		for _, err := range Validate(job) {
			got = append(got, err.Field)
		}
		same(t, tc.name+" "+tc.spec, got, tc.want)
	}
}
