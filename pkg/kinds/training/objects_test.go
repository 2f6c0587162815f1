package training

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	kubeflowv1 "github.com/flotilla-federation/flotilla/pkg/apis/external/kubeflow/v1"
)

const withPort = "template: {spec: {containers: [{name: tensorflow, image: i, ports: [{name: tfjob-port, containerPort: 2222}]}]}}"

func build(t *testing.T, job *Job, domain string, replicaType kubeflowv1.ReplicaType, index int) *corev1.Pod {
	t.Helper()
	pod, err := NewBuilder(job, domain).Pod(Replica{job.Role(replicaType), index})
	if err != nil {
		t.Fatal(err)
	}
	return pod
}

func TestNoServiceForAJobWithoutUID(t *testing.T) {
	for name, template := range map[string]string{"without a port": "$T", "with a port": withPort} {
		t.Run(name, func(t *testing.T) {
			job := read(t, TFJob, "tfReplicaSpecs: {Worker: {"+template+"}}")
			job.UID = ""
			service, err := NewBuilder(job, "").Service(Replica{job.Role(Worker), 0})
			if service != nil || err == nil || !strings.Contains(err.Error(), "invalid owner reference") {
				t.Errorf("got %v and %v", service, err)
			}
		})
	}
}

func TestServiceIsHeadlessAndSelectsItsPod(t *testing.T) {
	for replicaType, name := range map[kubeflowv1.ReplicaType]string{Worker: "worker", "": ""} {
		job := read(t, TFJob, "tfReplicaSpecs: {Worker: {"+withPort+"}}")
		got, err := NewBuilder(job, "").Service(Replica{&Role{Type: replicaType, Template: job.Roles[0].Template}, 0})
		if err != nil {
			t.Fatal(err)
		}
		labels := map[string]string{
			"training.kubeflow.org/operator-name": "tfjob-controller", "training.kubeflow.org/job-name": "j",
			"training.kubeflow.org/replica-type": name, "training.kubeflow.org/replica-index": "0",
		}
		same(t, "Service", got, &corev1.Service{
			ObjectMeta: metav1.ObjectMeta{Namespace: "n", Name: "j-" + name + "-0", Labels: labels, OwnerReferences: []metav1.OwnerReference{{
				APIVersion: "kubeflow.org/v1", Kind: "TFJob", Name: "j", UID: "u", Controller: new(true), BlockOwnerDeletion: new(true),
			}}},
			Spec: corev1.ServiceSpec{Type: "ClusterIP", ClusterIP: "None", Selector: labels, Ports: []corev1.ServicePort{
				{Name: "tfjob-port", Protocol: "TCP", Port: 2222, TargetPort: intstr.FromInt32(2222)},
			}},
		})
	}
}

func TestServicePortsAreNamedAndDistinct(t *testing.T) {
	got := servicePorts([]corev1.ContainerPort{{ContainerPort: 2222}, {ContainerPort: 53, Protocol: "UDP"}, TFJob.port})
	same(t, "ports", got, []corev1.ServicePort{
		{Name: "tfjob-port", Protocol: "TCP", Port: 2222, TargetPort: intstr.FromInt32(2222)},
		{Name: "udp-53", Protocol: "UDP", Port: 53, TargetPort: intstr.FromInt32(53)},
	})
}

func TestTheDefaultPortNamesItsNamelessLike(t *testing.T) {
	job := read(t, TFJob, "tfReplicaSpecs: {Worker: {template: {spec: {containers: [{name: tensorflow, image: i, "+
		"ports: [{containerPort: 2222, protocol: UDP}, {containerPort: 2222}]}]}}}}")
	same(t, "ports", build(t, job, "", Worker, 0).Spec.Containers[0].Ports,
		[]corev1.ContainerPort{{ContainerPort: 2222, Protocol: "UDP"}, {Name: "tfjob-port", ContainerPort: 2222}})
	same(t, "template", job.Roles[0].Template.Spec.Containers[0].Ports[1].Name, "")
}

func TestPodOverridesItsTemplateAndLeavesItUnchanged(t *testing.T) {
	const spec = `tfReplicaSpecs: {Worker: {replicas: 2, restartPolicy: ExitCode, template: {
		metadata: {labels: {a: b, training.kubeflow.org/job-name: other}},
		spec: {restartPolicy: Always, containers: [{name: side, image: i}, {name: tensorflow, image: i, env: [{name: A}]}]}}}}`
	job := read(t, TFJob, strings.ReplaceAll(spec, "\t", " "))
	before := job.Roles[0].Template.DeepCopy()
	pod := build(t, job, "", Worker, 1)
	same(t, "labels", pod.Labels, map[string]string{"a": "b", OperatorNameLabel: "tfjob-controller", JobNameLabel: "j", ReplicaTypeLabel: "worker", ReplicaIndexLabel: "1"})
	same(t, "restart policy", pod.Spec.RestartPolicy, corev1.RestartPolicyNever)
	same(t, "sidecar", pod.Spec.Containers[0], before.Spec.Containers[0])
	same(t, "ports", pod.Spec.Containers[1].Ports, []corev1.ContainerPort{{Name: "tfjob-port", ContainerPort: 2222}})
	same(t, "last variable", pod.Spec.Containers[1].Env[1].Name, "TF_CONFIG")
	same(t, "template", &job.Roles[0].Template, before)
}

