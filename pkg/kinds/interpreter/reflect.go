package interpreter

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/kube/limits"
)

// MaxStatusBytes bounds a status item. A binding holds one for each cluster, and must fit in one etcd value.
const MaxStatusBytes = 32 << 10

// HealthOf converts a boolean to a Health.
func HealthOf(healthy bool) workv1alpha1.Health {
	if healthy {
		return workv1alpha1.Healthy
	}
	return workv1alpha1.Unhealthy
}

func encodeItem(status map[string]any, health workv1alpha1.Health) (*runtime.RawExtension, workv1alpha1.Health, error) {
	if len(status) == 0 {
		return nil, health, nil
	}
	if limits.Depth(status) > limits.MaxStatusDepth {
		return nil, workv1alpha1.HealthUnknown, fmt.Errorf("the status is nested more than %d levels deep", limits.MaxStatusDepth)
	}
	raw, err := json.Marshal(status)
	if err != nil {
		return nil, workv1alpha1.HealthUnknown, fmt.Errorf("encoding the status: %w", err)
	}
	if len(raw) > MaxStatusBytes {
		return nil, workv1alpha1.HealthUnknown, fmt.Errorf("the status takes %d bytes, and the hub keeps at most %d for each cluster", len(raw), MaxStatusBytes)
	}
	return &runtime.RawExtension{Raw: raw}, health, nil
}

func reflectStatus(observed *unstructured.Unstructured) (status map[string]any, healthy bool, err error) {
	reflect := kindOf(observed).reflect
	if reflect == nil {
		return withoutProbeTimes(Fields(observed.Object).Child("status")), true, nil
	}
	item, healthy, err := reflect(observed.Object)
	if err != nil {
		return nil, false, err
	}
	status, err = runtime.DefaultUnstructuredConverter.ToUnstructured(item)
	return status, healthy, err
}

// withoutProbeTimes drops the times that move while nothing happens, each of which would cost the hub a write.
func withoutProbeTimes(status Fields) Fields {
	conditions := slices.Clone(status.List("conditions"))
	if len(conditions) == 0 {
		return status
	}
	for i := range conditions {
		if c := AsFields(conditions[i]); c != nil {
			conditions[i] = map[string]any(c.Without("lastProbeTime").Without("lastHeartbeatTime"))
		}
	}
	return status.With(conditions, "conditions")
}

// reflecting makes a Kind's reflect from its item type I, which names the status fields to report. complete adds what
// comes from outside the status and says whether the copy is healthy; if it is nil, every copy is.
func reflecting[I any](complete func(item *I, observed Fields) (healthy bool)) func(Fields) (any, bool, error) {
	return func(observed Fields) (any, bool, error) {
		item := new(I)
		if err := observed.Decode(item, "status"); err != nil {
			return nil, false, err
		}
		return item, complete == nil || complete(item, observed), nil
	}
}

// Progress is how far a copy that comes to an end has run.
type Progress struct {
	// Succeeded and Failed count a Job's pods.
	Succeeded, Failed int32
	// Finished is true for a job or a Pod that has run to its end, well or badly.
	Finished bool
	// Aborted is true for a Job that has ended badly.
	Aborted bool
	// CompletedIndexes are an Indexed Job's, unless they are too many to report.
	CompletedIndexes string
}

// Counts gives the succeeded and the failed pods, as in "2/0".
func (p Progress) Counts() string { return fmt.Sprintf("%d/%d", p.Succeeded, p.Failed) }

// ProgressOf reads a status item from Reflect. It is zero for kinds that do not end, and for an unreadable item.
func ProgressOf(kind schema.GroupKind, status *runtime.RawExtension) Progress {
	var progress Progress
	if read := Lookup(kind).Progress; read != nil {
		progress = read(status)
	}
	progress.Finished = progress.Finished || recordedOutcome(status) != "" && Ends(kind)
	return progress
}

// readItem decodes a status item. With no status, the item is zero.
func readItem[I any](status *runtime.RawExtension) (item I, err error) {
	if status != nil && len(status.Raw) > 0 {
		err = json.Unmarshal(status.Raw, &item)
	}
	return item, err
}

// generations says which spec a status item is about.
type generations struct {
	// Generation and ObservedGeneration are the copy's own.
	Generation         int64 `json:"generation,omitempty"`
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`
	// TemplateGeneration is that of the template which the copy was made from.
	TemplateGeneration int64 `json:"resourceTemplateGeneration,omitempty"`
}

func (g *generations) readFrom(observed Fields) {
	g.Generation, g.TemplateGeneration = observed.generation(), templateGeneration(observed)
}

// observed reports whether the member's controller has seen the copy's spec.
func (g generations) observed() bool { return g.ObservedGeneration >= g.Generation }

// about reports whether the status describes this generation of the template.
func (g generations) about(generation int64) bool {
	return g.observed() && g.TemplateGeneration == generation
}

// templateGeneration is 0, which no template has, if the annotation is missing or invalid.
func templateGeneration(observed Fields) int64 {
	generation, _ := strconv.ParseInt(observed.Text("metadata", "annotations", workv1alpha1.TemplateGenerationAnnotation), 10, 64)
	return generation
}

// condition is a member's condition of any kind, without its times.
type condition struct {
	Type    string                 `json:"type"`
	Status  corev1.ConditionStatus `json:"status"`
	Reason  string                 `json:"reason,omitempty"`
	Message string                 `json:"message,omitempty"`
}

// trueCondition returns the condition of this type if it is true, or else nil.
func trueCondition[T ~string](conditions []condition, kind T) *condition {
	for i, c := range conditions {
		if c.Type == string(kind) && c.Status == corev1.ConditionTrue {
			return &conditions[i]
		}
	}
	return nil
}

func conditionStatus(holds bool) corev1.ConditionStatus {
	if holds {
		return corev1.ConditionTrue
	}
	return corev1.ConditionFalse
}
