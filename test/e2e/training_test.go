package e2e

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	kubeflowv1 "github.com/flotilla-federation/flotilla/pkg/apis/external/kubeflow/v1"
	kueue "github.com/flotilla-federation/flotilla/pkg/apis/external/kueue/v1beta2"
	flotillav1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/flotilla/v1alpha1"
	policyv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/policy/v1alpha1"
	"github.com/flotilla-federation/flotilla/test/harness"
)

// tfJob builds a job of one PS and some workers, whose pods run for so long. edits change the workers' pods.
func tfJob(name string, workers int32, runFor string, edits ...func(*corev1.PodTemplateSpec)) *kubeflowv1.TFJob {
	role := func(count int32) kubeflowv1.ReplicaSpec {
		return kubeflowv1.ReplicaSpec{Replicas: &count, Template: corev1.PodTemplateSpec{
			ObjectMeta: metav1.ObjectMeta{Annotations: map[string]string{harness.RunForAnnotation: runFor}},
			Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "tensorflow", Image: "mnist:v1"}}},
		}}
	}
	worker := role(workers)
	for _, edit := range edits {
		edit(&worker.Template)
	}
	return &kubeflowv1.TFJob{ObjectMeta: ns.Meta(name), Spec: kubeflowv1.TFJobSpec{
		TFReplicaSpecs: map[kubeflowv1.ReplicaType]kubeflowv1.ReplicaSpec{"PS": role(1), "Worker": worker},
	}}
}

func trainingPods(member *harness.Server, job client.Object) func() ([]corev1.Pod, error) {
	return podsOn(member, client.MatchingLabels{"training.kubeflow.org/job-name": job.GetName()})
}

