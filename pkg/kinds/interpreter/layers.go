package interpreter

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"maps"
	"reflect"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
	workv1alpha2 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha2"
)

// maxAggregations is how often an aggregation may change its own result.
const maxAggregations = 3

type layered struct {
	Layer
	workloads []func(Fields) (*Workload, error)
	stored    Stored
}

// Layered returns Rules that take each operation from the first layer that has it, or else as BuiltIn does.
func Layered(stored Stored, layers ...Layer) Rules {
	l := &layered{stored: stored}
	for _, layer := range layers {
		if layer.Workload != nil {
			l.workloads = append(l.workloads, layer.Workload)
		}
		if l.Layer.Aggregate == nil {
			l.Layer.Aggregate, l.Annotate = layer.Aggregate, layer.Annotate
		}
		l.scalable = l.scalable || layer.scalable
		fill(&l.Layer.Strip, layer.Strip)
		fill(&l.Layer.Revise, layer.Revise)
		fill(&l.Layer.Retain, layer.Retain)
		fill(&l.Status, layer.Status)
		fill(&l.Health, layer.Health)
		fill(&l.Layer.Dependencies, layer.Dependencies)
	}
	return l
}

func fill[F any](function *F, fallback F) {
	if reflect.ValueOf(*function).IsNil() {
		*function = fallback
	}
}

func (l *layered) WorkloadOf(template *unstructured.Unstructured) (own *Workload, err error) {
	if workload := kindOf(template).workload; workload != nil {
		if own, err = workload(template.Object); err != nil {
			return nil, err
		}
	}
	for _, workloadOf := range l.workloads {
		workload, err := workloadOf(template.Object)
		if workload != nil && own != nil {
			workload.Job = own.Job
		}
		if workload != nil || err != nil {
			return workload, err
		}
	}
	return own, nil
}

func (l *layered) Strip(template *unstructured.Unstructured) *unstructured.Unstructured {
	if l.Layer.Strip == nil {
		return Strip(template)
	}
	return l.Layer.Strip(Strip(template).Object).object()
}

func (l *layered) Revise(manifest *unstructured.Unstructured, share workv1alpha2.TargetCluster) (*unstructured.Unstructured, error) {
	own := kindOf(manifest)
	switch {
	case l.Layer.Revise != nil:
		if share.Completions != nil {
			// A layer knows only of replicas.
			manifest = Fields(manifest.Object).With(int64(*share.Completions), "spec", "completions").object()
		}
		revised, err := l.Layer.Revise(manifest.Object, share.Replicas)
		return asManifest(revised, manifest), err
	case own.revise != nil:
		return own.revise(manifest.Object, share).object(), nil
	case own.workload != nil:
		return manifest, nil
	}
	whole, err := l.WorkloadOf(manifest)
	if err == nil && whole != nil && whole.Replicas != share.Replicas {
		err = errors.New("the hub can read this kind's replicas but not set them; give its customization a replicaRevision")
	}
	return manifest, err
}

func (l *layered) Retain(desired, observed *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	if observed != nil && l.Layer.Retain != nil {
		retained, err := l.Layer.Retain(desired.Object, withoutManagedFields(observed).Object)
		return asManifest(retained, desired), err
	}
	if retain := kindOf(desired).retain; observed != nil && retain != nil {
		return retain(desired.Object, observed.Object).object(), nil
	}
	return desired, nil
}

// withoutManagedFields makes a copy look the same whether it came from a watch or from a request.
func withoutManagedFields(observed *unstructured.Unstructured) *unstructured.Unstructured {
	return Fields(observed.Object).Without("metadata", "managedFields").object()
}

// asManifest keeps a layer from changing which object a manifest is, and the marks by which the hub knows its copies.
func asManifest(edited Fields, manifest *unstructured.Unstructured) *unstructured.Unstructured {
	original := Fields(manifest.Object)
	edited = edited.Without("status").WithFrom(original, "apiVersion").WithFrom(original, "kind")
	for _, key := range append([]string{"name", "namespace"}, hubMetadata...) {
		edited = edited.Without("metadata", key).WithFrom(original, "metadata", key)
	}
	for _, section := range []string{"labels", "annotations"} {
		for key := range original.Child("metadata", section) {
			if strings.Contains(key, "karmada.io/") || strings.Contains(key, "flotilla.dev/") {
				edited = edited.WithFrom(original, "metadata", section, key)
			}
		}
	}
	return edited.object()
}

