package training

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	kubeflowv1 "github.com/flotilla-federation/flotilla/pkg/apis/external/kubeflow/v1"
	"github.com/flotilla-federation/flotilla/pkg/kinds/interpreter"
)

// The canonical replica types.
const (
	Chief     kubeflowv1.ReplicaType = "Chief"
	Master    kubeflowv1.ReplicaType = "Master"
	PS        kubeflowv1.ReplicaType = "PS"
	Worker    kubeflowv1.ReplicaType = "Worker"
	Evaluator kubeflowv1.ReplicaType = "Evaluator"
)

// Kind is a kind of training job.
type Kind struct {
	// Name is the kind in the API, such as TFJob.
	Name string
	// Resource is its plural.
	Resource string
	// ReplicaSpecsField is the field of the spec that holds the roles.
	ReplicaSpecsField string

	types     []kubeflowv1.ReplicaType
	container string
	port      corev1.ContainerPort
	read      func(*unstructured.Unstructured) (*Job, error)
}

// Kinds are the kinds of training job.
var Kinds = []*Kind{TFJob, PyTorchJob}

// KindOf returns the kind of training job of that name, or nil.
func KindOf(kind schema.GroupKind) *Kind {
	for _, k := range Kinds {
		if k.GroupVersionKind().GroupKind() == kind {
			return k
		}
	}
	return nil
}

// GroupVersionKind names the kind in the API.
func (k *Kind) GroupVersionKind() schema.GroupVersionKind {
	return kubeflowv1.GroupVersion.WithKind(k.Name)
}

// GroupVersionResource names the kind's resource in the API.
func (k *Kind) GroupVersionResource() schema.GroupVersionResource {
	return kubeflowv1.GroupVersion.WithResource(k.Resource)
}

// Reason returns the reason of a condition or Event of this kind of job, such as TFJobFailed.
func (k *Kind) Reason(what string) string { return k.Name + what }

// framework is what a kind's own fields and conventions add to the life cycle.
type framework interface {
	// validate checks what only this kind requires.
	validate(job *Job) field.ErrorList
	// environment returns a function that gives a replica the variables by which it finds the others.
	environment(job *Job, clusterDomain string) func(Replica) []corev1.EnvVar
	// successRule says which pods decide the job's success. The role is nil if none can.
	successRule(job *Job) successRule
	// toleratesFailure reports whether the job outlives the failure of a pod of the role.
	toleratesFailure(role *Role) bool
}

// successRule says which pods stand for a job. The job runs while one of them does, and succeeds once all have.
type successRule struct {
	role *Role
	// firstSuffices is whether the success of replica 0 is enough.
	firstSuffices bool
	// masters is how many of the replicas, from 0, are labelled as the job's master.
	masters int
}

// Job is a training job of any kind, with its defaults.
type Job struct {
	metav1.ObjectMeta
	Kind *Kind
	// Roles are in the order Chief, Master, PS, Worker, Evaluator. Of an invalid job, they omit what is unknown
	// or doubled.
	Roles     []Role
	RunPolicy kubeflowv1.RunPolicy
	Status    kubeflowv1.JobStatus

	specs     map[kubeflowv1.ReplicaType]kubeflowv1.ReplicaSpec
	framework framework
}

// Role is the replicas of one type.
type Role struct {
	// Type is the canonical spelling.
	Type kubeflowv1.ReplicaType
	// Key is the spelling in the job's spec.
	Key           string
	Replicas      int32
	Template      corev1.PodTemplateSpec
	RestartPolicy kubeflowv1.RestartPolicy
}

// Name is the role's type in lower case, as in labels and in the names of pods and pod sets.
func (r *Role) Name() string { return strings.ToLower(string(r.Type)) }

// Read decodes a job, valid or not. The result shares nothing with the object.
func Read(object *unstructured.Unstructured) (*Job, error) {
	kind := KindOf(object.GroupVersionKind().GroupKind())
	if kind == nil {
		return nil, fmt.Errorf("%s is not a kind of training job", object.GroupVersionKind().GroupKind())
	}
	job, err := kind.read(object)
	if err != nil {
		return nil, err
	}
	job.Kind = kind
	keys := slices.Sorted(maps.Keys(job.specs))
	for _, replicaType := range kind.types {
		i := slices.IndexFunc(keys, func(key kubeflowv1.ReplicaType) bool { return kind.canonical(key) == replicaType })
		if i < 0 {
			continue
		}
		spec := job.specs[keys[i]]
		job.Roles = append(job.Roles, Role{
			Type:          replicaType,
			Key:           string(keys[i]),
			Replicas:      ptr.Deref(spec.Replicas, 1),
			Template:      spec.Template,
			RestartPolicy: cmp.Or(spec.RestartPolicy, kubeflowv1.RestartNever),
		})
	}
	return job, nil
}

