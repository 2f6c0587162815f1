package pods

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	kueue "github.com/flotilla-federation/flotilla/pkg/apis/external/kueue/v1beta2"
	"github.com/flotilla-federation/flotilla/pkg/queueing"
	"github.com/flotilla-federation/flotilla/pkg/queueing/workload"
)

const (
	// pollInterval is how often to look at what sends no event to a key: a vanished pod, or another's Workload.
	pollInterval = 2 * time.Second
	// emptyGroupTTL is how long the Workload of a group whose pods have all vanished stays to say so.
	emptyGroupTTL = 10 * time.Second
	allVanished   = "All pods of the group are gone"
)

type decision struct {
	Plan
	key Key
	// pods are sorted by compare, which is the order in which they get a slot.
	pods     []Pod
	vanished []string
	owners   sets.Set[types.UID]
	idle     bool
	now      time.Time
}

// Decide returns the next steps. It changes nothing that it is given.
func Decide(s State, now time.Time) Plan {
	d := &decision{key: s.Key, pods: slices.Clone(s.Pods), vanished: s.Vanished, owners: sets.New[types.UID](), idle: s.Idle(), now: now}
	if s.Workload != nil {
		if key, ok := KeyOfWorkload(s.Workload); ok && key == s.Key {
			d.Workload = s.Workload.DeepCopy()
			d.owners.Insert(types.UID(d.Workload.Labels[kueue.JobUIDLabel]))
			for _, owner := range d.Workload.OwnerReferences {
				d.owners.Insert(owner.UID)
			}
		}
	}
	slices.SortFunc(d.pods, d.compare)
	if len(d.vanished) > 0 {
		d.Recheck = pollInterval
	}
	switch w := d.Workload; {
	case w == nil:
		d.withoutWorkload(s.Workload != nil)
	case !slices.ContainsFunc(d.pods, func(p Pod) bool { return d.owns(p) || d.key.Group && p.hasFinalizer() && !p.gated() }):
		d.abandoned()
	case workload.Finished(w):
		d.finished()
	case w.DeletionTimestamp != nil:
		d.deleted()
	case s.Closing:
		// Kubernetes deletes nothing else in a namespace until its pods are gone, and they wait for replacements.
		d.Discard = true
	case d.followEdits():
	case d.key.Group:
		d.group()
	default:
		d.singlePod(d.pods[0])
	}
	return d.Plan
}

// compare puts gated pods after the others, and then the older first.
func (d *decision) compare(a, b Pod) int {
	last := func(is bool) int {
		if is {
			return 1
		}
		return 0
	}
	return cmp.Or(
		last(a.waiting())-last(b.waiting()),
		a.CreationTimestamp.Compare(b.CreationTimestamp.Time),
		// Timestamps count whole seconds. Within one, these tell who came first.
		last(!d.owns(a))-last(!d.owns(b)),
		len(a.ResourceVersion)-len(b.ResourceVersion), cmp.Compare(a.ResourceVersion, b.ResourceVersion),
		cmp.Compare(a.Name, b.Name),
	)
}

func (d *decision) owns(p Pod) bool { return d.owners.Has(p.UID) }

// members leaves out what remains of an earlier group of the same name.
func (d *decision) members() []Pod {
	return filter(d.pods, func(p Pod) bool { return d.owns(p) || p.hasFinalizer() || p.live() })
}

func (d *decision) warn(pods []Pod, reason, format string, args ...any) {
	if len(pods) > 0 {
		d.Warnings = append(d.Warnings, Warning{Pods: pods, Reason: reason, Message: fmt.Sprintf(format, args...)})
	}
}

func (d *decision) stop(pods []Pod, message string) {
	if len(pods) > 0 {
		d.Stop, d.StopMessage = pods, message
	}
}

// finalize releases the pods that no member runs. It ignores their phase, which nothing would ever change.
func (d *decision) finalize(which func(Pod) bool) {
	d.Finalize = filter(d.pods, func(p Pod) bool { return p.hasFinalizer() && p.Presence != queueing.Running && which(p) })
}

func (d *decision) withoutWorkload(nameTaken bool) {
	d.stop(filter(d.pods, Pod.started), "The Workload is missing")
	waiting := filter(d.pods, Pod.waiting)
	counts := func(p Pod) bool { return p.waiting() || p.succeeded() && p.hasFinalizer() && len(waiting) > 0 }
	d.finalize(func(p Pod) bool { return !p.live() && !counts(p) })
	switch {
	case len(waiting) == 0:
	case nameTaken:
		d.warn(waiting, ReasonCompose, "The name %s is taken by a Workload that is not for these pods", d.key.WorkloadName())
		d.Recheck = pollInterval
	case len(d.Stop) == 0:
		var err error
		if d.Create, err = compose(filter(d.pods, counts)); err != nil {
			d.warn(waiting, ReasonCompose, "The group %s has no Workload yet: %v", d.key.Name, err)
		}
	}
}

