package queueing

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	kueue "github.com/flotilla-federation/flotilla/pkg/apis/external/kueue/v1beta2"
	flotillav1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/flotilla/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/queueing/jobs"
)

var _ = Describe("The admission of a Job", func() {
	on(&manual)
	BeforeEach(func() { jobQueue("10") })

	patch := func(job *batchv1.Job, change func(*batchv1.Job)) error {
		before := job.DeepCopy()
		change(job)
		err := hub.Patch(ctx, job, client.MergeFrom(before))
		if err != nil {
			*job = *before
		}
		return err
	}

	It("leaves alone what is not the queue's to hold, whatever it claims", func() {
		parent := jobInQueue("parent", 1, 1)
		create(parent)
		for name, change := range map[string]func(*batchv1.Job){
			"unlabelled": func(job *batchv1.Job) { job.Labels = nil },
			"reserved":   func(job *batchv1.Job) { job.Namespace = metav1.NamespaceSystem },
			"elsewhere":  func(job *batchv1.Job) { job.Spec.ManagedBy = new("example.org/other") },
			"child": func(job *batchv1.Job) {
				job.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(parent, batchv1.SchemeGroupVersion.WithKind("Job"))}
			},
		} {
			job := jobInQueue(name, 1, 1)
			job.Annotations = map[string]string{flotillav1alpha1.QueuedAnnotation: "true"}
			change(job)
			Expect(hub.Create(ctx, job, client.DryRunAll)).To(Succeed())
			Expect(job).NotTo(Or(jobIsQueued, jobIsSuspended), name)
		}
	})

	It("rejects bad settings, and names them", func() {
		for path, change := range map[string]func(*batchv1.Job){
			"metadata.labels[" + kueue.QueueLabel:                    func(job *batchv1.Job) { job.Labels[kueue.QueueLabel] = "Not_A_Name" },
			"metadata.labels[" + kueue.MaxExecutionTimeLabel:         func(job *batchv1.Job) { job.Labels[kueue.MaxExecutionTimeLabel] = "1h" },
			"metadata.annotations[" + kueue.MinParallelismAnnotation: func(job *batchv1.Job) { job.Annotations = map[string]string{kueue.MinParallelismAnnotation: "3"} },
		} {
			job := jobInQueue("bad", 2, 2)
			change(job)
			Expect(hub.Create(ctx, job)).To(beForbiddenAt(path))
		}
	})

	It("freezes the labels of one that runs", func() {
		job := jobInQueue("frozen", 1, 1)
		startJob(job)
		for _, key := range []string{kueue.QueueLabel, kueue.PriorityClassLabel, kueue.MaxExecutionTimeLabel} {
			Expect(patch(job, func(job *batchv1.Job) { job.Labels[key] = "1" })).To(beForbiddenAt("metadata.labels[" + key))
		}
		Expect(patch(job, func(job *batchv1.Job) { job.Labels = nil })).To(beForbiddenAt(kueue.QueueLabel))
		editStatus(job, func(job *batchv1.Job) { job.Labels, job.Annotations = nil, nil })
		Expect(job).To(And(jobIsQueued, HaveField("Labels", HaveKey(kueue.QueueLabel))))
	})

	It("queues an existing one that gets the label, if it is suspended", func() {
		job := ns.Job("late", 1, 1)
		create(job)
		label := func(job *batchv1.Job) { job.Labels[kueue.QueueLabel] = "jobs" }
		Expect(patch(job, label)).To(beForbiddenAt(kueue.QueueLabel))
		Expect(patch(job, func(job *batchv1.Job) { job.Spec.Suspend = new(true) })).To(Succeed())
		Expect(patch(job, label)).To(Succeed())
		Expect(job).To(jobIsQueued)
		Eventually(latest(jobWorkload(job))).Should(HaveField("Spec.QueueName", "jobs"))
	})

	DescribeTable("lets its manifest be applied at any time", func(suspend bool) {
		create(ns.LocalQueue(kueue.DefaultQueue, uniqueName("jobs")))
		manifest := jobInQueue("gitops", 2, 2)
		manifest.TypeMeta = metav1.TypeMeta{APIVersion: "batch/v1", Kind: "Job"}
		// With a generated selector, Kubernetes itself rejects a replacement.
		manifest.Labels, manifest.Spec.Template.Labels = map[string]string{"team": "a"}, map[string]string{"app": "gitops"}
		manifest.Spec.ManualSelector, manifest.Spec.Selector = new(true), &metav1.LabelSelector{MatchLabels: manifest.Spec.Template.Labels}
		manifest.Spec.Suspend = &suspend
		manifest.Spec.Template.Spec.Tolerations = []corev1.Toleration{{Key: "own", Operator: corev1.TolerationOpExists}}
		var warnings apiWarnings
		gitops := warnings.client()
		apply := func() {
			GinkgoHelper()
			content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(manifest)
			Expect(err).NotTo(HaveOccurred())
			Expect(gitops.Apply(ctx, client.ApplyConfigurationFromUnstructured(&unstructured.Unstructured{Object: content}), client.FieldOwner("gitops"))).To(Succeed())
		}
		unchangedBy := func(write func()) {
			GinkgoHelper()
			before, err := latest(manifest)()
			Expect(err).NotTo(HaveOccurred())
			write()
			Expect(latest(manifest)()).To(And(
				HaveField("Spec", before.Spec), HaveField("Generation", before.Generation),
				HaveField("Labels", before.Labels), HaveField("Annotations", before.Annotations),
			))
		}
		apply()
		Expect(latest(manifest)()).To(And(jobIsQueued, jobIsSuspended, HaveField("Labels", HaveKeyWithValue(kueue.QueueLabel, kueue.DefaultQueue))))
		unchangedBy(apply)

		w := jobWorkload(manifest)
		reserve(w, uniqueName("jobs"), uniqueName("jobs"))
		Eventually(latest(manifest)).Should(jobRuns)
		unchangedBy(apply)
		replace := func() { Expect(gitops.Update(ctx, manifest.DeepCopy(), client.FieldOwner("gitops"))).To(Succeed()) }
		unchangedBy(replace)

		evictJob(w)
		Eventually(latest(w)).Should(HaveField("Status.Admission", BeNil()))
		unchangedBy(replace)
		Expect(warnings).To(ContainElement(And(HavePrefix("spec.suspend is ignored"), ContainSubstring("spec.active"), ContainSubstring(w.Name))))
	},
		Entry("that says suspend: true", true),
		Entry("that says suspend: false", false),
	)

	It("queues a copy of a running one afresh", func() {
		job := jobInQueue("original", 1, 1)
		startJob(job)
		duplicate := &batchv1.Job{ObjectMeta: ns.Meta("copy"), Spec: job.Spec}
		duplicate.Labels, duplicate.Annotations, duplicate.Spec.Selector, duplicate.Spec.Template.Labels = job.Labels, job.Annotations, nil, nil
		create(duplicate)
		Expect(duplicate).To(And(jobIsQueued, jobWaits, HaveField("Annotations", Not(HaveKey(jobs.RunAnnotation)))))
	})
})