var _ = Describe("A training job", func() {

	be := func(state kubeflowv1.ConditionType) OmegaMatcher {
		return haveCondition(string(state), metav1.ConditionTrue)
	}
	// placeOf returns the member that a job is on, and the other of the two that can run it.
	placeOf := func(job client.Object) (home, other *harness.Server) {
		GinkgoHelper()
		Eventually(bindingOf(job)).Should(HaveField("Spec.Clusters", HaveLen(1)))
		if now(bindingOf(job)).Spec.Clusters[0].Name == m1.Name {
			return m1, m2
		}
		return m2, m1
	}
	// finish ends the job's first worker on a member, with success.
	finish := func(member *harness.Server, job client.Object) {
		GinkgoHelper()
		edit(member, &corev1.Pod{ObjectMeta: ns.Meta(job.GetName() + "-worker-0")}, func(pod *corev1.Pod) {
			pod.Annotations[harness.RunForAnnotation] = "0s"
		})
	}

	BeforeEach(func() {
		// member3 never gets the label, so it never serves the API.
		labelClusters(flotillav1alpha1.TrainingControllerLabel, "true", m1, m2)
		for _, member := range []*harness.Server{m1, m2} {
			Eventually(on(hub, clusterOf(member))).Should(HaveField("Status.APIEnablements",
				ContainElement(And(HaveField("GroupVersion", "kubeflow.org/v1"), HaveField("Resources", HaveLen(2))))))
		}
		DeferCleanup(func() { kubectl.Run("delete", "tfjobs,pytorchjobs", "--all", here()) })
	})

	It("of each example runs whole on one member, with its dependencies, and kubectl waits for it", func() {
		kubectl.Run("apply", here(), "--filename", harness.Example("training/tfjob.yaml"), "--filename", harness.Example("training/pytorchjob.yaml"))
		kubectl.Run("wait", here(), "--for=condition=Succeeded", "--timeout=60s", "tfjob/mnist", "pytorchjob/resnet")
		Expect(kubectl.Run("get", "tfjobs", here())).To(MatchRegexp(`STATE.*\nmnist +Succeeded`))

		mnist := &kubeflowv1.TFJob{ObjectMeta: ns.Meta("mnist")}
		home, other := placeOf(mnist)
		Expect(now(copies(mnist, home, other, m3))).To(Equal("x/-/-"))
		Eventually(copies(ns.ConfigMap("mnist-settings", ""), home, other, m3)).Should(Equal("x/-/-"))
		Eventually(func() kubeflowv1.JobStatus { return now(on(hub, mnist)).Status }).Should(Equal(now(on(home, mnist)).Status))

		resnet := &kubeflowv1.PyTorchJob{ObjectMeta: ns.Meta("resnet")}
		home, _ = placeOf(resnet)
		Expect(now(trainingPods(home, resnet))).To(And(HaveLen(3), HaveEach(HaveField("Spec.Containers",
			ConsistOf(HaveField("Env", ContainElement(corev1.EnvVar{Name: "WORLD_SIZE", Value: "3"})))))))
	})

	It("is never divided, waits for a member with capacity for every replica, and takes its Secret and claim along", func() {
		addGPUs(m1, 2, 1)
		claim := ns.Claim("data")
		claim.Spec.AccessModes[0] = corev1.ReadWriteMany
		secret := ns.Secret("token", "1")
		job := tfJob("big", 4, "1h", func(pod *corev1.PodTemplateSpec) {
			askForGPUs(&pod.Spec, 1)
			pod.Spec.Tolerations, pod.Spec.NodeSelector = gpuFlavor().Spec.Tolerations, gpuFlavor().Spec.NodeLabels
			pod.Spec.ImagePullSecrets = []corev1.LocalObjectReference{{Name: secret.Name}}
			harness.MountClaim(&pod.Spec, claim.Name)
		})
		create(secret, claim)
		propagate(harness.PolicyFor(job).Weights(1, 1, 1).With(func(s *policyv1alpha1.PropagationSpec) { s.PropagateDeps = true }))
		Eventually(bindingOf(job)).Should(And(HaveField("Spec.Clusters", BeEmpty()), haveCondition("Scheduled", metav1.ConditionFalse)))
		Expect(now(bindingOf(job)).Status.Verdicts).To(ContainElement(
			And(HaveField("Clusters", ConsistOf(m3.Name)), HaveField("Message", ContainSubstring("does not serve TFJob")))))

		// The job would take them before a probe saw them free.
		installGPUs(m2, 2, 2)
		Eventually(trainingPods(m2, job)).Should(HaveLen(5))
		for _, obj := range []client.Object{job, secret, claim} {
			Eventually(copies(obj)).Should(Equal("-/x/-"))
		}
	})

	It("that has finished never runs again, and is deleted by the hub when its TTL is up", func() {
		job := tfJob("once", 1, "1s", func(pod *corev1.PodTemplateSpec) { pod.Annotations[harness.ExitCodeAnnotation] = "1" })
		job.Spec.RunPolicy.TTLSecondsAfterFinished = new(int32(3600))
		policy := harness.PolicyFor(job).On(m1.Name)
		propagate(policy)
		Eventually(on(hub, job)).Should(be(kubeflowv1.Failed))
		Expect(now(on(m1, job)).Spec.RunPolicy.TTLSecondsAfterFinished).To(BeNil())

		Expect(m1.Delete(ctx, now(on(m1, job)))).To(Succeed())
		Eventually(copies(job)).Should(Equal("-/-/-"))
		Consistently(copies(job)).Should(Equal("-/-/-"))
		editPolicy(policy, func(s *policyv1alpha1.PropagationSpec) { s.Placement.ClusterAffinity.ClusterNames = []string{m2.Name} })
		Eventually(bindingOf(job)).Should(HaveField("Spec.Placement.ClusterAffinity.ClusterNames", ConsistOf(m2.Name)))
		Consistently(copies(job)).Should(Equal("-/-/-"))
		Expect(now(on(hub, job))).To(be(kubeflowv1.Failed))

		brief := tfJob("brief", 1, "1h")
		brief.Spec.RunPolicy.TTLSecondsAfterFinished = new(int32(1))
		propagate(harness.PolicyFor(brief).On(m1.Name))
		Eventually(on(hub, brief)).Should(be(kubeflowv1.Running))
		finish(m1, brief)
		Eventually(copies(brief, hub, m1)).Should(Equal("-/-"))
		Eventually(trainingPods(m1, brief)).Should(BeEmpty())
	})

	It("that finishes just as it is evicted shows that, and does not run again", func() {
		job := tfJob("late", 1, "1h")
		propagate(harness.PolicyFor(job))
		home, other := placeOf(job)
		Eventually(on(hub, job)).Should(be(kubeflowv1.Running))
		allow := rejectDeletion(home, job)
		taintNoExecute(home)
		Eventually(bindingOf(job)).Should(And(HaveField("Spec.Clusters", BeEmpty()), HaveField("Spec.GracefulEvictionTasks", BeEmpty())))

		finish(home, job)
		Eventually(on(hub, job)).Should(be(kubeflowv1.Succeeded))
		allow()
		Eventually(copies(job, home), harness.Patience).Should(Equal("-"))
		Consistently(copies(job, other)).Should(Equal("-"))
	})

	It("of higher priority preempts another for GPU quota and finishes, and the other then resumes and finishes", func() {
		addGPUs(m2, 4, 4)
		createGPUQueue("4")
		twoGPUs := func(pod *corev1.PodTemplateSpec) { askForGPUs(&pod.Spec, 2) }
		low, high := inQueue(tfJob("low", 2, "1h", twoGPUs)), withHighPriority(inQueue(tfJob("high", 2, "1h", twoGPUs)))
		// Its other pods would keep their GPUs.
		high.Spec.RunPolicy.CleanPodPolicy = new(kubeflowv1.CleanRunning)
		create(harness.PolicyFor(low).WholeKind().Object(), low)
		Eventually(on(hub, low)).Should(be(kubeflowv1.Running))
		Expect(now(workloadOf(low)).Spec.PodSets).To(HaveExactElements(
			And(HaveField("Name", "ps"), HaveField("Count", int32(1))), And(HaveField("Name", "worker"), HaveField("Count", int32(2)))))

		create(high)
		Eventually(on(hub, high)).Should(be(kubeflowv1.Running))
		Expect(now(trainingPods(m2, low))).To(BeEmpty())
		Expect(now(workloadOf(low))).To(haveCondition(kueue.Evicted, metav1.ConditionTrue, HaveField("Reason", kueue.ReasonPreempted)))
		Eventually(on(hub, low)).Should(And(be(kubeflowv1.Suspended), Not(be(kubeflowv1.Running))))

		finish(m2, high)
		Eventually(on(hub, high)).Should(be(kubeflowv1.Succeeded))
		Eventually(on(hub, low)).Should(And(be(kubeflowv1.Running), haveCondition("Suspended", metav1.ConditionFalse, HaveField("Reason", "TFJobResumed"))))
		Eventually(trainingPods(m2, low)).Should(And(HaveLen(3), HaveEach(HaveField("Status.Phase", corev1.PodRunning))))
		finish(m2, low)
		Eventually(on(hub, low)).Should(be(kubeflowv1.Succeeded))
		Eventually(workloadOf(low)).Should(haveCondition(kueue.Finished, metav1.ConditionTrue))
	})

	It("moves when its member is killed, and the member cleans up when it returns", func() {
		kubectl.Run("apply", "--filename", harness.Example("failover/automatic.yaml"))
		DeferCleanup(func() { kubectl.Run("delete", "--filename", harness.Example("failover/automatic.yaml")) })
		job := tfJob("sturdy", 2, "1h")
		propagate(harness.PolicyFor(job))
		Eventually(on(hub, job)).Should(be(kubeflowv1.Running))
		home, other := placeOf(job)

		revive := sandbox.KillMember(home)
		Eventually(trainingPods(other, job)).Should(And(HaveLen(3), HaveEach(HaveField("Status.Phase", corev1.PodRunning))))
		finish(other, job)
		kubectl.Run("wait", here(), "--for=condition=Succeeded", "--timeout=60s", "tfjob/sturdy")

		revive(ctx)
		awaitSchedulable(home)
		Eventually(copies(job, home, other)).Should(Equal("-/x"))
		Eventually(trainingPods(home, job)).Should(BeEmpty())
	})
})

