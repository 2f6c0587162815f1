package jobs

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/yaml"

	kueue "github.com/flotilla-federation/flotilla/pkg/apis/external/kueue/v1beta2"
	"github.com/flotilla-federation/flotilla/pkg/kinds/interpreter"
	"github.com/flotilla-federation/flotilla/pkg/queueing/workload"
)

const (
	identity = `metadata: {namespace: n1, name: j, uid: u1, labels: {kueue.x-k8s.io/queue-name: q}, annotations: {flotilla.dev/queued: "true"}}, `
	pod      = `template: {spec: {containers: [{name: c}]}}`
	batch    = `{apiVersion: batch/v1, kind: Job, ` + identity + `spec: {suspend: true, parallelism: 4, completions: 6, ` + pod + `}}`
	tf       = `{apiVersion: kubeflow.org/v1, kind: TFJob, ` + identity + `spec: {runPolicy: {suspend: true}, tfReplicaSpecs: {Worker: {replicas: 2, ` + pod + `}}}}`
	torch    = `{apiVersion: kubeflow.org/v1, kind: PyTorchJob, ` + identity +
		`spec: {runPolicy: {suspend: true}, pytorchReplicaSpecs: {Worker: {replicas: 3, ` + pod + `}, Master: {` + pod + `}}}}`

	partial = `metadata: {annotations: {kueue.x-k8s.io/job-min-parallelism: "2"}}`
	indexed = `spec: {completionMode: Indexed, suspend: false}`
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func parse(manifest string, patches ...string) *Job {
	obj := &unstructured.Unstructured{}
	must(0, obj.UnmarshalJSON(must(yaml.YAMLToJSON([]byte(manifest)))))
	return patched(Of(obj), patches...)
}

// patched applies merge patches, in YAML, to a copy.
func patched(job *Job, patches ...string) *Job {
	job = job.clone()
	for _, patch := range patches {
		var content map[string]any
		must(0, json.Unmarshal(must(yaml.YAMLToJSON([]byte(patch))), &content))
		merge(job.Object, content)
	}
	return job
}

func merge(target, patch interpreter.Fields) {
	for key, value := range patch {
		switch {
		case value == nil:
			delete(target, key)
		case target.Child(key) != nil && patch.Child(key) != nil:
			merge(target.Child(key), patch.Child(key))
		default:
			target[key] = value
		}
	}
}

func TestPodSets(t *testing.T) {
	for name, c := range map[string]struct {
		job  *Job
		want string
	}{
		"parallelism":                 {parse(batch), "main=4"},
		"fewer completions":           {parse(batch, `spec: {completions: 3}`), "main=3"},
		"a work queue":                {parse(batch, `spec: {completions: null}`), "main=4"},
		"partial":                     {parse(batch, partial), "main=2..4"},
		"a minimum that is no saving": {parse(batch, partial, `spec: {completions: 2}`), "main=2"},
		"PyTorch":                     {parse(torch), "master=1 worker=3"},
		"order and letter case": {
			parse(tf, `spec: {tfReplicaSpecs: {EVALUATOR: {}, ps: {replicas: 0}, cHief: {}}}`), "chief=1 ps=0 worker=2 evaluator=1",
		},
		"the job's priority class": {parse(torch, `spec: {runPolicy: {schedulingPolicy: {priorityClass: job}}}`), "master=1@job worker=3@job"},
		"a pod's priority class wins": {
			parse(torch, `spec: {runPolicy: {schedulingPolicy: {priorityClass: job}}, pytorchReplicaSpecs: {Worker: {template: {spec: {priorityClassName: pod}}}}}`),
			"master=1 worker=3@pod",
		},
	} {
		var got []string
		for _, set := range must(c.job.PodSets()) {
			count := fmt.Sprint(set.Count)
			if set.MinCount != nil {
				count = fmt.Sprint(*set.MinCount, "..", set.Count)
			}
			got = append(got, strings.TrimSuffix(set.Name+"="+count+"@"+set.Template.Spec.PriorityClassName, "@"))
		}
		if got := strings.Join(got, " "); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestReclaimable(t *testing.T) {
	for name, c := range map[string]struct {
		job  *Job
		want int32
	}{
		"enough left for every slot": {parse(batch, `status: {succeeded: 2}`), 0},
		"one left":                   {parse(batch, `status: {succeeded: 5}`), 3},
		"more than were asked for":   {parse(batch, `status: {succeeded: 9}`), 4},
		"a work queue":               {parse(batch, `{spec: {completions: null}, status: {succeeded: 3}}`), 0},
		"indexes":                    {parse(batch, indexed, `status: {succeeded: 4, completedIndexes: "0,2-4"}`), 2},
		"indexes that run again":     {parse(batch, indexed, `status: {succeeded: 5, completedIndexes: "0"}`), 0},
		"indexes that will":          {parse(batch, indexed, `{spec: {suspend: true}, status: {succeeded: 5, completedIndexes: "0-4"}}`), 0},
		"training":                   {parse(tf, `status: {replicaStatuses: {Worker: {succeeded: 1}}}`), 0},
	} {
		var got int32
		for _, pods := range c.job.reclaimable(nil) {
			got += pods.Count
		}
		if got != c.want {
			t.Errorf("%s: got %d, want %d", name, got, c.want)
		}
	}
}

func TestForeign(t *testing.T) {
	for job, want := range map[*Job]bool{
		parse(batch): false,
		parse(batch, `spec: {managedBy: kubernetes.io/job-controller}`): false,
		parse(batch, `spec: {managedBy: kueue.x-k8s.io/multikueue}`):    true,
		parse(tf): false,
		parse(tf, `spec: {runPolicy: {managedBy: kubeflow.org/training-operator}}`): false,
		parse(torch, `spec: {runPolicy: {managedBy: kueue.x-k8s.io/multikueue}}`):   true,
	} {
		if job.Foreign() != want {
			t.Errorf("%v: want %v", job.Object["spec"], want)
		}
	}
}

func TestValidate(t *testing.T) {
	for patch, want := range map[string]string{
		partial: "",
		`metadata: {annotations: {kueue.x-k8s.io/job-min-parallelism: "4"}}`:    "",
		`metadata: {annotations: {kueue.x-k8s.io/job-min-parallelism: "5"}}`:    "metadata.annotations[kueue.x-k8s.io/job-min-parallelism]",
		`metadata: {annotations: {kueue.x-k8s.io/job-min-parallelism: "0"}}`:    "metadata.annotations[kueue.x-k8s.io/job-min-parallelism]",
		`metadata: {annotations: {kueue.x-k8s.io/job-min-parallelism: "some"}}`: "metadata.annotations[kueue.x-k8s.io/job-min-parallelism]",
		`metadata: {labels: {kueue.x-k8s.io/queue-name: A_b}}`:                  "metadata.labels[kueue.x-k8s.io/queue-name]",
		`metadata: {labels: {kueue.x-k8s.io/priority-class: A_b}}`:              "metadata.labels[kueue.x-k8s.io/priority-class]",
		`metadata: {labels: {kueue.x-k8s.io/max-exec-time-seconds: "0"}}`:       "metadata.labels[kueue.x-k8s.io/max-exec-time-seconds]",
	} {
		var got string
		for _, problem := range parse(batch, patch).Validate() {
			got += problem.Field
		}
		if got != want {
			t.Errorf("%s: got %q, want %q", patch, got, want)
		}
	}
}

func update(podSet string) []kueue.PodSetUpdate {
	return []kueue.PodSetUpdate{{
		Name: podSet, Labels: map[string]string{"l": "1"}, Annotations: map[string]string{"a": "1"}, NodeSelector: map[string]string{"gpu": "big"},
		Tolerations: []corev1.Toleration{{Key: "gpu", Operator: corev1.TolerationOpExists}},
	}}
}

func TestStartIsTakenBackAndMadeAgainExactly(t *testing.T) {
	const added = `{metadata: {labels: {l: "1"}, annotations: {a: "1"}}, spec: {nodeSelector: {gpu: big}, tolerations: [{key: gpu, operator: Exists}]}}`
	for name, c := range map[string]struct {
		job    *Job
		podSet string
		given  int32
		want   []string
	}{
		"a Job": {job: parse(batch), podSet: "main", want: []string{`spec: {template: ` + added + `}`}},
		"a count that is lower for reclaimable pods": {job: parse(batch), podSet: "main", given: 2, want: []string{`spec: {template: ` + added + `}`}},
		"partly admitted": {
			job: parse(batch, partial, `spec: {parallelism: 9}`), podSet: "main", given: 3, want: []string{`spec: {parallelism: 3, template: ` + added + `}`},
		},
		"what it has already stays its own": {job: parse(batch, `spec: {template: `+added+`}`), podSet: "main"},
		"beside its own": {
			job: parse(batch, `spec: {template: {spec: {unknown: 1, nodeSelector: {zone: a}, tolerations: [{key: own}]}}}`), podSet: "main",
			want: []string{`spec: {template: ` + added + `}`, `spec: {template: {spec: {tolerations: [{key: own}, {key: gpu, operator: Exists}]}}}`},
		},
		"one role": {job: parse(torch), podSet: "worker", want: []string{`spec: {pytorchReplicaSpecs: {Worker: {template: ` + added + `}}}`}},
	} {
		t.Run(name, func(t *testing.T) {
			w, job := admitted(workloadOf(c.job)), c.job.clone()
			if c.given > 0 {
				w.Status.Admission.PodSetAssignments[0].Count = ptr.To(c.given)
			}
			must(0, job.Start(w, update(c.podSet)))
			want := patched(c.job, c.want...)
			want.Suspend(false)
			if diff := cmp.Diff(want.Object["spec"], job.Object["spec"]); diff != "" {
				t.Errorf("started (-want +got):\n%s", diff)
			}
			if diff := cmp.Diff(w.Spec.PodSets, must(job.PodSets())); diff != "" || !job.runsOn(w) {
				t.Errorf("it no longer matches its Workload:\n%s", diff)
			}
			manifest := c.job.clone()
			manifest.SetAnnotations(job.GetAnnotations())
			manifest.Suspend(false)
			for range 2 {
				must(0, manifest.Reapply())
				if diff := cmp.Diff(job.Object, manifest.Object); diff != "" {
					t.Errorf("applied again (-want +got):\n%s", diff)
				}
			}
			job.Suspend(true)
			job.Restore()
			if diff := cmp.Diff(c.job.Object, job.Object); diff != "" {
				t.Errorf("restored (-want +got):\n%s", diff)
			}
		})
	}
}

func TestAConflictLeavesTheJobAsItWas(t *testing.T) {
	original := parse(torch, `spec: {pytorchReplicaSpecs: {Worker: {template: {spec: {nodeSelector: {gpu: small}}}}}}`)
	job := original.clone()
	if err := job.Start(admitted(workloadOf(job)), append(update("master"), update("worker")...)); !errors.Is(err, workload.ErrConflict) {
		t.Fatalf("got %v, want a conflict", err)
	}
	if diff := cmp.Diff(original.Object, job.Object); diff != "" {
		t.Error(diff)
	}
}

func TestTheOwnersEditsOutliveTheRun(t *testing.T) {
	const edit = `spec: {parallelism: 5, template: {spec: {nodeSelector: {gpu: small}}}}`
	original := parse(batch, partial)
	w, job := admitted(workloadOf(original)), original.clone()
	w.Status.Admission.PodSetAssignments[0].Count = ptr.To[int32](2)
	must(0, job.Start(w, update("main")))
	job = patched(job, edit)
	must(0, job.Reapply())
	job.Suspend(true)
	job.Restore()
	if diff := cmp.Diff(patched(original, edit).Object, job.Object); diff != "" {
		t.Error(diff)
	}
}
