package training

import (
	"encoding/json"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/types"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	apitypes "k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	kubeflowv1 "github.com/flotilla-federation/flotilla/pkg/apis/external/kubeflow/v1"
	"github.com/flotilla-federation/flotilla/test/harness"
)

type (
	roles  = map[kubeflowv1.ReplicaType]kubeflowv1.ReplicaSpec
	counts = map[kubeflowv1.ReplicaType]kubeflowv1.ReplicaStatus
)

func awaitKinds() {
	GinkgoHelper()
	for _, list := range []client.ObjectList{&kubeflowv1.TFJobList{}, &kubeflowv1.PyTorchJobList{}} {
		Eventually(func() error { return cluster.List(ctx, list, client.InNamespace(ns)) }).Should(Succeed())
	}
}

func role(container string, replicas int32) kubeflowv1.ReplicaSpec {
	return kubeflowv1.ReplicaSpec{Replicas: &replicas, Template: corev1.PodTemplateSpec{
		Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: container, Image: "train"}}},
	}}
}

func tf(replicas int32) kubeflowv1.ReplicaSpec { return role("tensorflow", replicas) }

func restarting(policy kubeflowv1.RestartPolicy, spec kubeflowv1.ReplicaSpec) kubeflowv1.ReplicaSpec {
	spec.RestartPolicy = policy
	return spec
}

// tfJob returns a job named j.
func tfJob(specs roles, policy kubeflowv1.RunPolicy) *kubeflowv1.TFJob {
	return &kubeflowv1.TFJob{ObjectMeta: ns.Meta("j"), Spec: kubeflowv1.TFJobSpec{TFReplicaSpecs: specs, RunPolicy: policy}}
}

func create[T client.Object](object T) T {
	GinkgoHelper()
	cluster.MustCreate(object)
	return object
}

// createJob creates a job and waits for its pods and Services.
func createJob(job *kubeflowv1.TFJob) *kubeflowv1.TFJob {
	GinkgoHelper()
	size := 0
	for _, spec := range job.Spec.TFReplicaSpecs {
		size += int(*spec.Replicas)
	}
	create(job)
	awaitReplicas(size)
	return job
}

// uids returns the namespace's objects of a core kind, by name.
func uids(kind string) map[string]apitypes.UID {
	GinkgoHelper()
	list := &metav1.PartialObjectMetadataList{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: kind + "List"}}
	Expect(cluster.List(ctx, list, client.InNamespace(ns))).To(Succeed())
	found := map[string]apitypes.UID{}
	for _, item := range list.Items {
		found[item.Name] = item.UID
	}
	return found
}

func pods() map[string]apitypes.UID     { return uids("Pod") }
func services() map[string]apitypes.UID { return uids("Service") }
func replicas() [2]int                  { return [2]int{len(pods()), len(services())} }

func awaitReplicas(n int) {
	GinkgoHelper()
	Eventually(replicas).Should(Equal([2]int{n, n}), "pods and Services")
}

func expectSteadyReplicas(n int) {
	GinkgoHelper()
	Consistently(replicas).Should(Equal([2]int{n, n}), "pods and Services")
}

func pod(name string) *corev1.Pod {
	GinkgoHelper()
	found := &corev1.Pod{ObjectMeta: ns.Meta(name)}
	Expect(cluster.Get(ctx, client.ObjectKeyFromObject(found), found)).To(Succeed())
	return found
}

func environment(name string) map[string]string {
	GinkgoHelper()
	variables := map[string]string{}
	for _, variable := range pod(name).Spec.Containers[0].Env {
		variables[variable.Name] = variable.Value
	}
	return variables
}

func running(restarts int32) corev1.PodStatus {
	return corev1.PodStatus{Phase: corev1.PodRunning, ContainerStatuses: []corev1.ContainerStatus{{Name: "tensorflow", RestartCount: restarts}}}
}

func exited(code int32) corev1.PodStatus {
	phase := corev1.PodFailed
	if code == 0 {
		phase = corev1.PodSucceeded
	}
	state := corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{ExitCode: code}}
	return corev1.PodStatus{Phase: phase, ContainerStatuses: []corev1.ContainerStatus{{Name: "tensorflow", State: state}}}
}

// setPodStatus acts as the kubelet of the named pods, or of all that are left.
func setPodStatus(status corev1.PodStatus, names ...string) {
	GinkgoHelper()
	tolerate := func(err error) error { return err }
	if len(names) == 0 {
		tolerate = client.IgnoreNotFound
		for name := range pods() {
			names = append(names, name)
		}
	}
	body, err := json.Marshal(map[string]corev1.PodStatus{"status": status})
	Expect(err).NotTo(HaveOccurred())
	for _, name := range names {
		Expect(tolerate(cluster.Status().Patch(ctx, &corev1.Pod{ObjectMeta: ns.Meta(name)}, client.RawPatch(apitypes.MergePatchType, body)))).To(Succeed())
	}
}

func statusOf(job *kubeflowv1.TFJob) func() kubeflowv1.JobStatus {
	return func() kubeflowv1.JobStatus {
		GinkgoHelper()
		var stored kubeflowv1.TFJob
		Expect(cluster.Get(ctx, client.ObjectKeyFromObject(job), &stored)).To(Succeed())
		return stored.Status
	}
}

// beIn matches a status by what the State column shows, and by that condition's message.
func beIn(state kubeflowv1.ConditionType, message ...string) types.GomegaMatcher {
	matcher := And(HaveField("Type", state), HaveField("Status", corev1.ConditionTrue))
	for _, part := range message {
		matcher = And(matcher, HaveField("Message", ContainSubstring(part)))
	}
	return WithTransform(func(status kubeflowv1.JobStatus) (last kubeflowv1.JobCondition) {
		if n := len(status.Conditions); n > 0 {
			last = status.Conditions[n-1]
		}
		return last
	}, matcher)
}

func count(want counts) types.GomegaMatcher { return HaveField("ReplicaStatuses", Equal(want)) }

func eventsOf(server *harness.Hub, object client.Object) func() ([]string, error) {
	return server.Events(client.MatchingFields{"involvedObject.uid": string(object.GetUID())})
}

func awaitEvent(object client.Object, pattern string) {
	GinkgoHelper()
	Eventually(eventsOf(cluster, object)).Should(ContainElement(MatchRegexp(pattern)))
}
