package training

import (
	"fmt"
	"maps"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gexec"

	kubeflowv1 "github.com/flotilla-federation/flotilla/pkg/apis/external/kubeflow/v1"
	"github.com/flotilla-federation/flotilla/test/harness"
)

func leaseHolder() string {
	GinkgoHelper()
	return kubectl.Run("get", "lease", controllerName, "--namespace=kube-system", "--output=jsonpath={.spec.holderIdentity}")
}

// since returns the requests made after an earlier count, but for those that a controller makes with no job.
func since(before map[string]int) (made map[string]int, total int) {
	made = agentRelay.requests()
	maps.DeleteFunc(made, func(request string, n int) bool {
		return n == before[request] || strings.HasPrefix(request, "watch") ||
			strings.HasSuffix(request, "leases") || strings.HasSuffix(request, "customresourcedefinitions")
	})
	for request := range made {
		made[request] -= before[request]
		total += made[request]
	}
	return made, total
}

var _ = Describe("The agent", func() {
	withAgent()

	It("creates no second pod and resets no counter after a kill -9 in the middle of a job", func() {
		job := tfJob(roles{"Worker": tf(4), "PS": tf(1)}, kubeflowv1.RunPolicy{CleanPodPolicy: new(kubeflowv1.CleanAll)})
		job.Spec.EnableDynamicWorker = true
		createJob(job)
		setPodStatus(running(0))
		setPodStatus(exited(0), "j-worker-1")
		setPodStatus(exited(1), "j-worker-2")
		Eventually(statusOf(job)).Should(count(counts{"Worker": {Active: 2, Succeeded: 1, Failed: 1}, "PS": {Active: 1}}))
		before, status := pods(), statusOf(job)()

		agent.Kill().Wait(harness.Patience)
		setPodStatus(exited(0), "j-worker-3")
		agentRelay = startRelay(agentConfig)
		agent = startAgent(agentRelay)
		status.ReplicaStatuses["Worker"] = kubeflowv1.ReplicaStatus{Active: 1, Succeeded: 2, Failed: 1}
		Eventually(statusOf(job)).Should(Equal(status))
		Expect(pods()).To(Equal(before))
		Expect(agentRelay.requests()).NotTo(Or(HaveKey("create pods"), HaveKey("create services")))

		By("ending the job, and starting once more")
		setPodStatus(exited(0), "j-worker-0")
		awaitReplicas(0)
		Expect(agent.Terminate().Wait(harness.Patience)).To(gexec.Exit(0))
		agentRelay = startRelay(agentConfig)
		agent = startAgent(agentRelay)
		Eventually(agentRelay.requests).Should(HaveKeyWithValue("watch pods", 2))
		Consistently(agentRelay.requests).ShouldNot(Or(HaveKey("create pods"), HaveKey("update tfjobs/status")))
		Expect(statusOf(job)()).To(And(beIn(kubeflowv1.Succeeded), count(counts{"Worker": {Succeeded: 3, Failed: 1}, "PS": {Succeeded: 1}})))
	})

	It("waits while another holds the Lease, which a clean stop releases", func() {
		createJob(tfJob(roles{"Worker": tf(1)}, kubeflowv1.RunPolicy{}))
		standby := startRelay(agentConfig)
		second := startAgent(standby)
		Eventually(second.Err.Contents).Should(ContainSubstring("waits for the holder of its Lease"))
		Expect(standby.requests()).To(And(HaveKey("get leases"), HaveLen(1)))

		Expect(agent.Terminate().Wait(harness.Patience)).To(gexec.Exit(0))
		kubectl.Run("delete", "pod", "j-worker-0", "--namespace", string(ns), "--wait=false")
		Eventually(standby.requests).Should(HaveKeyWithValue("create pods", 1))
		Expect(second.Terminate().Wait(harness.Patience)).To(gexec.Exit(0))
		Expect(leaseHolder()).To(BeEmpty())
	})

	It("does nothing on the strength of a stale cache", func() {
		Eventually(agentRelay.requests).Should(HaveKeyWithValue("watch pods", 2))
		job := createJob(tfJob(roles{"Worker": tf(1)}, kubeflowv1.RunPolicy{}))

		By("not seeing the pods that it has created")
		release := agentRelay.hold("watch pods")
		cluster.MustPatch(job, `{"spec":{"tfReplicaSpecs":{"Worker":{"replicas":3}}}}`)
		awaitReplicas(3)
		expectSteadyReplicas(3)
		release()
		setPodStatus(running(0))
		Eventually(statusOf(job)).Should(count(counts{"Worker": {Active: 3}}))
		Expect(agentRelay.requests()).To(HaveKeyWithValue("create pods", 3))

		By("not seeing that the job is deleted")
		agentRelay.hold("watch tfjobs")
		kubectl.Run("delete", "tfjob", "j", "--namespace", string(ns), "--cascade=foreground")
		expectSteadyReplicas(0)
		Expect(agentRelay.requests()).To(HaveKeyWithValue("create pods", 3))
	})

	It("makes a number of API calls that is linear in a job's size", func() {
		for _, workers := range []int{50, 500} {
			before := agentRelay.requests()
			job := tfJob(roles{"Worker": tf(int32(workers))}, kubeflowv1.RunPolicy{CleanPodPolicy: new(kubeflowv1.CleanAll)})
			job.Name = fmt.Sprint("j", workers)
			createJob(job)
			setPodStatus(running(0))
			Eventually(statusOf(job)).Should(count(counts{"Worker": {Active: int32(workers)}}))
			setPodStatus(exited(0), job.Name+"-worker-0")
			awaitReplicas(0)
			Eventually(agentRelay.requests).Should(HaveKeyWithValue("delete services", BeNumerically(">=", before["delete services"]+workers)))

			made, total := since(before)
			AddReportEntry(fmt.Sprintf("API calls for %d workers", workers), fmt.Sprint(total, " ", made))
			for _, request := range []string{"create pods", "create services", "delete pods", "delete services"} {
				Expect(made).To(HaveKeyWithValue(request, workers))
			}
			// At worst, each pod's change of phase comes alone and has its own write of the status.
			Expect(total).To(BeNumerically("<=", 5*workers+50))
		}
	})
})