// abandoned ends a Workload that has none of its pods left. Any that there are now need one of their own.
func (d *decision) abandoned() {
	w := d.Workload
	d.finalize(Pod.terminating)
	if !workload.Finished(w) && !d.idle {
		d.stop(filter(d.pods, Pod.started), "The Workload is missing")
		d.recordVanished()
		return
	}
	d.dropFinalizer()
	if w.DeletionTimestamp != nil {
		return
	}
	if d.key.Group && len(d.pods) == 0 {
		if !workload.Finished(w) {
			workload.Finish(w, kueue.ReasonFailed, allVanished, d.now)
		}
		finished := meta.FindStatusCondition(w.Status.Conditions, kueue.Finished)
		if left := finished.LastTransitionTime.Add(emptyGroupTTL).Sub(d.now); finished.Message == allVanished && left > 0 {
			d.Recheck = left
			return
		}
	}
	d.Discard = true
}

func (d *decision) finished() {
	w := d.Workload
	d.stop(filter(d.pods, Pod.started), "The Workload has finished")
	// Pods that came too late wait for a Workload of their own.
	late := func(p Pod) bool { return p.waiting() && !d.owns(p) }
	d.warn(filter(d.pods, late), ReasonCompose, "The group %s has finished. Delete its Workload or its old pods to use the name again", d.key.Name)
	d.finalize(func(p Pod) bool { return !late(p) && !p.started() })
	// The Workload goes last, or pods that have succeeded would be counted toward a new one.
	if !slices.ContainsFunc(d.pods, func(p Pod) bool { return p.hasFinalizer() && !late(p) }) {
		d.dropFinalizer()
		w.OwnerReferences = slices.DeleteFunc(w.OwnerReferences, isNamespace)
	}
}

func (d *decision) deleted() {
	// A gated pod that is not an owner may be the first of the next group of this name.
	member := func(p Pod) bool { return d.owns(p) && (p.hasFinalizer() || p.live()) || p.started() }
	d.stop(filter(d.pods, func(p Pod) bool { return member(p) && !p.terminating() }), "The Workload is deleted")
	d.finalize(Pod.terminating)
	d.recordVanished()
	if d.idle && !slices.ContainsFunc(d.pods, member) {
		d.dropFinalizer()
	}
}

func (d *decision) dropFinalizer() {
	d.Workload.Finalizers = slices.DeleteFunc(d.Workload.Finalizers, func(f string) bool { return f == kueue.InUseFinalizer })
}

// followEdits follows edits of pods that all wait, and reports whether there were any.
func (d *decision) followEdits() bool {
	w, live := d.Workload, filter(d.pods, Pod.live)
	if len(live) == 0 || !d.idle || checkGroupAgrees(live) != nil || !slices.ContainsFunc(live, d.owns) {
		return false
	}
	first := live[0]
	resized := GroupSize(first.Pod) != sizeOf(w)
	// Kubernetes lets a gated pod be narrowed to fewer nodes. In a group, the role stands for these fields.
	narrowed := !d.key.Group && !resized && !describes(&w.Spec.PodSets[0], first)
	switch {
	case !resized && !narrowed && first.queue() == w.Spec.QueueName:
		return false
	case resized || workload.Reserved(w):
		d.dropFinalizer()
		d.Discard = true
	case narrowed:
		w.Spec.PodSets[0].Template = templateOf(first)
		fallthrough
	default:
		w.Spec.QueueName = first.queue()
	}
	return true
}

// describes reports whether a pod set asks for the nodes that a pod does, and for all that it requests.
func describes(set *kueue.PodSet, pod Pod) bool {
	a, b, same := &pod.Spec, &set.Template.Spec, equality.Semantic.DeepEqual
	return same(a.NodeSelector, b.NodeSelector) && same(a.Affinity, b.Affinity) && same(a.Tolerations, b.Tolerations) && !pod.exceeds(b)
}

func (d *decision) singlePod(pod Pod) {
	w := d.Workload
	d.followAdmission()
	d.finalize(Pod.terminating)
	switch {
	case pod.live():
		// An edit is followed only once the pod is known not to run, and the pod must not start before that.
		if pod.gated() && workload.MayRun(w) && pod.queue() == w.Spec.QueueName && describes(&w.Spec.PodSets[0], pod) {
			d.Start = []Pod{pod}
		}
	case !d.idle:
	case pod.succeeded():
		d.finish(kueue.ReasonSucceeded, "The pod has succeeded")
	case pod.terminal():
		d.finish(kueue.ReasonFailed, "The pod has failed")
	default:
		d.finish(kueue.ReasonFailed, "The pod was deleted")
	}
}

// followAdmission stops the pods of a Workload that may not run, and then gives back an evicted one's quota.
func (d *decision) followAdmission() {
	w := d.Workload
	if workload.MayRun(w) {
		return
	}
	message := "Not admitted by a ClusterQueue"
	if workload.Evicted(w) {
		message = meta.FindStatusCondition(w.Status.Conditions, kueue.Evicted).Message
		if workload.MustRelease(w) && d.idle {
			workload.Release(w, d.now)
		}
	}
	d.stop(filter(d.pods, Pod.started), message)
}

func (d *decision) finish(reason, message string) {
	workload.Finish(d.Workload, reason, message, d.now)
	d.finalize(func(p Pod) bool { return !p.live() })
}
