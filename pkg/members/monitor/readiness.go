package monitor

import (
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/members/probe"
)

// probeResult is the outcome of one probe of a member.
type probeResult struct {
	probe.Health
	start, end time.Time
	// id is that of the cluster that answered, if it is healthy.
	id string
}

// readiness turns probes into a Ready condition that a short outage, or a short recovery, does not flip.
type readiness struct {
	// ready and health are what the condition says. The zero value has seen no probe, and takes the result of the first at once.
	ready  bool
	health probe.Health
	// fellFromReady is set while a success has to last for the threshold. A member that was never Ready, or whose
	// connection has been repaired, turns Ready at once.
	fellFromReady bool
	// contradicted is the time since which every probe has disagreed with ready.
	contradicted time.Time
}

// storedReadiness goes on from a Cluster's status, so that a restart of the hub flips nothing.
func storedReadiness(cluster *clusterv1alpha1.Cluster) readiness {
	condition := meta.FindStatusCondition(cluster.Status.Conditions, clusterv1alpha1.ConditionReady)
	if condition == nil || condition.Status == metav1.ConditionUnknown {
		return readiness{}
	}
	ready := condition.Status == metav1.ConditionTrue
	return readiness{
		ready:  ready,
		health: probe.Health{Reason: condition.Reason, Message: condition.Message},
		// Only a Ready member's APIs are stored.
		fellFromReady: !ready && len(cluster.Status.APIEnablements) > 0,
	}
}

// after returns the state that a probe leads to.
func (r readiness) after(p probeResult, opts Options) readiness {
	if p.OK() == r.ready {
		return readiness{ready: r.ready, health: p.Health, fellFromReady: r.fellFromReady}
	}
	if r.contradicted.IsZero() {
		// The time that a probe spent waiting counts towards a failure, but not towards a recovery.
		r.contradicted = p.start
		if p.OK() {
			r.contradicted = p.end
		}
	}
	var threshold time.Duration
	switch {
	case p.Reason == probe.ReasonWrongMember:
		// This is not a transient failure, so it counts at once.
	case r.ready:
		threshold = opts.FailureThreshold
	case r.fellFromReady:
		threshold = opts.SuccessThreshold
	}
	if p.end.Sub(r.contradicted) < threshold {
		return r
	}
	return readiness{ready: p.OK(), health: p.Health, fellFromReady: r.ready}
}

// reconnected returns the state after a change of address or credentials.
func (r readiness) reconnected() readiness {
	r.fellFromReady = false
	return r
}

func (r readiness) condition() metav1.Condition {
	status := metav1.ConditionFalse
	if r.ready {
		status = metav1.ConditionTrue
	}
	return metav1.Condition{Type: clusterv1alpha1.ConditionReady, Status: status, Reason: r.health.Reason, Message: r.health.Message}
}
