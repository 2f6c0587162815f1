package queueing

import (
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	kueue "github.com/flotilla-federation/flotilla/pkg/apis/external/kueue/v1beta2"
	flotillav1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/flotilla/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/queueing/workload"
	"github.com/flotilla-federation/flotilla/test/harness"
)

var (
	jobNodes      = map[string]string{"pool": "batch"}
	jobToleration = corev1.Toleration{Key: "batch", Operator: corev1.TolerationOpExists}

	jobIsQueued    = HaveField("Annotations", HaveKeyWithValue(flotillav1alpha1.QueuedAnnotation, "true"))
	jobRuns        = And(HaveField("Spec.Suspend", HaveValue(BeFalse())), HaveField("Spec.Template.Spec.NodeSelector", jobNodes))
	jobIsSuspended = HaveField("Spec.Suspend", HaveValue(BeTrue()))
	jobWaits       = And(jobIsSuspended, HaveField("Status.StartTime", BeNil()),
		HaveField("Spec.Template.Spec.NodeSelector", BeEmpty()), HaveField("Spec.Template.Spec.Tolerations", BeEmpty()))
)

// jobQueue creates the LocalQueue "jobs", with so many CPUs of one flavor.
func jobQueue(cpus string) {
	GinkgoHelper()
	flavor := harness.Flavor(uniqueName("jobs"), jobNodes)
	flavor.Spec.Tolerations = []corev1.Toleration{jobToleration}
	create(flavor, harness.ClusterQueue(uniqueName("jobs"), harness.Quota(flavor.Name, corev1.ResourceCPU, cpus)), ns.LocalQueue("jobs", uniqueName("jobs")))
}

// jobInQueue returns a Job whose pods need a CPU each.
func jobInQueue(name string, parallelism, completions int32) *batchv1.Job {
	job := ns.Job(name, parallelism, completions)
	job.Labels = map[string]string{kueue.QueueLabel: "jobs"}
	job.Spec.Template = harness.PodSet("", 1, corev1.ResourceCPU, "1").Template
	return job
}

func jobWorkload(job client.Object) *kueue.Workload {
	GinkgoHelper()
	return workloadNamed(workload.Name(harness.KindOf(job).GroupKind(), job.GetName()))
}

// startJob creates and admits a Job on the hub with no scheduler, and reports that its pods run.
func startJob(job *batchv1.Job) *kueue.Workload {
	GinkgoHelper()
	create(job)
	w := jobWorkload(job)
	reserve(w, uniqueName("jobs"), uniqueName("jobs"))
	Eventually(latest(job)).Should(jobRuns)
	editStatus(job, func(job *batchv1.Job) {
		job.Status.StartTime, job.Status.Active = new(metav1.Now()), *job.Spec.Parallelism
	})
	return w
}

func evictJob(w *kueue.Workload) {
	GinkgoHelper()
	editStatus(w, func(w *kueue.Workload) { workload.Evict(w, kueue.ReasonPreempted, "By test", time.Now()) })
}

func endJobPods(job *batchv1.Job) {
	GinkgoHelper()
	editStatus(job, func(job *batchv1.Job) { job.Status.Active = 0 })
}

func completeJob(job *batchv1.Job) {
	GinkgoHelper()
	editStatus(job, func(job *batchv1.Job) {
		now := metav1.Now()
		job.Status = batchv1.JobStatus{StartTime: job.Status.StartTime, CompletionTime: &now, Succeeded: *job.Spec.Completions}
		if job.Status.StartTime == nil {
			job.Status.StartTime = &now
		}
		for _, kind := range []batchv1.JobConditionType{batchv1.JobSuccessCriteriaMet, batchv1.JobComplete} {
			job.Status.Conditions = append(job.Status.Conditions, batchv1.JobCondition{Type: kind, Status: corev1.ConditionTrue})
		}
	})
}
