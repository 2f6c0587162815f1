package training

import (
	"fmt"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	kubeflowv1 "github.com/flotilla-federation/flotilla/pkg/apis/external/kubeflow/v1"
)

// Plan is the next step in a job's life. Its status must be stored before anything else in it is done: it is then
// the only record of what the deleted pods had come to, and of why they were deleted.
type Plan struct {
	Status kubeflowv1.JobStatus
	Events []Event
	// CreatePods and CreateServices are in the order of the job's roles. A Builder makes the objects.
	CreatePods, CreateServices []Replica
	DeletePods                 []*corev1.Pod
	DeleteServices             []*corev1.Service
	// RestartPods have failed. They are to be deleted, so that they are made again, but that can wait.
	RestartPods []*corev1.Pod
	// DeleteJob is whether its TTL has run out.
	DeleteJob bool
	// Wake is when to decide again even if nothing changes, or zero.
	Wake time.Time
}

// Event is one to record on the job.
type Event struct {
	Type, Reason, Message string
}

// Acts reports whether the plan creates or deletes anything.
func (p *Plan) Acts() bool {
	return p.DeleteJob || len(p.CreatePods)+len(p.CreateServices)+len(p.DeletePods)+len(p.DeleteServices)+len(p.RestartPods) > 0
}

// Decide returns the next step for a job, given the pods and Services that are labelled with its name, whoever owns
// them. Of a pod it reads only the metadata and the status. It changes none of its arguments.
func Decide(job *Job, pods []*corev1.Pod, services []*corev1.Service, now time.Time) Plan {
	d := &decision{job: job, now: now, pods: splitByOwner(job, pods), services: splitByOwner(job, services)}
	job.Status.DeepCopyInto(&d.Status)
	if job.DeletionTimestamp != nil || job.ManagedElsewhere() {
		return d.Plan
	}
	if errs := Validate(job); len(errs) > 0 {
		d.Events = []Event{job.Kind.Invalid(errs.ToAggregate())}
		return d.Plan
	}
	if !Finished(d.Status) {
		d.advance()
	}
	if Finished(d.Status) {
		d.cleanUp()
	}
	return d.Plan
}

// Invalid returns the Event for a job that cannot be run.
func (k *Kind) Invalid(cause error) Event {
	return Event{corev1.EventTypeWarning, k.Reason("FailedValidation"), fmt.Sprintf("The %s is not valid: %v", k.Name, cause)}
}

// decision is a Plan that is being built.
type decision struct {
	Plan
	job      *Job
	now      time.Time
	pods     ownedObjects[*corev1.Pod]
	services ownedObjects[*corev1.Service]
}

// timestamp is the current time, with the precision that the API stores.
func (d *decision) timestamp() metav1.Time { return metav1.NewTime(d.now.Truncate(time.Second)) }

// advance decides the next step of a job that has not finished.
func (d *decision) advance() {
	if condition(d.Status, kubeflowv1.Created) == nil {
		d.setTrue(kubeflowv1.Created, d.is("created"))
	}
	suspend := ptr.Deref(d.job.RunPolicy.Suspend, false)
	if Holds(d.Status, kubeflowv1.Suspended) {
		// The pods of the last run must be gone, or their ends would be taken for this run's.
		if suspend || len(d.pods.own) > 0 {
			d.suspend()
			return
		}
		d.resume()
	}
	if d.Status.StartTime == nil && !suspend {
		d.Status.StartTime = new(d.timestamp())
	}

	roles := make([]roleState, len(d.job.Roles))
	d.Status.ReplicaStatuses = map[kubeflowv1.ReplicaType]kubeflowv1.ReplicaStatus{}
	for i := range roles {
		roles[i] = d.job.roleState(&d.job.Roles[i], d.pods.own)
		d.Status.ReplicaStatuses[roles[i].role.Type] = roles[i].counts
	}
	switch outcome := d.outcome(roles); {
	// Work that is done is not thrown away for a suspension that came just after.
	case outcome != nil && (!suspend || outcome.condition == kubeflowv1.Succeeded):
		d.end(outcome)
	case suspend:
		d.suspend()
	default:
		d.run(roles)
	}
}

func (d *decision) suspend() {
	d.clearRunning(d.job.Kind.Reason("Suspended"), d.is("suspended"))
	d.setTrue(kubeflowv1.Suspended, d.is("suspended"))
	d.deactivate(false)
	d.keepOnly(nil)
}

func (d *decision) resume() {
	reason, message := d.job.Kind.Reason("Resumed"), d.is("resumed")
	d.set(kubeflowv1.Suspended, corev1.ConditionFalse, reason, message)
	d.event(corev1.EventTypeNormal, reason, message)
	d.Status.StartTime = new(d.timestamp())
}

func (d *decision) end(v *outcome) {
	d.clearRunning("", "")
	d.setTrue(v.condition, v.message)
	d.Status.CompletionTime = new(d.timestamp())
	if succeeded := v.condition == kubeflowv1.Succeeded; succeeded || d.cleanPolicy() != kubeflowv1.CleanNone {
		d.deactivate(succeeded)
	}
}