var _ = Describe("The hub", func() {
	DescribeTable("rejects a bad training job with the field's path", func(kind, spec, want string) {
		manifest := "{apiVersion: kubeflow.org/v1, kind: " + kind + ", metadata: {name: bad}, spec: {" + spec + "}}"
		Expect(kubectl.Reading("---\n"+manifest).Fail("create", here(), "--filename=-")).To(And(ContainSubstring("Forbidden"), ContainSubstring(want)))
	},
		Entry("no tensorflow container", "TFJob", "tfReplicaSpecs: {Worker: {template: {spec: {containers: [{name: main, image: a}]}}}}",
			"spec.tfReplicaSpecs[Worker].template.spec.containers: Required value"),
		Entry("no image", "TFJob", "tfReplicaSpecs: {worker: {template: {spec: {containers: [{name: tensorflow}]}}}}",
			"spec.tfReplicaSpecs[worker].template.spec.containers[0].image"),
		Entry("a pod that Kubernetes would refuse", "TFJob",
			"tfReplicaSpecs: {Worker: {template: {spec: {containers: [{name: tensorflow, image: a, volumeMounts: [{name: data, mountPath: /d}]}]}}}}",
			"spec.tfReplicaSpecs[Worker].template.spec.containers[0].volumeMounts[0].name: Not found: \"data\""),
		Entry("a quantity that takes for ever to read", "TFJob",
			"tfReplicaSpecs: {Worker: {template: {spec: {containers: [{name: tensorflow, image: a, resources: {limits: {cpu: '1e-999999999'}}}]}}}}",
			"resources.limits.cpu"),
		Entry("an elastic job", "PyTorchJob",
			"elasticPolicy: {minReplicas: 1}, pytorchReplicaSpecs: {Worker: {template: {spec: {containers: [{name: pytorch, image: a}]}}}}",
			"spec.elasticPolicy"),
	)

	It("warns of a misspelt field in a training job's pod, and keeps managedBy as it was", func() {
		manifest := "---\n{apiVersion: kubeflow.org/v1, kind: TFJob, metadata: {name: typo}, " +
			"spec: {tfReplicaSpecs: {Worker: {template: {spec: {containers: [{name: tensorflow, image: a, comand: [b]}]}}}}}}"
		Expect(kubectl.Reading(manifest).Try("create", here(), "--filename=-")).To(
			And(HaveField("Code", 0), HaveField("Stderr", ContainSubstring(`unknown field "spec.containers[0].comand"`))))
		Expect(kubectl.Fail("patch", "tfjob/typo", here(), "--type=merge", "--patch", `{"spec":{"runPolicy":{"managedBy":"kueue.x-k8s.io/multikueue"}}}`)).
			To(ContainSubstring("immutable"))
	})
})
