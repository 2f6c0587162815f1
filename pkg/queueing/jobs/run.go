package jobs

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"

	kueue "github.com/flotilla-federation/flotilla/pkg/apis/external/kueue/v1beta2"
	"github.com/flotilla-federation/flotilla/pkg/kinds/interpreter"
	"github.com/flotilla-federation/flotilla/pkg/queueing/workload"
)

// RunAnnotation records what the queue changed in a job to start it. Only the hub writes it. The Workload cannot serve
// for that: it may be deleted, it does not have the parallelism, and a copy of the job does not bring it along.
const RunAnnotation = "flotilla.dev/queue-run"

// run is the value of RunAnnotation.
type run struct {
	// Reservation identifies the quota that the job was started on.
	Reservation string   `json:"reservation"`
	PodSets     []change `json:"podSets,omitempty"`
}

// change is what the queue has added to one pod set. It leaves out what the set had of its own.
type change struct {
	kueue.PodSetUpdate `json:",inline"`

	Lowered *partialAdmission `json:"lowered,omitempty"`
}

// partialAdmission records a count that the queue has lowered.
type partialAdmission struct {
	From int32 `json:"from"`
	To   int32 `json:"to"`
}

func (j *Job) run() *run {
	text, set := j.fields().Get("metadata", "annotations", RunAnnotation).(string)
	if !set {
		return nil
	}
	var r run
	if json.Unmarshal([]byte(text), &r) != nil {
		// It matches no reservation, so the job is stopped and started again.
		return &run{}
	}
	return &r
}

func reservationOf(w *kueue.Workload) string {
	sum := sha256.New()
	_, _ = fmt.Fprintln(sum, w.Status.Admission.ClusterQueue)
	for i := range w.Spec.PodSets {
		set := &w.Spec.PodSets[i]
		if assignment := workload.AssignmentOf(w, set.Name); assignment != nil {
			_, _ = fmt.Fprintln(sum, set.Name, workload.CountOf(w, set), assignment.Flavors)
		}
	}
	return fmt.Sprintf("%.5x", sum.Sum(nil))
}

// Start lets a waiting job run on w's reservation. updates are those of the flavors and checks, for all pod sets.
// After an error, which may be a workload.ErrConflict, the job is as it was.
func (j *Job) Start(w *kueue.Workload, updates []kueue.PodSetUpdate) error {
	job := j.fields()
	started := run{Reservation: reservationOf(w)}
	for _, podSet := range j.orderedSets() {
		var own corev1.PodTemplateSpec
		if err := job.Child(podSet.Template...).Decode(&own); err != nil {
			return fmt.Errorf("pod set %s: %w", podSet.Name, err)
		}
		merged := own.DeepCopy()
		forSet := slices.DeleteFunc(slices.Clone(updates), func(update kueue.PodSetUpdate) bool { return update.Name != podSet.Name })
		if err := workload.Inject(&merged.ObjectMeta, &merged.Spec, forSet...); err != nil {
			return fmt.Errorf("pod set %s: %w", podSet.Name, err)
		}
		added := change{PodSetUpdate: kueue.PodSetUpdate{
			Name: podSet.Name, Labels: without(merged.Labels, own.Labels), Annotations: without(merged.Annotations, own.Annotations),
			NodeSelector: without(merged.Spec.NodeSelector, own.Spec.NodeSelector), Tolerations: merged.Spec.Tolerations[len(own.Spec.Tolerations):],
		}}
		if given := workload.CountOf(w, &kueue.PodSet{Name: podSet.Name, Count: podSet.Count}); podSet.MinCount != nil && given < podSet.Count {
			added.Lowered = &partialAdmission{From: job.Count(podSet.Count, podSet.CountPath...), To: given}
		}
		started.PodSets = append(started.PodSets, added)
	}
	record, err := json.Marshal(started)
	if err != nil {
		return err
	}
	job.Set(string(record), "metadata", "annotations", RunAnnotation)
	j.Suspend(false)
	return j.Reapply()
}

func without(all, own map[string]string) map[string]string {
	maps.DeleteFunc(all, func(key, _ string) bool { _, had := own[key]; return had })
	return all
}

// changes yields each pod set that the start has changed.
func (j *Job) changes(yield func(interpreter.PodSet, change) bool) {
	started := j.run()
	if started == nil {
		return
	}
	for _, podSet := range j.orderedSets() {
		i := slices.IndexFunc(started.PodSets, func(c change) bool { return c.Name == podSet.Name })
		if i >= 0 && !yield(podSet, started.PodSets[i]) {
			return
		}
	}
}

// entries yields the path within a pod template, and the value, of each map entry.
func (c change) entries(yield func([]string, string) bool) {
	for parent, entries := range map[[2]string]map[string]string{
		{"metadata", "labels"}: c.Labels, {"metadata", "annotations"}: c.Annotations, {"spec", "nodeSelector"}: c.NodeSelector,
	} {
		for key, value := range entries {
			if !yield([]string{parent[0], parent[1], key}, value) {
				return
			}
		}
	}
}

// Reapply makes the changes that RunAnnotation records, where they are missing. A value that differs both from the
// job's first one and from the queue's is its owner's edit, and stays.
func (j *Job) Reapply() error {
	for podSet, c := range j.changes {
		if c.Lowered != nil && podSet.CountPath != nil && j.fields().Count(1, podSet.CountPath...) == c.Lowered.From {
			j.fields().Set(int64(c.Lowered.To), podSet.CountPath...)
		}
		template := j.fields().Child(podSet.Template...)
		if template == nil {
			continue
		}
		for path, value := range c.entries {
			if template.Get(path...) == nil {
				template.Set(value, path...)
			}
		}
		for _, toleration := range c.Tolerations {
			if present := template.List("spec", "tolerations"); !slices.ContainsFunc(present, matches(toleration)) {
				item, err := runtime.DefaultUnstructuredConverter.ToUnstructured(&toleration)
				if err != nil {
					return err
				}
				template.Set(append(present, item), "spec", "tolerations")
			}
		}
	}
	return nil
}

// Restore takes back the changes that RunAnnotation records, and removes it.
func (j *Job) Restore() {
	if j.run() == nil {
		return
	}
	for podSet, c := range j.changes {
		if c.Lowered != nil && podSet.CountPath != nil && j.fields().Count(1, podSet.CountPath...) == c.Lowered.To {
			j.fields().Set(int64(c.Lowered.From), podSet.CountPath...)
		}
		template := j.fields().Child(podSet.Template...)
		for path, value := range c.entries {
			if template.Get(path...) == value {
				template.Remove(path...)
			}
		}
		for _, toleration := range c.Tolerations {
			if rest := slices.DeleteFunc(template.List("spec", "tolerations"), matches(toleration)); len(rest) > 0 {
				template.Set(rest, "spec", "tolerations")
			} else {
				template.Remove("spec", "tolerations")
			}
		}
	}
	j.fields().Child("metadata").Remove("annotations", RunAnnotation)
}

func matches(toleration corev1.Toleration) func(item any) bool {
	return func(item any) bool {
		var other corev1.Toleration
		return interpreter.AsFields(item).Decode(&other) == nil && other.MatchToleration(&toleration)
	}
}

// runsOn reports whether the job was started on w's reservation, and still keeps to a partial admission.
func (j *Job) runsOn(w *kueue.Workload) bool {
	for podSet, c := range j.changes {
		if c.Lowered != nil && podSet.Count > c.Lowered.To {
			return false
		}
	}
	started := j.run()
	return started != nil && started.Reservation == reservationOf(w)
}
