package training

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"

	kubeflowv1 "github.com/flotilla-federation/flotilla/pkg/apis/external/kubeflow/v1"
)

// The labels of a job's pods and Services. Only a pod that leads the job has JobRoleLabel.
const (
	OperatorNameLabel = "training.kubeflow.org/operator-name"
	JobNameLabel      = "training.kubeflow.org/job-name"
	ReplicaTypeLabel  = "training.kubeflow.org/replica-type"
	ReplicaIndexLabel = "training.kubeflow.org/replica-index"
	JobRoleLabel      = "training.kubeflow.org/job-role"
)

// Operator is the value of OperatorNameLabel for this kind.
func (k *Kind) Operator() string { return strings.ToLower(k.Name) + "-controller" }

// Builder makes the pods and Services of a valid job. It is safe for concurrent use.
type Builder struct {
	job         *Job
	environment func(Replica) []corev1.EnvVar
}

// NewBuilder works out what a job's pods have in common. clusterDomain may be empty.
func NewBuilder(job *Job, clusterDomain string) Builder {
	return Builder{job: job, environment: job.framework.environment(job, clusterDomain)}
}

// Pod returns a replica's pod.
func (b Builder) Pod(r Replica) (*corev1.Pod, error) {
	meta, err := b.meta(r)
	if err != nil {
		return nil, err
	}
	template := r.Role.Template.DeepCopy()
	meta.Labels, meta.Annotations, meta.Finalizers = labels.Merge(template.Labels, meta.Labels), template.Annotations, template.Finalizers
	if lead := b.job.framework.successRule(b.job); r.Role == lead.role && r.Index < lead.masters {
		meta.Labels[JobRoleLabel] = "master"
	}
	pod := &corev1.Pod{ObjectMeta: meta, Spec: template.Spec}
	pod.Spec.RestartPolicy = corev1.RestartPolicy(r.Role.RestartPolicy)
	if r.Role.RestartPolicy == kubeflowv1.RestartExitCode {
		pod.Spec.RestartPolicy = corev1.RestartPolicyNever
	}
	container := b.job.Kind.mainContainer(&pod.Spec)
	container.Ports = b.ports(r.Role)
	container.Env = append(container.Env, b.environment(r)...)
	return pod, nil
}

// Service returns the headless Service that gives a replica its name in DNS.
func (b Builder) Service(r Replica) (*corev1.Service, error) {
	meta, err := b.meta(r)
	if err != nil {
		return nil, err
	}
	return &corev1.Service{ObjectMeta: meta, Spec: corev1.ServiceSpec{
		Type: corev1.ServiceTypeClusterIP, ClusterIP: corev1.ClusterIPNone,
		Selector: b.labels(r), Ports: servicePorts(b.ports(r.Role)),
	}}, nil
}

func (b Builder) meta(r Replica) (metav1.ObjectMeta, error) {
	if b.job.UID == "" {
		return metav1.ObjectMeta{}, errors.New("invalid owner reference: the job has no UID")
	}
	return metav1.ObjectMeta{
		Namespace: b.job.Namespace, Name: b.job.ReplicaName(r), Labels: b.labels(r),
		OwnerReferences: []metav1.OwnerReference{*metav1.NewControllerRef(b.job, b.job.Kind.GroupVersionKind())},
	}, nil
}

func (b Builder) labels(r Replica) map[string]string {
	return map[string]string{
		OperatorNameLabel: b.job.Kind.Operator(),
		JobNameLabel:      b.job.Name,
		ReplicaTypeLabel:  r.Role.Name(),
		ReplicaIndexLabel: strconv.Itoa(r.Index),
	}
}

// ports returns those of the main container, with the kind's default. That replaces an unnamed port of the same number,
// since a pod on the host's network may not have a number twice.
func (b Builder) ports(role *Role) []corev1.ContainerPort {
	ports := slices.Clone(b.job.Kind.mainContainer(&role.Template.Spec).Ports)
	if _, declared := b.job.Kind.declaredPort(role); declared {
		return ports
	}
	wanted := b.job.Kind.port
	for i, port := range ports {
		if port.Name == "" && port.ContainerPort == wanted.ContainerPort && cmp.Or(port.Protocol, corev1.ProtocolTCP) == corev1.ProtocolTCP {
			ports[i].Name = wanted.Name
			return ports
		}
	}
	return append(ports, wanted)
}

// servicePorts meets two rules that do not apply to containers: each port has a name, and no number comes twice.
func servicePorts(ports []corev1.ContainerPort) []corev1.ServicePort {
	var exposed []corev1.ServicePort
	for _, port := range ports {
		protocol := cmp.Or(port.Protocol, corev1.ProtocolTCP)
		i := slices.IndexFunc(exposed, func(p corev1.ServicePort) bool { return p.Port == port.ContainerPort && p.Protocol == protocol })
		if i >= 0 {
			exposed[i].Name = cmp.Or(port.Name, exposed[i].Name)
			continue
		}
		exposed = append(exposed, corev1.ServicePort{
			Name:     cmp.Or(port.Name, fmt.Sprintf("%s-%d", strings.ToLower(string(protocol)), port.ContainerPort)),
			Protocol: protocol, Port: port.ContainerPort, TargetPort: intstr.FromInt32(port.ContainerPort),
		})
	}
	return exposed
}
