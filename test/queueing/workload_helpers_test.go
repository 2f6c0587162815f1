package queueing

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	kueue "github.com/flotilla-federation/flotilla/pkg/apis/external/kueue/v1beta2"
	"github.com/flotilla-federation/flotilla/pkg/queueing/workload"
	"github.com/flotilla-federation/flotilla/test/harness"
)

// These helpers are for specs whose Workloads belong to no job.

// createQueue creates a ClusterQueue of CPUs in the spec's flavor "cpu", and the LocalQueue of that name.
func createQueue(name, cpus string, changes ...func(*kueue.ClusterQueueSpec)) *kueue.ClusterQueue {
	GinkgoHelper()
	Expect(client.IgnoreAlreadyExists(hub.Create(ctx, harness.Flavor(uniqueName("cpu"), nil)))).To(Succeed())
	queue := harness.ClusterQueue(uniqueName(name), harness.Quota(uniqueName("cpu"), corev1.ResourceCPU, cpus))
	for _, change := range changes {
		change(&queue.Spec)
	}
	local := ns.LocalQueue(name, queue.Name)
	create(queue, local)
	Eventually(latest(local)).Should(haveCondition(kueue.Active, metav1.ConditionTrue, "Ready"))
	return queue
}

func inCohort(spec *kueue.ClusterQueueSpec) { spec.CohortName = uniqueName("cohort") }

func withPreemption(policy kueue.Preemption) func(*kueue.ClusterQueueSpec) {
	return func(spec *kueue.ClusterQueueSpec) { spec.Preemption = &policy }
}

// withCheck creates an active AdmissionCheck that the spec answers for, and returns what makes a queue ask it.
func withCheck(name string, onFlavors ...string) func(*kueue.ClusterQueueSpec) {
	GinkgoHelper()
	check := &kueue.AdmissionCheck{ObjectMeta: metav1.ObjectMeta{Name: uniqueName(name)}, Spec: kueue.AdmissionCheckSpec{ControllerName: "example.org/test"}}
	create(check)
	editStatus(check, func(check *kueue.AdmissionCheck) {
		meta.SetStatusCondition(&check.Status.Conditions, metav1.Condition{Type: kueue.Active, Status: metav1.ConditionTrue, Reason: "Active"})
	})
	return func(spec *kueue.ClusterQueueSpec) {
		if spec.AdmissionChecksStrategy == nil {
			spec.AdmissionChecksStrategy = &kueue.AdmissionChecksStrategy{}
		}
		rules := &spec.AdmissionChecksStrategy.AdmissionChecks
		*rules = append(*rules, kueue.AdmissionCheckRule{Name: check.Name, OnFlavors: onFlavors})
	}
}

// submit creates a Workload of one pod.
func submit(name, queue, cpus string, priority int32, changes ...func(*kueue.Workload)) *kueue.Workload {
	GinkgoHelper()
	w := ns.Workload(name, queue, harness.PodSet(kueue.DefaultPodSet, 1, corev1.ResourceCPU, cpus))
	w.Spec.Priority = &priority
	for _, change := range changes {
		change(w)
	}
	create(w)
	return w
}

// submitAdmitted is submit for a Workload that is then admitted.
func submitAdmitted(name, queue, cpus string, priority int32, changes ...func(*kueue.Workload)) *kueue.Workload {
	GinkgoHelper()
	w := submit(name, queue, cpus, priority, changes...)
	Eventually(latest(w)).Should(beAdmitted)
	return w
}

// submitPending is submit for a Workload that then says that it does not fit.
func submitPending(name, queue, cpus string, priority int32, changes ...func(*kueue.Workload)) *kueue.Workload {
	GinkgoHelper()
	w := submit(name, queue, cpus, priority, changes...)
	Eventually(latest(w)).Should(bePending)
	return w
}

func finishWorkload(w *kueue.Workload) {
	GinkgoHelper()
	editStatus(w, func(w *kueue.Workload) { workload.Finish(w, kueue.ReasonSucceeded, "By test", time.Now()) })
}

// answerCheck gives the answer of a Workload's first check.
func answerCheck(w *kueue.Workload, state kueue.CheckState, requeueAfter *int32) {
	GinkgoHelper()
	Eventually(latest(w)).Should(haveCondition(kueue.QuotaReserved, metav1.ConditionTrue))
	editStatus(w, func(w *kueue.Workload) {
		check := &w.Status.AdmissionChecks[0]
		check.State, check.Message, check.LastTransitionTime, check.RequeueAfterSeconds = state, "By test", metav1.Now(), requeueAfter
	})
}

var (
	beAdmitted = Satisfy(workload.MayRun)
	bePending  = haveCondition(kueue.QuotaReserved, metav1.ConditionFalse, kueue.ReasonPending)
)

// beEvicted matches a Workload that was evicted for a reason, and has given back its quota.
func beEvicted(reason string) OmegaMatcher {
	return And(haveCondition(kueue.Evicted, metav1.ConditionTrue, reason), HaveField("Status.Admission", BeNil()))
}

// haveMessage matches a Workload by the message of one of its conditions.
func haveMessage(condition string, message OmegaMatcher) OmegaMatcher {
	return HaveField("Status.Conditions", ContainElement(And(HaveField("Type", condition), HaveField("Message", message))))
}

func haveCounts(pending, reserving, admitted int32) OmegaMatcher {
	return And(HaveField("Status.PendingWorkloads", pending), HaveField("Status.ReservingWorkloads", reserving), HaveField("Status.AdmittedWorkloads", admitted))
}

// metricsWith returns a function, for Eventually, that reads the hub's series which mention a text.
func metricsWith(text string) func() (map[string]float64, error) {
	return func() (map[string]float64, error) {
		lines, err := hub.Metrics("")
		if err != nil {
			return nil, err
		}
		series := map[string]float64{}
		for _, line := range lines {
			if name, value, _ := strings.Cut(line, "} "); strings.Contains(name, text) {
				if series[name+"}"], err = strconv.ParseFloat(value, 64); err != nil {
					return nil, fmt.Errorf("reading %q: %w", line, err)
				}
			}
		}
		return series, nil
	}
}

// deleteLocalQueue returns once the scheduler has seen the queue go, and so can no longer admit through it.
func deleteLocalQueue(name string) {
	GinkgoHelper()
	probe := submitPending("probe", name, "1000", 0)
	Expect(hub.Delete(ctx, ns.LocalQueue(name, ""))).To(Succeed())
	Eventually(latest(probe)).Should(haveCondition(kueue.QuotaReserved, metav1.ConditionFalse, kueue.ReasonInadmissible))
}
