package pods

import (
	"maps"
	"slices"

	kueue "github.com/flotilla-federation/flotilla/pkg/apis/external/kueue/v1beta2"
	"github.com/flotilla-federation/flotilla/pkg/queueing"
	"github.com/flotilla-federation/flotilla/pkg/queueing/workload"
)

// group decides for a group whose Workload is in the queue or holds quota.
func (d *decision) group() {
	w, size := d.Workload, sizeOf(d.Workload)
	d.recordVanished()
	mismatched := func(p Pod) bool { return p.waiting() && (p.queue() != w.Spec.QueueName || GroupSize(p.Pod) != size) }
	d.warn(filter(d.pods, mismatched), ReasonCompose, "The group %s has the queue %s and the total count %d, and this pod does not", d.key.Name, w.Spec.QueueName, size)

	oversized := func(p Pod) bool {
		return p.waiting() && slices.ContainsFunc(w.Spec.PodSets, func(set kueue.PodSet) bool { return set.Name == RoleOf(p.Pod) && p.exceeds(&set.Template.Spec) })
	}
	d.warn(filter(d.pods, oversized), ReasonCompose, "The pod requests more than the Workload %s has for a pod of its role", w.Name)

	members := slices.DeleteFunc(d.members(), func(p Pod) bool { return mismatched(p) || oversized(p) })
	roles := byRole(members)
	var unreplaced []Pod
	succeeded := true
	for _, set := range w.Spec.PodSets {
		slots := int(set.Count) - d.reclaim(set, roles[set.Name])
		unreplaced = append(unreplaced, d.assignSlots(roles[set.Name], int(set.Count), slots)...)
		succeeded = succeeded && slots == 0
		delete(roles, set.Name)
	}
	for _, role := range slices.Sorted(maps.Keys(roles)) {
		d.assignSlots(roles[role], 0, 0)
	}

	cannotRetry := !slices.ContainsFunc(members, Pod.live) && slices.ContainsFunc(members, func(p Pod) bool { return d.owns(p) && Unretriable(p.Pod) })
	switch {
	case d.idle && succeeded:
		d.finish(kueue.ReasonSucceeded, "All pods have succeeded")
	case d.idle && cannotRetry:
		d.finish(kueue.ReasonFailed, "No pod is live, and one cannot be retried")
	default:
		d.followAdmission()
		d.Fail = filter(unreplaced, func(p Pod) bool { return p.Presence == queueing.Gone && !p.terminal() })
		d.warn(unreplaced, ReasonReplacement, "The pod is kept until another of its role replaces it, or the Workload %s is deleted", w.Name)
	}
}

// reclaim gives back the quota of a role's pods that have succeeded, and returns their number. That never falls, since
// another Workload may have the quota by now.
func (d *decision) reclaim(set kueue.PodSet, pods []Pod) int {
	count := min(set.Count, int32(len(filter(pods, func(p Pod) bool { return p.succeeded() && !p.running() }))))
	all := &d.Workload.Status.ReclaimablePods
	if i := slices.IndexFunc(*all, func(r kueue.ReclaimablePod) bool { return r.Name == set.Name }); i >= 0 {
		count = max(count, (*all)[i].Count)
		(*all)[i].Count = count
	} else if count > 0 {
		*all = append(*all, kueue.ReclaimablePod{Name: set.Name, Count: count})
	}
	return int(min(count, set.Count))
}

// assignSlots gives a role's pods the slots that still have quota. It returns the pods that stay until they are
// replaced.
func (d *decision) assignSlots(pods []Pod, count, slots int) (unreplaced []Pod) {
	// Presence can be uncertain. That may delay a step, but never makes a pod count as excess.
	open := max(0, min(slots, count-len(filter(pods, Pod.succeeded))))
	live := filter(pods, Pod.live)
	placed := live[:min(open, len(live))]
	d.Excess = append(d.Excess, live[len(placed):]...)
	d.adopt(slices.Concat(placed, filter(pods, func(p Pod) bool { return p.terminal() && p.hasFinalizer() && !p.terminating() })))

	// The newest of the pods that failed or were deleted stand for the empty slots.
	lost := filter(pods, func(p Pod) bool { return p.hasFinalizer() && !p.live() && !p.succeeded() })
	replaced := max(0, len(lost)-(open-len(placed)))
	d.Finalize = append(d.Finalize, filter(lost[:replaced], func(p Pod) bool { return !p.running() })...)

	if workload.MayRun(d.Workload) {
		// The role of a vanished pod is not known, so it counts against each.
		free := slots - len(d.vanished) - len(filter(pods, func(p Pod) bool { return !p.gated() && p.usesQuota() }))
		waiting := filter(placed, Pod.waiting)
		d.Start = append(d.Start, waiting[:max(0, min(free, len(waiting)))]...)
	}
	return lost[replaced:]
}
