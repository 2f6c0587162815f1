package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	kueue "github.com/flotilla-federation/flotilla/pkg/apis/external/kueue/v1beta2"
)

const (
	cohorts, queuesPerCohort = 5, 6
	// Each queue has these in each flavor. Memory goes with CPU, at 4Gi each, in quotas and in requests.
	nominalCPU, borrowableCPU = 8, 16
)

var flavors = []string{"bench-reserved", "bench-spot"}

// A cohort's name is also that of its namespace, and a ClusterQueue's that of its LocalQueue.
func cohortName(queue int) string { return fmt.Sprintf("bench-%d", queue/queuesPerCohort) }
func queueName(queue int) string {
	return fmt.Sprintf("%s-%d", cohortName(queue), queue%queuesPerCohort)
}

func resources(cpu int64) corev1.ResourceList {
	return corev1.ResourceList{
		corev1.ResourceCPU:    *resource.NewQuantity(cpu, resource.DecimalSI),
		corev1.ResourceMemory: *resource.NewQuantity(cpu*4<<30, resource.BinarySI),
	}
}

// createQueues returns once they are all active.
func createQueues(ctx context.Context, c client.Client, preempt bool) error {
	var objects []client.Object
	var locals []*kueue.LocalQueue
	for _, name := range flavors {
		objects = append(objects, &kueue.ResourceFlavor{ObjectMeta: metav1.ObjectMeta{Name: name}})
	}
	for i := range cohorts * queuesPerCohort {
		if i%queuesPerCohort == 0 {
			objects = append(objects, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: cohortName(i)}})
		}
		local := &kueue.LocalQueue{ObjectMeta: metav1.ObjectMeta{Namespace: cohortName(i), Name: queueName(i)}, Spec: kueue.LocalQueueSpec{ClusterQueue: queueName(i)}}
		objects, locals = append(objects, newClusterQueue(i, preempt), local), append(locals, local)
	}
	for _, o := range objects {
		if err := c.Create(ctx, o); err != nil {
			return fmt.Errorf("creating the queues: %w", err)
		}
	}
	for _, local := range locals {
		if err := wait.PollUntilContextTimeout(ctx, 100*time.Millisecond, time.Minute, true, func(ctx context.Context) (bool, error) {
			err := c.Get(ctx, client.ObjectKeyFromObject(local), local)
			return meta.IsStatusConditionTrue(local.Status.Conditions, kueue.Active), err
		}); err != nil {
			return fmt.Errorf("waiting for the LocalQueue %s to be active: %w", local.Name, err)
		}
	}
	return nil
}

func newClusterQueue(i int, preempt bool) *kueue.ClusterQueue {
	group := kueue.ResourceGroup{CoveredResources: []corev1.ResourceName{corev1.ResourceCPU, corev1.ResourceMemory}}
	for _, flavor := range flavors {
		quotas := kueue.FlavorQuotas{Name: flavor}
		for _, name := range group.CoveredResources {
			quotas.Resources = append(quotas.Resources, kueue.ResourceQuota{Name: name, NominalQuota: resources(nominalCPU)[name], BorrowingLimit: new(resources(borrowableCPU)[name])})
		}
		group.Flavors = append(group.Flavors, quotas)
	}
	q := &kueue.ClusterQueue{
		ObjectMeta: metav1.ObjectMeta{Name: queueName(i)},
		Spec:       kueue.ClusterQueueSpec{CohortName: cohortName(i), NamespaceSelector: &metav1.LabelSelector{}, ResourceGroups: []kueue.ResourceGroup{group}},
	}
	if preempt {
		q.Spec.Preemption = &kueue.Preemption{WithinClusterQueue: kueue.PreemptLowerPriority, ReclaimWithinCohort: kueue.PreemptLowerPriority}
	}
	return q
}

// newWorkloads returns the same mix every time: 70% take 1 CPU, 20% take 4, and 10% take 12 and so must borrow.
func newWorkloads(n int) []*kueue.Workload {
	random := rand.New(rand.NewPCG(1, 1))
	workloads := make([]*kueue.Workload, n)
	for i := range workloads {
		pods, cpu := int32(1), int64(1)
		switch size := random.IntN(10); {
		case size == 9:
			pods, cpu = 6, 2
		case size >= 7:
			pods = 4
		}
		queue := i % (cohorts * queuesPerCohort)
		workloads[i] = &kueue.Workload{
			ObjectMeta: metav1.ObjectMeta{Namespace: cohortName(queue), Name: fmt.Sprintf("w-%06d", i)},
			Spec: kueue.WorkloadSpec{QueueName: queueName(queue), Priority: new(100 * random.Int32N(3)), PodSets: []kueue.PodSet{{
				Name: kueue.DefaultPodSet, Count: pods,
				Template: corev1.PodTemplateSpec{Spec: corev1.PodSpec{
					RestartPolicy: corev1.RestartPolicyNever,
					Containers:    []corev1.Container{{Name: "main", Image: "busybox", Resources: corev1.ResourceRequirements{Requests: resources(cpu)}}},
				}},
			}}},
		}
	}
	return workloads
}
