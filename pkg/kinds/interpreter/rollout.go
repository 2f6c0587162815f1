package interpreter

import (
	"cmp"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
)

// rolling is the status item of a kind that rolls out.
type rolling interface {
	about(generation int64) bool
	// rolledOut reports whether the member has finished with the spec that it has seen.
	rolledOut() bool
}

// rollout is how far the fleet is with the template's present generation.
type rollout struct {
	generation int64
	// seen is true when every member's status is about that generation.
	seen bool
	// done is true when everything is placed and every member has rolled it out.
	done bool
	// steady is done, but for held members that have rolled out what they were last given.
	steady bool
	// lagging names the members that have not.
	lagging []string
}

// rolloutOf returns how far the members are. idle means that the template asks for no pods, and so needs no member.
func rolloutOf[I rolling](template Fields, reports []report[I], fleet Fleet, idle bool) rollout {
	r := rollout{generation: template.generation(), seen: true, steady: fleet.placed()}
	for _, member := range reports {
		current := isCurrent(member, r.generation)
		r.seen = r.seen && current
		r.steady = r.steady && (current || (member.Held || member.Waiting) && !member.Unreachable && member.Status != nil) && member.item.rolledOut()
		switch {
		case member.Unreachable:
			r.lagging = append(r.lagging, member.Cluster+" (unreachable)")
		case member.Held && !current:
			r.lagging = append(r.lagging, member.Cluster+" (held)")
		case !current || !member.item.rolledOut():
			r.lagging = append(r.lagging, member.Cluster)
		}
	}
	r.done = len(r.lagging) == 0 && fleet.Staged == nil && (fleet.placed() || idle && !fleet.Incomplete)
	return r
}

// isCurrent reports whether a member's status is live, and about this generation of the template.
func isCurrent[I rolling](member report[I], generation int64) bool {
	return (member.Applied || member.Held && !member.Waiting) && !member.Unreachable && member.Status != nil && member.item.about(generation)
}

// observedGeneration returns the template's. Clients trust the counts once it reaches the generation, so it stays
// behind, or steps back, while the counts look like a finished rollout and are not.
func (r rollout) observedGeneration(stored int64, looksDone bool) int64 {
	if r.seen {
		stored = r.generation
	}
	if looksDone && !r.done {
		return max(0, min(stored, r.generation-1))
	}
	return stored
}

// replicaCounts are the counters that Deployments, StatefulSets and ReplicaSets share.
type replicaCounts struct {
	// Desired is the copy's spec.replicas.
	Desired   int32 `json:"desiredReplicas,omitempty"`
	Replicas  int32 `json:"replicas,omitempty"`
	Updated   int32 `json:"updatedReplicas,omitempty"`
	Ready     int32 `json:"readyReplicas,omitempty"`
	Available int32 `json:"availableReplicas,omitempty"`
}

func (c replicaCounts) counts() replicaCounts { return c }

type replicated interface {
	rolling
	counts() replicaCounts
}

func liveCounts[I replicated](member report[I]) replicaCounts {
	counts := member.item.counts()
	if member.Unreachable {
		counts.Ready, counts.Available = 0, 0
	}
	return counts
}

// counted returns the members whose counts make up the template's, and their total.
func counted[I replicated](reports []report[I], fleet Fleet, generation int64) ([]report[I], replicaCounts) {
	if fleet.LeastAdvanced && len(reports) > 0 {
		stage := func(member report[I]) int {
			switch {
			case !isCurrent(member, generation):
				return 0
			case !member.item.rolledOut():
				return 1
			}
			return 2
		}
		reports = []report[I]{slices.MinFunc(reports, func(a, b report[I]) int {
			x, y := liveCounts(a), liveCounts(b)
			return cmp.Or(cmp.Compare(stage(a), stage(b)), cmp.Compare(x.Available, y.Available), cmp.Compare(x.Updated, y.Updated))
		})}
	}
	var total replicaCounts
	for _, member := range reports {
		counts := liveCounts(member)
		total.Desired += counts.Desired
		total.Replicas += counts.Replicas
		total.Updated += counts.Updated
		total.Ready += counts.Ready
		total.Available += counts.Available
	}
	return reports, total
}

// The condition that shows a failed rollout on the kinds which have none for it.
const (
	conditionProgressing = "Progressing"
	reasonRolloutFailed  = "RolloutFailed"
)

// Staged is a staged rollout that has not completed.
type Staged struct {
	// Generation is the template's that it is about.
	Generation int64
	// Failed is set once it has failed or was rolled back.
	Failed bool
	// Message says where it stands.
	Message string
}

// failure returns the message of a rollout of this generation that has failed, or nothing. An earlier generation's
// failure must not be shown for the edit that fixes it.
func (f Fleet) failure(generation int64) string {
	if f.Staged == nil || !f.Staged.Failed || f.Staged.Generation != generation {
		return ""
	}
	return f.Staged.Message
}

// withFailure returns conditions that show a failure, or none for no message. They have the fields of a StatefulSet's.
func withFailure(conditions []appsv1.StatefulSetCondition, message string, fleet Fleet) []appsv1.StatefulSetCondition {
	i := slices.IndexFunc(conditions, func(c appsv1.StatefulSetCondition) bool { return c.Reason == reasonRolloutFailed })
	switch {
	case message == "" && i >= 0:
		return slices.Delete(slices.Clone(conditions), i, i+1)
	case message == "" || i >= 0 && conditions[i].Message == message:
		return conditions
	}
	return withItem(conditions, i, appsv1.StatefulSetCondition{
		Type: conditionProgressing, Status: corev1.ConditionFalse, Reason: reasonRolloutFailed, Message: message, LastTransitionTime: fleet.now(),
	})
}

// withDaemonSetFailure is withFailure for a DaemonSet, whose conditions differ only in the type of one field.
func withDaemonSetFailure(conditions []appsv1.DaemonSetCondition, message string, fleet Fleet) []appsv1.DaemonSetCondition {
	var same []appsv1.StatefulSetCondition
	for _, c := range conditions {
		same = append(same, appsv1.StatefulSetCondition{
			Type: appsv1.StatefulSetConditionType(c.Type), Status: c.Status, Reason: c.Reason, Message: c.Message, LastTransitionTime: c.LastTransitionTime,
		})
	}
	var result []appsv1.DaemonSetCondition
	for _, c := range withFailure(same, message, fleet) {
		result = append(result, appsv1.DaemonSetCondition{
			Type: appsv1.DaemonSetConditionType(c.Type), Status: c.Status, Reason: c.Reason, Message: c.Message, LastTransitionTime: c.LastTransitionTime,
		})
	}
	return result
}
