package scheduler

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	kueue "github.com/flotilla-federation/flotilla/pkg/apis/external/kueue/v1beta2"
)

// Decision is what is to be written. The State assumes that it will be.
//
// Each item is written on a copy of its Workload, with that resourceVersion as the precondition. The assumption ends
// when SetWorkload brings any other version: that is either the write, or proof that the write cannot succeed, and then
// the Workload is decided again. So a success, a conflict and NotFound all need nothing further. After an error that
// leaves the outcome open, such as a timeout, repeat the write. After a rejection, write something else to the
// Workload.
type Decision struct {
	Reservations []Reservation
	Preemptions  []Preemption
}

// Reservation gives a Workload quota.
type Reservation struct {
	Workload  *kueue.Workload
	Admission *kueue.Admission
}

// Preemption evicts a Workload. Its quota counts until its reservation is cleared.
type Preemption struct {
	Victim    *kueue.Workload
	Preemptor types.NamespacedName
	// Message names the preemptor, for the Evicted condition.
	Message string
}

// Explanation says why a Workload waits, for its condition QuotaReserved=False.
type Explanation struct {
	// Reason is kueue.ReasonPending or kueue.ReasonInadmissible.
	Reason  string
	Message string
	// Unwritten is set if the Workload's condition gives no reason, or one of another kind. It is not set if only the
	// missing resources or amounts have changed: that happens to every waiting Workload at each completion.
	Unwritten bool
}

// Changes names what may need a write.
type Changes struct {
	// ClusterQueues and LocalQueues may have another status. They include removed ones.
	ClusterQueues []string
	LocalQueues   []types.NamespacedName
	// Unexplained are the Workloads whose Explanation has become Unwritten. Each is named once for each version of it.
	Unexplained []types.NamespacedName
}

// ClusterQueueReport is the state of a ClusterQueue. Assumed reservations count as made.
type ClusterQueueReport struct {
	// Active lacks only the time and the generation.
	Active metav1.Condition
	// Status has the counts and the usage, and no conditions.
	Status kueue.ClusterQueueStatus
	// Inadmissible counts the pending Workloads that were tried and did not fit, or whose queue is not active. The rest
	// are the gauge's "active".
	Inadmissible int32
}

// LocalQueueReport is the state of a LocalQueue.
type LocalQueueReport struct {
	// Active lacks only the time and the generation.
	Active metav1.Condition
	// Status has the counts and the usage, and no conditions.
	Status kueue.LocalQueueStatus
}
