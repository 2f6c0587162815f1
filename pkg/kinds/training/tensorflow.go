package training

import (
	"fmt"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	kubeflowv1 "github.com/flotilla-federation/flotilla/pkg/apis/external/kubeflow/v1"
)

// TFJob is the kind of a TensorFlow job.
var TFJob = &Kind{
	Name:              "TFJob",
	Resource:          "tfjobs",
	ReplicaSpecsField: "tfReplicaSpecs",
	types:             []kubeflowv1.ReplicaType{Chief, Master, PS, Worker, Evaluator},
	container:         "tensorflow",
	port:              corev1.ContainerPort{Name: "tfjob-port", ContainerPort: 2222},
	read: func(object *unstructured.Unstructured) (*Job, error) {
		job, err := decode[kubeflowv1.TFJob](object)
		if err != nil {
			return nil, err
		}
		return &Job{
			ObjectMeta: job.ObjectMeta, RunPolicy: job.Spec.RunPolicy, Status: job.Status, specs: job.Spec.TFReplicaSpecs,
			framework: tensorFlow{successPolicy: ptr.Deref(job.Spec.SuccessPolicy, ""), dynamic: job.Spec.EnableDynamicWorker},
		}, nil
	},
}

const (
	allWorkers = "AllWorkers"
	// maxVariable is the size of an environment variable at which Linux cannot start a program.
	maxVariable = 128 << 10
)

type tensorFlow struct {
	successPolicy string
	dynamic       bool
}

func (tf tensorFlow) validate(job *Job) field.ErrorList {
	errs := oneOf(field.NewPath("spec", "successPolicy"), tf.successPolicy, "", allWorkers)
	if master := job.Role(Master); master != nil && job.Role(Chief) != nil {
		errs = append(errs, field.Forbidden(job.Path(master), "a job may have a Chief or a Master, not both"))
	}
	if role := job.firstWithReplicas(Worker, Chief, Master); role != nil {
		for _, variable := range tf.environment(job, "")(Replica{role, int(role.Replicas) - 1}) {
			if size := len(variable.Name + "=" + variable.Value); size >= maxVariable {
				errs = append(errs, field.Invalid(job.Kind.specsPath(), job.Size(), fmt.Sprintf(
					"with so many replicas and so long a name, %s would take %d bytes, and a container starts only with less than %d",
					variable.Name, size, maxVariable)))
			}
		}
	}
	return errs
}

func (tf tensorFlow) successRule(job *Job) successRule {
	if role := job.firstWithReplicas(Chief, Master); role != nil {
		return successRule{role: role, masters: int(role.Replicas)}
	}
	return successRule{role: job.firstWithReplicas(Worker), firstSuffices: tf.successPolicy != allWorkers, masters: 1}
}

func (tf tensorFlow) toleratesFailure(role *Role) bool { return tf.dynamic && role.Type == Worker }

// environment writes TF_CONFIG as text, so that the part which all replicas share is encoded once.
func (tf tensorFlow) environment(job *Job, clusterDomain string) func(Replica) []corev1.EnvVar {
	if job.Size() == 1 {
		return func(Replica) []corev1.EnvVar { return nil }
	}
	writer := addressWriter{job: job, suffix: strings.TrimSuffix("."+job.Namespace+".svc."+clusterDomain, ".")}
	var cluster func(Replica) string
	var tail string
	if tf.dynamic {
		cluster = writer.sparse()
	} else {
		cluster, tail = writer.complete(), `,"environment":"cloud"`
	}
	return func(r Replica) []corev1.EnvVar {
		return []corev1.EnvVar{{
			Name:  "TF_CONFIG",
			Value: fmt.Sprintf(`{"cluster":%s,"task":{"type":%q,"index":%d}%s}`, cluster(r), r.Role.Name(), r.Index, tail),
		}}
	}
}

// addressWriter writes the addresses of a job's replicas as JSON.
type addressWriter struct {
	job    *Job
	suffix string
}

func (b addressWriter) address(r Replica) string {
	port, _ := b.job.Kind.declaredPort(r.Role)
	return strconv.Quote(fmt.Sprintf("%s%s:%d", b.job.ReplicaName(r), b.suffix, port))
}

func (b addressWriter) list(role *Role) string {
	addresses := make([]string, max(role.Replicas, 0))
	for i := range addresses {
		addresses[i] = b.address(Replica{role, i})
	}
	return "[" + strings.Join(addresses, ",") + "]"
}

// complete shows every replica to every other.
func (b addressWriter) complete() func(Replica) string {
	var entries []string
	for _, sorted := range []kubeflowv1.ReplicaType{Chief, Evaluator, Master, PS, Worker} {
		if role := b.job.Role(sorted); role != nil {
			entries = append(entries, strconv.Quote(role.Name())+":"+b.list(role))
		}
	}
	cluster := "{" + strings.Join(entries, ",") + "}"
	return func(Replica) string { return cluster }
}

// sparse shows no worker to any other replica, so that workers can come and go.
func (b addressWriter) sparse() func(Replica) string {
	servers := "null"
	if role := b.job.Role(PS); role != nil {
		servers = b.list(role)
	}
	return func(r Replica) string {
		switch r.Role.Type {
		case Worker:
			return fmt.Sprintf(`{"worker":{"%d":%s},"ps":%s}`, r.Index, b.address(r), servers)
		case PS:
			return fmt.Sprintf(`{"worker":{},"ps":[%s]}`, b.address(r))
		}
		return `{"worker":{},"ps":[]}`
	}
}
