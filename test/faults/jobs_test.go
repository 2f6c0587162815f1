package faults

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"sync"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-federation/flotilla/test/faults/check"
)

// jobWatch records every copy of a Job, and every pod that the queue has to count.
type jobWatch struct {
	mu     sync.Mutex
	shares map[types.UID]check.Share
	pods   map[types.UID]check.Pod
	// queued has the cluster of each queued copy and pod that has appeared in this round.
	queued map[types.UID]string
}

func watchJobs(f *fleet) *jobWatch {
	j := &jobWatch{shares: map[types.UID]check.Share{}, pods: map[types.UID]check.Pod{}, queued: map[types.UID]string{}}
	for _, member := range f.members {
		follow(member, &corev1.PodList{}, client.HasLabels{chargedLabel}, func(_ context.Context, obj client.Object, _ bool) error {
			j.see(member.name, obj)
			return nil
		})
	}
	return j
}

func (j *jobWatch) see(cluster string, obj client.Object) {
	j.mu.Lock()
	defer j.mu.Unlock()
	switch uid := obj.GetUID(); obj := obj.(type) {
	case *batchv1.Job:
		if obj.DeletionTimestamp != nil {
			return
		}
		share, known := j.shares[uid]
		if !known && obj.Spec.Template.Labels[chargedLabel] != "" {
			j.queued[uid] = cluster
		}
		completions, _ := strconv.ParseInt(obj.Annotations[completionsAnnotation], 10, 32)
		share.Job, share.Cluster = fmt.Sprint(obj.Name, " of serial ", serialOf(obj)), cluster
		share.Completions, share.Succeeded = int32(completions), obj.Status.Succeeded
		j.shares[uid] = share
	case *corev1.Pod:
		pod, known := j.pods[uid]
		if !known {
			pod, j.queued[uid] = describePod(cluster, obj), cluster
			pod.From = time.Now()
		}
		// A watch can be late, so the end is the member's own time, which it rounds down.
		if pod.To.IsZero() {
			pod.To = endOf(obj)
		}
		j.pods[uid] = pod
	}
}

// endOf returns when a pod finished or was deleted, if it has been.
func endOf(pod *corev1.Pod) time.Time {
	if statuses := pod.Status.ContainerStatuses; len(statuses) > 0 && statuses[0].State.Terminated != nil {
		return statuses[0].State.Terminated.FinishedAt.Time
	}
	if pod.DeletionTimestamp != nil {
		return pod.DeletionTimestamp.Add(-time.Duration(ptr.Deref(pod.DeletionGracePeriodSeconds, 0)) * time.Second)
	}
	return time.Time{}
}

func describePod(cluster string, pod *corev1.Pod) check.Pod {
	return check.Pod{Name: pod.Name, Cluster: cluster, MilliCPU: pod.Spec.Containers[0].Resources.Requests.Cpu().MilliValue()}
}

// endRound returns all that has been recorded. The queue does not wait for a member that is given up.
func (j *jobWatch) endRound(givenUp map[string]bool) ([]check.Share, []check.Pod) {
	j.mu.Lock()
	defer j.mu.Unlock()
	for uid, cluster := range j.queued {
		if share, found := j.shares[uid]; found {
			share.Lost = givenUp[cluster]
			j.shares[uid] = share
		} else {
			pod := j.pods[uid]
			pod.Lost = givenUp[cluster]
			j.pods[uid] = pod
		}
	}
	clear(j.queued)
	return slices.Collect(maps.Values(j.shares)), slices.Collect(maps.Values(j.pods))
}
