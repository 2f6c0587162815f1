package queueing

import (
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	schedulingv1 "k8s.io/api/scheduling/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	kueue "github.com/flotilla-federation/flotilla/pkg/apis/external/kueue/v1beta2"
	"github.com/flotilla-federation/flotilla/pkg/queueing/jobs"
	"github.com/flotilla-federation/flotilla/pkg/queueing/workload"
)

var _ = Describe("A queued training job", func() {
	on(&manual)

	DescribeTable("is held, started, stopped and finished as a Job is", func(kind, field, container, leader, leaderSet, end string) {
		jobQueue("10")
		create(&schedulingv1.PriorityClass{ObjectMeta: metav1.ObjectMeta{Name: uniqueName("training")}, Value: 9})
		manifest := &unstructured.Unstructured{}
		Expect(yaml.Unmarshal(fmt.Appendf(nil, `
apiVersion: kubeflow.org/v1
kind: %s
metadata: {namespace: %s, name: train, labels: {kueue.x-k8s.io/queue-name: jobs}}
spec:
  runPolicy: {schedulingPolicy: {priorityClass: %s}}
  %s:
    Worker:
      replicas: 2
      template: &pod {spec: {containers: [{name: %s, image: "app:v1", resources: {requests: {cpu: "1"}}}]}}
    %s: {template: *pod}
`, kind, ns, uniqueName("training"), field, container, leader), manifest)).To(Succeed())
		job := manifest.DeepCopy()
		read := func() (*unstructured.Unstructured, error) {
			return job, hub.Get(ctx, client.ObjectKeyFromObject(job), job)
		}
		roles := func(job *unstructured.Unstructured) any { return job.Object["spec"].(map[string]any)[field] }
		report := func(status string) {
			GinkgoHelper()
			Expect(hub.Status().Patch(ctx, job, client.RawPatch(types.MergePatchType, []byte(`{"status":`+status+`}`)))).To(Succeed())
		}
		create(job)
		Expect(job).To(And(Satisfy(jobs.Suspended), WithTransform(roles, Equal(roles(manifest)))))
		w := jobWorkload(job)
		Eventually(latest(w)).Should(And(HaveField("Spec.Priority", HaveValue(BeEquivalentTo(9))), HaveField("Spec.PodSets", HaveExactElements(
			And(HaveField("Name", leaderSet), HaveField("Count", int32(1))), And(HaveField("Name", "worker"), HaveField("Count", int32(2))),
		))))

		reserve(w, uniqueName("jobs"), uniqueName("jobs"))
		Eventually(read).ShouldNot(Satisfy(jobs.Suspended))
		for _, role := range []string{leader, "Worker"} {
			selector, _, err := unstructured.NestedStringMap(job.Object, "spec", field, role, "template", "spec", "nodeSelector")
			Expect(selector, err).To(Equal(jobNodes))
		}
		report(`{"startTime":"2020-01-01T00:00:00Z","replicaStatuses":{"Worker":{"active":2}}}`)

		By("replacing it with its manifest")
		replacement := manifest.DeepCopy()
		replacement.SetResourceVersion(job.GetResourceVersion())
		Expect(hub.Update(ctx, replacement)).To(Succeed())
		Expect(replacement.Object["spec"]).To(Equal(job.Object["spec"]))

		By("evicting it")
		evictJob(w)
		Eventually(read).Should(Satisfy(jobs.Suspended))
		Consistently(latest(w)).Should(Satisfy(workload.Reserved))
		report(`{"replicaStatuses":{"Worker":{"active":0}}}`)
		Eventually(latest(w)).Should(HaveField("Status.Admission", BeNil()))
		Expect(read()).To(WithTransform(roles, Equal(roles(manifest))))

		reserve(w, uniqueName("jobs"), uniqueName("jobs"))
		Eventually(read).ShouldNot(Satisfy(jobs.Suspended))
		report(`{"conditions":[{"type":"` + end + `","status":"True"}]}`)
		Eventually(latest(w)).Should(And(haveCondition(kueue.Finished, metav1.ConditionTrue, end), HaveField("Finalizers", BeEmpty())))
	},
		Entry("TFJob", "TFJob", "tfReplicaSpecs", "tensorflow", "PS", "ps", "Succeeded"),
		Entry("PyTorchJob", "PyTorchJob", "pytorchReplicaSpecs", "pytorch", "master", "master", "Failed"),
	)

	It("expires if it ends just as it is evicted", func() {
		jobQueue("10")
		job := &unstructured.Unstructured{}
		Expect(yaml.Unmarshal(fmt.Appendf(nil, `
apiVersion: kubeflow.org/v1
kind: TFJob
metadata: {namespace: %s, name: train, labels: {kueue.x-k8s.io/queue-name: jobs}}
spec:
  runPolicy: {ttlSecondsAfterFinished: 1}
  tfReplicaSpecs: {Worker: {template: {spec: {containers: [{name: tensorflow, image: "app:v1"}]}}}}
`, ns), job)).To(Succeed())
		create(job)
		w := jobWorkload(job)
		suspended := func() (bool, error) {
			err := hub.Get(ctx, client.ObjectKeyFromObject(job), job)
			return jobs.Suspended(job), err
		}
		reserve(w, uniqueName("jobs"), uniqueName("jobs"))
		Eventually(suspended).Should(BeFalse())
		evictJob(w)
		Eventually(suspended).Should(BeTrue())
		const ended = `{"status":{"completionTime":"2020-01-01T00:00:00Z","conditions":[{"type":"Succeeded","status":"True"}]}}`
		Expect(hub.Status().Patch(ctx, job, client.RawPatch(types.MergePatchType, []byte(ended)))).To(Succeed())
		hub.AwaitGone(job, w)
	})
})