// canonical returns the type that a key of the spec stands for, or nothing.
func (k *Kind) canonical(key kubeflowv1.ReplicaType) kubeflowv1.ReplicaType {
	for _, replicaType := range k.types {
		if strings.EqualFold(string(key), string(replicaType)) {
			return replicaType
		}
	}
	return ""
}

// Role returns the role of a canonical type, or nil.
func (j *Job) Role(replicaType kubeflowv1.ReplicaType) *Role {
	for i := range j.Roles {
		if j.Roles[i].Type == replicaType {
			return &j.Roles[i]
		}
	}
	return nil
}

// firstWithReplicas returns the first of these roles that has a replica, or nil.
func (j *Job) firstWithReplicas(types ...kubeflowv1.ReplicaType) *Role {
	for _, replicaType := range types {
		if role := j.Role(replicaType); role != nil && role.Replicas > 0 {
			return role
		}
	}
	return nil
}

// Size is the number of replicas of all roles.
func (j *Job) Size() int64 {
	var size int64
	for i := range j.Roles {
		size += int64(max(j.Roles[i].Replicas, 0))
	}
	return size
}

// The values of runPolicy.managedBy.
const (
	ManagedByOperator   = "kubeflow.org/training-operator"
	ManagedByMultiKueue = "kueue.x-k8s.io/multikueue"
)

// ManagedElsewhere reports whether the job is left to another controller.
func (j *Job) ManagedElsewhere() bool {
	return ptr.Deref(j.RunPolicy.ManagedBy, "") == ManagedByMultiKueue
}

// Replica is one pod of a job, with its Service.
type Replica struct {
	Role  *Role
	Index int
}

// ReplicaName is the name of a replica's pod and Service.
func (j *Job) ReplicaName(r Replica) string {
	return fmt.Sprintf("%s-%s-%d", j.Name, r.Role.Name(), r.Index)
}

// mainContainer returns the container in which the framework runs, or nil.
func (k *Kind) mainContainer(spec *corev1.PodSpec) *corev1.Container {
	for i := range spec.Containers {
		if spec.Containers[i].Name == k.container {
			return &spec.Containers[i]
		}
	}
	return nil
}

// declaredPort returns the port on which the role's replicas meet, if its template names one.
func (k *Kind) declaredPort(role *Role) (int32, bool) {
	if container := k.mainContainer(&role.Template.Spec); container != nil {
		for _, port := range container.Ports {
			if port.Name == k.port.Name {
				return port.ContainerPort, true
			}
		}
	}
	return k.port.ContainerPort, false
}

// decode converts an object to its Go type. The error names the field at fault.
func decode[T any](object *unstructured.Unstructured) (*T, error) {
	typed := new(T)
	if err := interpreter.Decode(object.Object, typed); err != nil {
		return nil, locateError(nil, object.Object, err, func(content any) error { return interpreter.Decode(content, new(T)) })
	}
	return typed, nil
}

// locateError narrows an error down to the innermost part of a value that fails by itself, since the decoder names
// neither map keys nor indexes, and no field at all for a bad quantity. try decodes an object that holds nothing
// but its argument, at the path. Templates have no schema, so the API server stores such values.
func locateError(path *field.Path, value any, err error, try func(any) error) error {
	switch value := value.(type) {
	case map[string]any:
		if try(map[string]any{}) != nil {
			break
		}
		for _, key := range slices.Sorted(maps.Keys(value)) {
			inner := func(part any) error { return try(map[string]any{key: part}) }
			if err := inner(value[key]); err != nil {
				return locateError(path.Child(key), value[key], err, inner)
			}
		}
	case []any:
		if try([]any{}) != nil {
			break
		}
		inner := func(part any) error { return try([]any{part}) }
		for i, item := range value {
			if err := inner(item); err != nil {
				return locateError(path.Index(i), item, err, inner)
			}
		}
	}
	return fmt.Errorf("%s: %w", path, err)
}
