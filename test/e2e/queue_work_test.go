package e2e

import (
	"fmt"
	"strconv"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/types"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	kueue "github.com/flotilla-federation/flotilla/pkg/apis/external/kueue/v1beta2"
	policyv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/policy/v1alpha1"
	"github.com/flotilla-federation/flotilla/test/harness"
)

func gpuJob(name string, pods int32) *batchv1.Job {
	job := inQueue(ns.LongJob(name, pods, pods))
	askForGPUs(&job.Spec.Template.Spec, 1)
	return job
}

func gpuPod(name string) *corev1.Pod {
	pod := inQueue(ns.Pod(name))
	pod.Annotations, pod.Spec.RestartPolicy = map[string]string{harness.RunForAnnotation: "1h"}, corev1.RestartPolicyNever
	askForGPUs(&pod.Spec, 1)
	return pod
}

func groupPod(group string, index, size int) *corev1.Pod {
	pod := gpuPod(fmt.Sprint(group, index))
	pod.Labels[kueue.PodGroupLabel], pod.Annotations[kueue.PodGroupCountAnnotation] = group, strconv.Itoa(size)
	return pod
}

func createGroup(name string, size int) (pods []*corev1.Pod) {
	GinkgoHelper()
	for i := range size {
		pods = append(pods, groupPod(name, i, size))
		create(pods[i])
	}
	return pods
}

// completionShares shows each copy's completions.
func completionShares(job *batchv1.Job) func() (string, error) {
	return across(job, func(j *batchv1.Job) any { return *j.Spec.Completions })
}

func inPhase(phase corev1.PodPhase) types.GomegaMatcher { return HaveField("Status.Phase", phase) }

func endPod(member *harness.Server, pod *corev1.Pod, exitCode int) {
	GinkgoHelper()
	edit(member, pod, func(p *corev1.Pod) {
		p.Annotations[harness.RunForAnnotation], p.Annotations[harness.ExitCodeAnnotation] = "0s", strconv.Itoa(exitCode)
	})
}

func endJobPods(member *harness.Server, job *batchv1.Job, pods, exitCode int) {
	GinkgoHelper()
	Eventually(jobPodsOn(member, job)).Should(HaveLen(pods))
	for _, pod := range now(jobPodsOn(member, job)) {
		endPod(member, &pod, exitCode)
	}
}

var waitForQuota = haveCondition(kueue.QuotaReserved, metav1.ConditionFalse)

func haveVerdictByRule(rule, text string, members ...*harness.Server) types.GomegaMatcher {
	var names []string
	for _, member := range members {
		names = append(names, member.Name)
	}
	return HaveField("Status.Verdicts", ContainElement(And(
		HaveField("Rule", rule), HaveField("Message", ContainSubstring(text)), HaveField("Clusters", ConsistOf(names)))))
}

// runForLong keeps the namespace's Job pods running on these members, or on all, until they are ended. It replaces
// their labels and annotations.
func runForLong(members ...string) *policyv1alpha1.OverridePolicy {
	policy := overridePolicy("long", `plaintext: [{path: /spec/template/metadata, operator: add, value: {annotations: {`+harness.RunForAnnotation+`: 1h}}}]`, members...)
	policy.Spec.ResourceSelectors = []policyv1alpha1.ResourceSelector{{APIVersion: "batch/v1", Kind: "Job"}}
	return policy
}
