package e2e

import (
	"fmt"
	"syscall"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	kueue "github.com/flotilla-federation/flotilla/pkg/apis/external/kueue/v1beta2"
	flotillav1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/flotilla/v1alpha1"
	policyv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/policy/v1alpha1"
	workv1alpha2 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha2"
	"github.com/flotilla-federation/flotilla/test/harness"
)

// rejectDeletion has a member keep its copy of a Job or TFJob running until allow is called or the spec ends.
func rejectDeletion(member *harness.Server, job client.Object) (allow func()) {
	GinkgoHelper()
	policy, binding := ns.AdmissionPolicy("false", "not yet", []string{"jobs", "tfjobs"}, admissionv1.Update, admissionv1.Delete)
	createOn(member, policy, binding)
	Eventually(func() error { return member.Delete(ctx, job, client.DryRunAll) }).Should(MatchError(ContainSubstring("denied")))
	return func() { Expect(member.Delete(ctx, binding)).To(Succeed()) }
}

var _ = Describe("Finished work", func() {
	type spec = policyv1alpha1.PropagationSpec

	cpuJob := func(name string, pods int32) *batchv1.Job {
		job := inQueue(ns.LongJob(name, pods, pods))
		job.Spec.Template.Spec.Containers[0].Resources.Requests = harness.CPU("10m")
		return job
	}
	reportOf := func(member *harness.Server, text string) OmegaMatcher {
		return haveReport(member, HaveField("Status", HaveValue(HaveField("Raw", ContainSubstring(text)))))
	}

	It("of a custom kind is not made again when it expires, even if nobody was watching", func() {
		crd := ns.WidgetCRD()
		crd.Spec.Versions[0].Subresources = &apiextensionsv1.CustomResourceSubresources{Status: &apiextensionsv1.CustomResourceSubresourceStatus{}}
		propagate(harness.PolicyFor(crd))
		DeferCleanup(func() { remove(crd) })
		create(harness.PolicyFor(ns.Widget("any")).WholeKind().On(m1.Name, m3.Name).Object())
		members := []*harness.Server{m1, m3}
		report := func(widget *unstructured.Unstructured, phase string) {
			GinkgoHelper()
			for _, member := range members {
				patch := fmt.Appendf(nil, `{"status":{"phase":%[1]q,"conditions":[{"type":%[1]q,"status":"True"}]}}`, phase)
				Expect(member.Status().Patch(ctx, widget.DeepCopy(), client.RawPatch(client.Merge.Type(), patch))).To(Succeed())
			}
		}
		expire := func(widget *unstructured.Unstructured) {
			GinkgoHelper()
			for _, member := range members {
				Expect(member.Delete(ctx, widget.DeepCopy())).To(Succeed())
			}
		}
		seen, unseen, running := ns.Widget("seen"), ns.Widget("unseen"), ns.Widget("running")
		for _, widget := range []*unstructured.Unstructured{seen, unseen, running} {
			widget.Object["spec"] = map[string]any{"ttlSecondsAfterFinished": int64(0)}
			Eventually(func() error { return hub.Create(ctx, widget) }).Should(Succeed())
			Eventually(copies(widget)).Should(Equal("x/-/x"))
			report(widget, "Running")
			Eventually(bindingOf(widget)).Should(And(reportOf(m1, "Running"), reportOf(m3, "Running")))
		}

		report(seen, "Succeeded")
		expire(seen)
		expire(running)
		Eventually(copies(running)).Should(Equal("x/-/x"))
		Eventually(on(hub, seen)).Should(HaveField("Object", HaveKeyWithValue("status",
			HaveKeyWithValue("conditions", ContainElement(And(HaveKeyWithValue("type", "Succeeded"), HaveKeyWithValue("status", "True")))))))

		start, revive := sandbox.EndAgent(m3, syscall.SIGKILL), sandbox.KillHub()
		report(unseen, "Succeeded")
		expire(unseen)
		revive(ctx)
		start()
		Eventually(bindingOf(unseen), harness.Patience).Should(And(reportOf(m1, "Unknown"), reportOf(m3, "Unknown")))
		Consistently(func() string { return now(copies(seen)) + " " + now(copies(unseen)) }).Should(Equal("-/-/- -/-/-"))

		By("coming back once its owner says that it never ends")
		edit(hub, seen, func(w *unstructured.Unstructured) {
			annotations := w.GetAnnotations()
			annotations[flotillav1alpha1.LongRunningAnnotation] = "true"
			w.SetAnnotations(annotations)
		})
		Eventually(copies(seen)).Should(Equal("x/-/x"))
	})

	It("outlasts a deleted binding and a restart, as do the settings that a Lazy edit has yet to replace", func() {
		job, config := ns.LongJob("batch", 4, 4), ns.ConfigMap("config", "1")
		lazy := harness.PolicyFor(config).On(m1.Name).With(func(s *spec) { s.ActivationPreference = policyv1alpha1.LazyActivation })
		propagate(lazy)
		propagate(harness.PolicyFor(job).Weights(1, 1))
		endJobPods(m1, job, 2, 0)
		Eventually(bindingOf(job)).Should(reportOf(m1, `"Complete"`))
		Expect(m1.Delete(ctx, job.DeepCopy(), client.PropagationPolicy("Background"))).To(Succeed())
		Eventually(values(config)).Should(Equal("1/-/-"))
		editPolicy(lazy, func(s *spec) { s.Placement.ClusterAffinity.ClusterNames = []string{m2.Name} })

		sandbox.CrashHub(ctx)
		for _, template := range []client.Object{job, config} {
			deleted := now(bindingOf(template))
			remove(deleted)
			Eventually(bindingOf(template)).Should(HaveField("UID", Not(Equal(deleted.UID))))
		}
		sandbox.CrashHub(ctx)
		Eventually(bindingOf(job)).Should(And(beFullyApplied(), reportOf(m1, `"Complete"`)))
		Consistently(func() string { return now(copies(job)) + " " + now(copies(config)) }).Should(Equal("-/x/- x/-/-"))

		endJobPods(m2, job, 2, 0)
		Eventually(on(hub, job)).Should(beCompleteWith(4))
		edit(hub, config, func(c *corev1.ConfigMap) { c.Data["value"] = "2" })
		Eventually(values(config)).Should(Equal("-/2/-"))
	})

	It("counts although the member tells of it only when the Job has been preempted, and the hub has crashed", func() {
		createQueue(harness.Flavor(string(ns), nil), corev1.ResourceCPU, "20m")
		low, high := cpuJob("low", 2), withHighPriority(cpuJob("high", 2))
		create(harness.PolicyFor(low).WholeKind().On(m3.Name).Object(), low)
		Eventually(on(hub, low)).Should(HaveField("Status.Active", BeEquivalentTo(2)))
		start := sandbox.EndAgent(m3, syscall.SIGTERM)
		endJobPods(m3, low, 2, 0)
		Eventually(on(m3, low)).Should(beCompleteWith(2))
		create(high)
		Eventually(bindingOf(low)).Should(HaveField("Spec.Clusters", BeEmpty()))

		sandbox.CrashHub(ctx)
		start()
		Eventually(on(hub, low), harness.Patience).Should(beCompleteWith(2))
		Eventually(workloadOf(low)).Should(haveTrueCondition(kueue.Finished))
		endJobPods(m3, high, 2, 0)
		Eventually(on(hub, high)).Should(beCompleteWith(2))
		Consistently(copies(low)).Should(Equal("-/-/-"))
	})

	It("is taken off what an evicted Job still has to do, before that starts elsewhere", func() {
		job := ns.LongJob("batch", 3, 3)
		policy := harness.PolicyFor(job).On(m2.Name).Divided()
		propagate(policy)
		Eventually(on(hub, job)).Should(HaveField("Status.Active", BeEquivalentTo(3)))
		editPolicy(policy, func(s *spec) { s.Placement.ClusterAffinity.ClusterNames = []string{m1.Name, m2.Name} })
		allow := rejectDeletion(m2, job)

		taintNoExecute(m2)
		Eventually(bindingOf(job)).Should(haveCondition(workv1alpha2.ConditionScheduled, metav1.ConditionFalse,
			HaveField("Message", ContainSubstring("waiting for "+m2.Name+" to stop its copy"))))
		for _, pod := range now(jobPodsOn(m2, job))[:2] {
			endPod(m2, &pod, 0)
		}
		Eventually(on(hub, job)).Should(HaveField("Status.Succeeded", BeEquivalentTo(2)))
		Expect(now(copies(job))).To(Equal("-/x/-"))

		allow()
		Eventually(completionShares(job), harness.Patience).Should(Equal("1/-/-"))
		endJobPods(m1, job, 1, 0)
		Eventually(on(hub, job)).Should(beCompleteWith(3))
	})

	It("of an Indexed Job is left out when that moves", func() {
		job := ns.LongJob("indexed", 3, 3)
		job.Spec.CompletionMode = new(batchv1.IndexedCompletion)
		policy := harness.PolicyFor(job).On(m1.Name).Divided()
		propagate(policy)
		Eventually(jobPodsOn(m1, job)).Should(HaveLen(3))
		// Pods are listed by name, and so by index.
		pods := now(jobPodsOn(m1, job))
		endPod(m1, &pods[0], 0)
		endPod(m1, &pods[2], 0)
		Eventually(on(m1, job)).Should(HaveField("Status.CompletedIndexes", "0,2"))

		editPolicy(policy, func(s *spec) { s.Placement.ClusterAffinity.ClusterNames = []string{m3.Name} })
		Eventually(jobPodsOn(m3, job)).Should(ConsistOf(HaveField("Annotations", HaveKeyWithValue(batchv1.JobCompletionIndexAnnotation, "1"))))
		endJobPods(m3, job, 1, 0)
		Eventually(on(hub, job)).Should(And(beCompleteWith(3), HaveField("Status.CompletedIndexes", "0-2")))
	})

	It("in a claim is there when a preempted Job resumes, on the same member", func() {
		createQueue(harness.Flavor(string(ns), nil), corev1.ResourceCPU, "10m")
		claim := ns.Claim("checkpoints")
		low, high := cpuJob("low", 1), withHighPriority(cpuJob("high", 1))
		harness.MountClaim(&low.Spec.Template.Spec, claim.Name)
		create(claim)
		policy := harness.PolicyFor(low).Weights(1, 100).With(func(s *spec) { s.PropagateDeps = true })
		propagate(policy)
		Eventually(copies(claim)).Should(Equal("-/x/-"))
		before := now(uids(claim))

		propagate(harness.PolicyFor(high).On(m1.Name))
		Eventually(copies(high)).Should(Equal("x/-/-"))
		Expect(now(copies(low))).To(Equal("-/-/-"))
		By("preferring the other member by now")
		editPolicy(policy, func(s *spec) {
			weights := s.Placement.ReplicaScheduling.WeightPreference.StaticWeightList
			weights[0].Weight, weights[1].Weight = weights[1].Weight, weights[0].Weight
		})
		Consistently(uids(claim)).Should(Equal(before))

		endJobPods(m1, high, 1, 0)
		Eventually(copies(low)).Should(Equal("-/x/-"))
		Expect(now(uids(claim))).To(Equal(before))
		Expect(now(bindingOf(low)).Spec.ResumeOn).To(BeEmpty())
	})
})
