package training

import (
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	kubeflowv1 "github.com/flotilla-federation/flotilla/pkg/apis/external/kubeflow/v1"
)

// PyTorchJob is the kind of a PyTorch job.
var PyTorchJob = &Kind{
	Name:              "PyTorchJob",
	Resource:          "pytorchjobs",
	ReplicaSpecsField: "pytorchReplicaSpecs",
	types:             []kubeflowv1.ReplicaType{Master, Worker},
	container:         "pytorch",
	port:              corev1.ContainerPort{Name: "pytorchjob-port", ContainerPort: 23456},
	read: func(object *unstructured.Unstructured) (*Job, error) {
		job, err := decode[kubeflowv1.PyTorchJob](object)
		if err != nil {
			return nil, err
		}
		return &Job{
			ObjectMeta: job.ObjectMeta, RunPolicy: job.Spec.RunPolicy, Status: job.Status, specs: job.Spec.PyTorchReplicaSpecs,
			framework: pyTorch{nprocPerNode: ptr.Deref(job.Spec.NprocPerNode, "auto"), elastic: job.Spec.ElasticPolicy != nil},
		}, nil
	},
}

type pyTorch struct {
	nprocPerNode string
	elastic      bool
}

// processes returns the number of processes in each pod, if the job gives one and does not leave it to torchrun.
func (p pyTorch) processes() (int64, bool) {
	n, err := strconv.ParseInt(p.nprocPerNode, 10, 32)
	if err != nil || n < 1 {
		return 1, false
	}
	return n, true
}

func (p pyTorch) validate(job *Job) field.ErrorList {
	var errs field.ErrorList
	if p.elastic {
		errs = append(errs, field.Forbidden(field.NewPath("spec", "elasticPolicy"),
			"elastic jobs are not supported: remove elasticPolicy and give a fixed number of replicas"))
	}
	if _, given := p.processes(); !given && !slices.Contains([]string{"auto", "cpu", "gpu"}, p.nprocPerNode) {
		errs = append(errs, field.Invalid(field.NewPath("spec", "nprocPerNode"), p.nprocPerNode, "must be auto, cpu, gpu or a positive number"))
	}
	if master := job.Role(Master); master != nil && master.Replicas > 1 {
		errs = append(errs, field.Invalid(job.Path(master).Child("replicas"), master.Replicas, "a job may have at most one Master"))
	}
	return errs
}

func (pyTorch) successRule(job *Job) successRule {
	return successRule{role: job.firstWithReplicas(Master, Worker), masters: 1}
}

func (pyTorch) toleratesFailure(*Role) bool { return false }

// environment serves both a script that calls init_process_group itself, and torchrun, which reads each of its
// options from a variable that starts with PET_. Rank 0 is the Master, or else worker 0.
func (p pyTorch) environment(job *Job, _ string) func(Replica) []corev1.EnvVar {
	leader := p.successRule(job).role
	address := job.ReplicaName(Replica{leader, 0})
	port, _ := job.Kind.declaredPort(leader)
	processes, _ := p.processes()
	return func(r Replica) []corev1.EnvVar {
		rank := r.Index
		if r.Role.Type != leader.Type {
			rank++
		}
		variables := []corev1.EnvVar{
			{Name: "PYTHONUNBUFFERED", Value: "1"},
			{Name: "MASTER_ADDR", Value: address},
			{Name: "MASTER_PORT", Value: strconv.Itoa(int(port))},
			{Name: "WORLD_SIZE", Value: strconv.FormatInt(job.Size()*processes, 10)},
			{Name: "RANK", Value: strconv.Itoa(rank)},
			{Name: "PET_MASTER_ADDR", Value: address},
			{Name: "PET_MASTER_PORT", Value: strconv.Itoa(int(port))},
			{Name: "PET_NNODES", Value: strconv.FormatInt(job.Size(), 10)},
			{Name: "PET_NODE_RANK", Value: strconv.Itoa(rank)},
			{Name: "PET_NPROC_PER_NODE", Value: p.nprocPerNode},
		}
		own := job.Kind.mainContainer(&r.Role.Template.Spec).Env
		return slices.DeleteFunc(variables, func(variable corev1.EnvVar) bool {
			return slices.ContainsFunc(own, func(set corev1.EnvVar) bool { return set.Name == variable.Name })
		})
	}
}
