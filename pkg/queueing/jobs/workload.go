package jobs

import (
	"maps"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	kueue "github.com/flotilla-federation/flotilla/pkg/apis/external/kueue/v1beta2"
	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	"github.com/flotilla-federation/flotilla/pkg/queueing/workload"
)

// jobAnnotation names a Workload's job. It outlasts the owner reference, which an orphaning delete removes.
const jobAnnotation = "flotilla.dev/job"

// Own makes a new Workload the job's.
func (j *Job) Own(w *kueue.Workload) {
	// It must not block its owner's deletion: it waits for the copies, and they wait for the job to go.
	w.OwnerReferences = []metav1.OwnerReference{{
		APIVersion: j.GetAPIVersion(), Kind: j.GetKind(), Name: j.GetName(), UID: j.GetUID(), Controller: new(true),
	}}
	metav1.SetMetaDataLabel(&w.ObjectMeta, kueue.JobUIDLabel, string(j.GetUID()))
	metav1.SetMetaDataAnnotation(&w.ObjectMeta, jobAnnotation, j.GetName())
}

var allKinds = sync.OnceValue(func() map[schema.GroupKind]schema.GroupVersionKind { return Kinds(true) })

// Owner returns the job that a Workload was made for, which may be gone. The UID is empty if it is no job's.
func Owner(w *kueue.Workload) (object.Key, types.UID) {
	name, uid := w.Annotations[jobAnnotation], types.UID(w.Labels[kueue.JobUIDLabel])
	if owner := metav1.GetControllerOfNoCopy(w); owner != nil {
		name, uid = owner.Name, owner.UID
	}
	if name == "" {
		return object.Key{}, ""
	}
	for kind := range allKinds() {
		if workload.Name(kind, name) == w.Name {
			return object.Key{Group: kind.Group, Kind: kind.Kind, Namespace: w.Namespace, Name: name}, uid
		}
	}
	return object.Key{}, ""
}

// Abandoned reports whether w's job is gone. job is the one that has its name now, or nil.
func Abandoned(w *kueue.Workload, job *Job) bool {
	_, uid := Owner(w)
	return uid != "" && (job == nil || job.GetUID() != uid)
}

func (j *Job) describedBy(w *kueue.Workload, sets []kueue.PodSet) bool {
	wanted := &kueue.Workload{ObjectMeta: metav1.ObjectMeta{Annotations: maps.Clone(w.Annotations)}, Spec: w.Spec}
	workload.Describe(wanted, j, sets)
	return maps.Equal(wanted.Annotations, w.Annotations) && equality.Semantic.DeepEqual(wanted.Spec, w.Spec)
}

// samePods decides whether a running job still matches its Workload. Its pods' labels and annotations, and the settings
// that matter only before a start, are not worth stopping it for.
func samePods(a, b []kueue.PodSet) bool {
	return slices.EqualFunc(a, b, func(a, b kueue.PodSet) bool {
		return a.Name == b.Name && a.Count == b.Count && equality.Semantic.DeepEqual(&a.Template.Spec, &b.Template.Spec)
	})
}

// reclaimable returns what a Workload's status should list, with no count below that of floor.
func (j *Job) reclaimable(floor []kueue.ReclaimablePod) []kueue.ReclaimablePod {
	var all []kueue.ReclaimablePod
	for _, podSet := range j.original().orderedSets() {
		count := podSet.Reclaimable
		for _, listed := range floor {
			if listed.Name == podSet.Name {
				count = max(count, listed.Count)
			}
		}
		if count > 0 {
			all = append(all, kueue.ReclaimablePod{Name: podSet.Name, Count: count})
		}
	}
	return all
}