func TestMasterLabel(t *testing.T) {
	for specs, want := range map[string][]string{
		"PS: {$T}, Worker: {replicas: 2, $T}":    {"j-worker-0"},
		"Chief: {$T}, Worker: {$T}":              {"j-chief-0"},
		"Master: {$T}, Worker: {$T}":             {"j-master-0"},
		"Chief: {replicas: 0, $T}, Worker: {$T}": {"j-worker-0"},
	} {
		job := read(t, TFJob, "tfReplicaSpecs: {"+specs+"}")
		var got []string
		for _, r := range Decide(job, nil, nil, epoch).CreatePods {
			if pod := build(t, job, "", r.Role.Type, r.Index); pod.Labels[JobRoleLabel] == "master" {
				got = append(got, pod.Name)
			}
		}
		same(t, specs, got, want)
	}
}

func TestEnvironment(t *testing.T) {
	const (
		plain   = "tfReplicaSpecs: {PS: {$T}, Worker: {replicas: 2, $T}}"
		dynamic = "enableDynamicWorker: true, tfReplicaSpecs: {PS: {replicas: 2, $T}, Worker: {replicas: 2, $T}, Chief: {$T}}"
	)
	for _, tc := range []struct {
		kind         *Kind
		spec, domain string
		role         kubeflowv1.ReplicaType
		index        int
		want         string
	}{
		{TFJob, "tfReplicaSpecs: {Worker: {$T}}", "", Worker, 0, ""},
		{TFJob, plain, "", Worker, 1, `TF_CONFIG={"cluster":{"ps":["j-ps-0.n.svc:2222"],"worker":["j-worker-0.n.svc:2222","j-worker-1.n.svc:2222"]},"task":{"type":"worker","index":1},"environment":"cloud"}`},
		{TFJob, "tfReplicaSpecs: {Master: {" + strings.Replace(withPort, "2222", "99", 1) + "}, Evaluator: {$T}}", "a.b", Evaluator, 0,
			`TF_CONFIG={"cluster":{"evaluator":["j-evaluator-0.n.svc.a.b:2222"],"master":["j-master-0.n.svc.a.b:99"]},"task":{"type":"evaluator","index":0},"environment":"cloud"}`},
		{TFJob, "enableDynamicWorker: true, " + plain, "", Worker, 1, `TF_CONFIG={"cluster":{"worker":{"1":"j-worker-1.n.svc:2222"},"ps":["j-ps-0.n.svc:2222"]},"task":{"type":"worker","index":1}}`},
		{TFJob, "enableDynamicWorker: true, tfReplicaSpecs: {Worker: {replicas: 2, $T}}", "", Worker, 0, `TF_CONFIG={"cluster":{"worker":{"0":"j-worker-0.n.svc:2222"},"ps":null},"task":{"type":"worker","index":0}}`},
		{TFJob, dynamic, "", PS, 1, `TF_CONFIG={"cluster":{"worker":{},"ps":["j-ps-1.n.svc:2222"]},"task":{"type":"ps","index":1}}`},
		{TFJob, dynamic, "", Chief, 0, `TF_CONFIG={"cluster":{"worker":{},"ps":[]},"task":{"type":"chief","index":0}}`},
		{PyTorchJob, `nprocPerNode: "4", pytorchReplicaSpecs: {Master: {$T}, Worker: {replicas: 2, $T}}`, "", Worker, 0,
			"PYTHONUNBUFFERED=1 MASTER_ADDR=j-master-0 MASTER_PORT=23456 WORLD_SIZE=12 RANK=1 PET_MASTER_ADDR=j-master-0 PET_MASTER_PORT=23456 PET_NNODES=3 PET_NODE_RANK=1 PET_NPROC_PER_NODE=4"},
		{PyTorchJob, `pytorchReplicaSpecs: {Worker: {replicas: 2, template: {spec: {containers: [{name: pytorch, image: i, env: [{name: PYTHONUNBUFFERED}]}]}}}}`, "", Worker, 0,
			"PYTHONUNBUFFERED= MASTER_ADDR=j-worker-0 MASTER_PORT=23456 WORLD_SIZE=2 RANK=0 PET_MASTER_ADDR=j-worker-0 PET_MASTER_PORT=23456 PET_NNODES=2 PET_NODE_RANK=0 PET_NPROC_PER_NODE=auto"},
	} {
		var got []string
		for _, variable := range build(t, read(t, tc.kind, tc.spec), tc.domain, tc.role, tc.index).Spec.Containers[0].Env {
			got = append(got, variable.Name+"="+variable.Value)
		}
		same(t, tc.spec, strings.Join(got, " "), tc.want)
	}
}

func TestTheCostOfAPodDoesNotGrowWithItsPeers(t *testing.T) {
	allocations := func(workers string) float64 {
		job := read(t, TFJob, "tfReplicaSpecs: {Worker: {replicas: "+workers+", $T}}")
		builder := NewBuilder(job, "")
		return testing.AllocsPerRun(10, func() { _, _ = builder.Pod(Replica{job.Role(Worker), 1}) })
	}
	if few, many := allocations("5"), allocations("500"); many > 2*few {
		t.Errorf("a pod takes %v allocations among 5 workers, and %v among 500", few, many)
	}
}
