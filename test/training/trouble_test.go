package training

import (
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	schedulingv1 "k8s.io/api/scheduling/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	kubeflowv1 "github.com/flotilla-federation/flotilla/pkg/apis/external/kubeflow/v1"
	"github.com/flotilla-federation/flotilla/test/harness"
)

var _ = Describe("The controller", func() {
	withAgent()

	It("warns of jobs that it cannot run, leaves alone one that another manages, and runs the rest", func() {
		garbled := &unstructured.Unstructured{}
		Expect(garbled.UnmarshalJSON([]byte(`{"apiVersion":"kubeflow.org/v1","kind":"TFJob","metadata":{"name":"garbled"},"spec":{"tfReplicaSpecs":{
			"Worker":{"template":{"spec":{"containers":[{"name":"tensorflow","image":"train","resources":{"limits":{"cpu":"lots"}}}]}}}}}}`))).To(Succeed())
		garbled.SetNamespace(string(ns))
		invalid := tfJob(roles{"Worker": role("other", 1)}, kubeflowv1.RunPolicy{})
		theirs := tfJob(roles{"Worker": tf(1)}, kubeflowv1.RunPolicy{ManagedBy: new("kueue.x-k8s.io/multikueue")})
		invalid.Name, theirs.Name = "invalid", "theirs"
		elastic := &kubeflowv1.PyTorchJob{ObjectMeta: ns.Meta("elastic"), Spec: kubeflowv1.PyTorchJobSpec{
			PyTorchReplicaSpecs: roles{"Worker": role("pytorch", 2)}, ElasticPolicy: &kubeflowv1.ElasticPolicy{},
		}}
		create(theirs)
		awaitEvent(create(garbled), `Warning TFJobFailedValidation: .*Worker.template.spec.containers\[0\].resources.limits.cpu`)
		awaitEvent(create(invalid), `Warning TFJobFailedValidation: .*must be named "tensorflow"`)
		awaitEvent(create(elastic), `Warning PyTorchJobFailedValidation: .*elastic jobs are not supported`)
		createJob(tfJob(roles{"Worker": tf(1)}, kubeflowv1.RunPolicy{}))
		Expect(pods()).To(HaveKey("j-worker-0"))
		Expect(statusOf(theirs)()).To(BeZero())
	})

	It("shows that pods are rejected, and tries one at a time until they are not", func() {
		worker := tf(20)
		worker.Template.Spec.PriorityClassName = string(ns)
		job := create(tfJob(roles{"Worker": worker}, kubeflowv1.RunPolicy{}))
		awaitEvent(job, "Warning FailedCreatePod: .*no PriorityClass with name")
		Eventually(agentRelay.requests).Should(HaveKeyWithValue("create pods", BeNumerically(">=", 2)))
		Expect(agentRelay.requests()["create pods"]).To(BeNumerically("<", 20))
		create(&schedulingv1.PriorityClass{ObjectMeta: metav1.ObjectMeta{Name: string(ns)}})
		awaitReplicas(20)
	})

	It("leaves alone a pod or Service that has a replica's name, and takes the name once it is free", func() {
		otherPod, otherService := ns.Pod("j-worker-0"), create(ns.Service("j-worker-1"))
		otherPod.Labels = map[string]string{"training.kubeflow.org/operator-name": "tfjob-controller", "training.kubeflow.org/job-name": "j"}
		create(otherPod)
		job := createJob(tfJob(roles{"Worker": tf(3)}, kubeflowv1.RunPolicy{}))
		awaitEvent(job, "Warning FailedCreatePod: Pod j-worker-0 already exists")
		awaitEvent(job, `Warning FailedCreateService: .*"j-worker-1" already exists`)
		cluster.MustPatch(job, `{"spec":{"runPolicy":{"suspend":true}}}`)
		awaitReplicas(1)
		Expect(pods()).To(HaveKeyWithValue(otherPod.Name, otherPod.UID))
		Expect(services()).To(HaveKeyWithValue(otherService.Name, otherService.UID))

		cluster.MustPatch(job, `{"spec":{"runPolicy":{"suspend":false}}}`)
		awaitReplicas(3)
		Expect(cluster.Delete(ctx, otherPod)).To(Succeed())
		Expect(cluster.Delete(ctx, otherService)).To(Succeed())
		awaitReplicas(3)
	})

	It("stands down for a kind whose CRD is or becomes another's, and comes back when that CRD is gone", func() {
		const crd = "pytorchjobs.kubeflow.org"
		ours := kubectl.Run("get", "crd", crd, "--output=yaml")
		kubectl.Reading(strings.Replace(ours, "is a distributed PyTorch job", "is theirs", 1)).
			Run("apply", "--server-side", "--force-conflicts", "--field-manager=installer", "--filename=-")
		Eventually(agent.Err.Contents).Should(ContainSubstring(`taken over by the field manager \"installer\"`))
		torch := &kubeflowv1.PyTorchJob{ObjectMeta: ns.Meta("torch"), Spec: kubeflowv1.PyTorchJobSpec{PyTorchReplicaSpecs: roles{"Master": role("pytorch", 1)}}}
		create(torch.DeepCopy())
		createJob(tfJob(roles{"Worker": tf(2)}, kubeflowv1.RunPolicy{}))
		expectSteadyReplicas(2)

		By("finding another's CRD at its start")
		agent.Terminate().Wait(harness.Patience)
		kubectl.Run("label", "crd", crd, "app.kubernetes.io/managed-by-")
		agent = startAgent(agentRelay)
		Eventually(agent.Err.Contents).Should(ContainSubstring("was installed by someone else"))
		expectSteadyReplicas(2)
		Expect(kubectl.Run("get", "crd", crd, "--output=yaml")).To(ContainSubstring("is theirs"))

		kubectl.Run("delete", "crd", crd, "--wait=false")
		Eventually(func() string { return kubectl.Try("get", "crd", crd, "--output=yaml").Stdout }).Should(ContainSubstring("is a distributed PyTorch job"))
		Eventually(func() error { return cluster.Create(ctx, torch) }).Should(Succeed())
		Eventually(pods).Should(HaveKey("torch-master-0"))
	})

	It("does not upgrade a CRD that becomes another's after it has looked at it", func() {
		const crd, look = "pytorchjobs.kubeflow.org", "get customresourcedefinitions"
		agent.Terminate().Wait(harness.Patience)
		agentRelay = startRelay(agentConfig)
		release := agentRelay.hold(look)
		agent = startAgent(agentRelay)
		Eventually(agentRelay.requests).Should(HaveKeyWithValue(look, 2))
		kubectl.Reading(strings.Replace(kubectl.Run("get", "crd", crd, "--output=yaml"), "is a distributed PyTorch job", "is theirs", 1)).
			Run("apply", "--server-side", "--force-conflicts", "--field-manager=installer", "--filename=-")
		release()
		Eventually(agent.Err.Contents).Should(ContainSubstring(`taken over by the field manager \"installer\"`))
		Expect(kubectl.Run("get", "crd", crd, "--output=yaml")).To(ContainSubstring("is theirs"))

		kubectl.Run("delete", "crd", crd, "--wait=false")
		Eventually(func() string { return kubectl.Try("get", "crd", crd, "--output=yaml").Stdout }).Should(ContainSubstring("is a distributed PyTorch job"))
	})
})

var _ = Describe("flotilla-agent", func() {
	It("rejects to start with nothing to do, no cluster or a bad domain", func() {
		command := programs.Program("flotilla-agent")
		Expect(command.Fail()).To(ContainSubstring("nothing to do"))
		Expect(command.Fail("--training-controller")).To(ContainSubstring("pass --kubeconfig"))
		Expect(command.Fail("--training-controller", "--cluster-domain=a b")).To(ContainSubstring("is not valid"))
		Expect(command.Fail("--training-controller", "--kubeconfig", agentRelay.kubeconfig, "--context=absent")).To(ContainSubstring("absent"))
	})
})