// deactivate zeroes the count of active pods.
func (d *decision) deactivate(succeeded bool) {
	for replicaType, counts := range d.Status.ReplicaStatuses {
		if succeeded {
			counts.Succeeded += counts.Active
		}
		counts.Active = 0
		d.Status.ReplicaStatuses[replicaType] = counts
	}
}

// run gives each replica its pod and Service.
func (d *decision) run(roles []roleState) {
	if i := slices.IndexFunc(roles, func(c roleState) bool { return len(c.restart) > 0 }); i >= 0 {
		d.remove(kubeflowv1.Running)
		d.setTrue(kubeflowv1.Restarting, fmt.Sprintf("job %s is restarting because %s replica(s) failed.", d.job.Name, roles[i].role.Type))
	} else if d.leaders(roles).counts.Active > 0 {
		d.remove(kubeflowv1.Restarting)
		d.setTrue(kubeflowv1.Running, d.subject()+" is running.")
	}

	wanted := sets.New[string]()
	for _, c := range roles {
		created := len(d.CreatePods)
		for i := range c.pods {
			replica := Replica{c.role, i}
			name := d.job.ReplicaName(replica)
			wanted.Insert(name)
			if d.pods.needsCreate(name) {
				d.CreatePods = append(d.CreatePods, replica)
			}
			if d.services.needsCreate(name) {
				d.CreateServices = append(d.CreateServices, replica)
			}
		}
		if len(d.CreatePods) > created && c.role.Template.Spec.RestartPolicy != "" {
			d.event(corev1.EventTypeWarning, "SettedPodTemplateRestartPolicy",
				fmt.Sprintf("The restartPolicy in the pod template of %s is replaced by that of the replica type, %s.", c.role.Type, c.role.RestartPolicy))
		}
	}
	d.keepOnly(wanted)
	for _, c := range roles {
		for _, pod := range c.restart {
			if pod.DeletionTimestamp == nil {
				d.RestartPods = append(d.RestartPods, pod)
			}
		}
	}
	d.warnOfTaken("Pod", d.pods.taken)
	d.warnOfTaken("Service", d.services.taken)
	d.Wake = d.deadline()
}

func (d *decision) warnOfTaken(kind string, names []string) {
	if len(names) > 0 {
		d.event(corev1.EventTypeWarning, "FailedCreate"+kind, fmt.Sprintf("%s %s already exists and does not belong to this job.", kind, names[0]))
	}
}

// cleanUp applies the policies of a job that has ended.
func (d *decision) cleanUp() {
	switch at, expires, err := Expiry(d.job.RunPolicy, d.Status); {
	case err != nil:
		d.event(corev1.EventTypeWarning, "FailedDeleteJob", err.Error())
	case expires && d.now.Before(at):
		d.Wake = at
	case expires:
		d.DeleteJob = true
	}
	switch d.cleanPolicy() {
	case kubeflowv1.CleanAll:
		d.keepOnly(nil)
	case kubeflowv1.CleanRunning:
		ended := sets.New[string]()
		for name, pod := range d.pods.own {
			if terminal(pod) && pod.DeletionTimestamp == nil {
				ended.Insert(name)
			}
		}
		d.keepOnly(ended)
	}
}

// keepOnly deletes the job's pods and Services of any other name.
func (d *decision) keepOnly(names sets.Set[string]) {
	d.DeletePods, d.DeleteServices = d.pods.except(names), d.services.except(names)
}

// ownedObjects are the pods, or the Services, that are labelled as a job's.
type ownedObjects[T metav1.Object] struct {
	// others are mostly those of an earlier job of the same name.
	own, others map[string]T
	// taken are the needed names that others have, and are not about to give up.
	taken []string
}

func splitByOwner[T metav1.Object](job *Job, objects []T) ownedObjects[T] {
	h := ownedObjects[T]{own: make(map[string]T, len(objects)), others: map[string]T{}}
	for _, object := range objects {
		if metav1.IsControlledBy(object, job) {
			h.own[object.GetName()] = object
		} else {
			h.others[object.GetName()] = object
		}
	}
	return h
}

// needsCreate reports whether an object of that name has to be created, and can be.
func (h *ownedObjects[T]) needsCreate(name string) bool {
	other, inUse := h.others[name]
	if inUse && other.GetDeletionTimestamp() == nil {
		h.taken = append(h.taken, name)
	}
	_, exists := h.own[name]
	return !exists && !inUse
}

// except returns the job's own objects that have none of these names and are not yet being deleted.
func (h *ownedObjects[T]) except(names sets.Set[string]) []T {
	var surplus []T
	for _, name := range slices.Sorted(maps.Keys(h.own)) {
		if object := h.own[name]; !names.Has(name) && object.GetDeletionTimestamp() == nil {
			surplus = append(surplus, object)
		}
	}
	return surplus
}