func (l *layered) Reflect(observed *unstructured.Unstructured) (*runtime.RawExtension, workv1alpha1.Health, error) {
	// BuiltIn passes the copy to no layer, and its items already show whether the copy has finished.
	custom := Rules(l) != BuiltIn
	if custom {
		observed = withoutManagedFields(observed)
	}
	status, health, err := l.reflect(observed)
	if custom {
		if end := l.outcomeOf(observed, status); end != "" {
			return encodeEnded(observed, status, end, health, err)
		}
	}
	item, health, encodeErr := encodeItem(status, health)
	return item, health, cmp.Or(encodeErr, err)
}

// encodeEnded reports a copy's end even if a script hides it or fails, or the status is too large. Otherwise the copy
// would run again.
func encodeEnded(observed *unstructured.Unstructured, status Fields, end Outcome, health workv1alpha1.Health, err error) (*runtime.RawExtension, workv1alpha1.Health, error) {
	kind := observed.GroupVersionKind().GroupKind()
	if kindOf(observed).Progress == nil {
		status = status.With(string(end), OutcomeKey)
	}
	item, health, encodeErr := encodeItem(status, health)
	if !ProgressOf(kind, item).Finished {
		if kindOf(observed).Progress != nil {
			item, _, _ = BuiltIn.Reflect(observed)
		} else {
			item, _, _ = encodeItem(map[string]any{OutcomeKey: end}, health)
		}
	}
	return item, health, cmp.Or(encodeErr, err)
}

func (l *layered) reflect(observed *unstructured.Unstructured) (map[string]any, workv1alpha1.Health, error) {
	status, healthy, err := reflectStatus(observed)
	if err == nil && l.Status != nil {
		own := map[string]any{}
		maps.Copy(own, status)
		if status, err = l.Status(observed.Object); kindOf(observed).Progress != nil {
			// The hub must know that a copy has finished, or it would run again.
			maps.Copy(own, status)
			status = own
		}
	}
	if err != nil {
		return nil, workv1alpha1.HealthUnknown, err
	}
	health := HealthOf(healthy)
	var healthErr error
	if l.Health != nil {
		if health, healthErr = l.Health(observed.Object); healthErr != nil {
			health = workv1alpha1.HealthUnknown
		}
	}
	if l.Annotate != nil && len(status) > 0 {
		status = l.Annotate(status, observed.Object)
	}
	return status, health, healthErr
}

// Aggregate repeats a layer's aggregation until that leaves its result alone, since each write asks for another.
func (l *layered) Aggregate(template *unstructured.Unstructured, fleet Fleet) (map[string]any, bool, error) {
	if l.Layer.Aggregate == nil {
		if aggregate := kindOf(template).aggregate; aggregate != nil {
			return aggregate(template.Object, fleet)
		}
		return Fields(template.Object).Child("status"), false, nil
	}
	current, err := l.stored(Fields(template.Object).Child("status"))
	if err != nil || current == nil {
		return nil, false, err
	}
	for round := range maxAggregations {
		var next map[string]any
		next, err = l.Layer.Aggregate(template.Object, fleet)
		if err == nil {
			next, err = l.stored(next)
		}
		if err != nil {
			return nil, false, err
		}
		if sameJSON(next, current) {
			return current, round > 0, nil
		}
		current, template = next, Fields(template.Object).With(next, "status").object()
	}
	return nil, false, errors.New("the aggregation never settles: it gives another status each time that it sees its own")
}

func (l *layered) Dependencies(template *unstructured.Unstructured) ([]Dependency, error) {
	if l.Layer.Dependencies != nil {
		return l.Layer.Dependencies(template.Object)
	}
	if dependencies := kindOf(template).dependencies; dependencies != nil {
		return dependencies(template.Object)
	}
	return nil, nil
}

// sameJSON does not tell 1 from 1.0, as storage does not.
func sameJSON(a, b any) bool {
	x, err := json.Marshal(a)
	y, _ := json.Marshal(b)
	return err == nil && bytes.Equal(x, y)
}
