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

// settling is how often an aggregation may change its own result.
const settling = 3

// Layer is what one source, such as a customization or a CRD, knows of a kind. Any of its functions may be nil.
type Layer struct {
	// Workload may return nil, which leaves the answer to the next layer.
	Workload     func(template *unstructured.Unstructured) (*Workload, error)
	Revise       func(manifest *unstructured.Unstructured, replicas int32) (map[string]any, error)
	Retain       func(desired, observed *unstructured.Unstructured) (map[string]any, error)
	Status       func(observed *unstructured.Unstructured) (map[string]any, error)
	Health       func(observed *unstructured.Unstructured) (workv1alpha1.Health, error)
	Aggregate    func(template *unstructured.Unstructured, fleet Fleet) (status map[string]any, err error)
	Dependencies func(template *unstructured.Unstructured) ([]Dependency, error)

	// stamp adds to a status item what Aggregate needs to know of the copy.
	stamp func(item, observed fields) fields
	// strip removes what only the hub acts on.
	strip func(manifest fields) fields
	// ending takes the place of the customary phases and conditions.
	ending func(observed fields) ending
	// scalable is set for a kind with a scale subresource.
	scalable bool
}

// Stored returns a template's status as the API server would store it, or nil if the hub cannot write one.
type Stored func(status map[string]any) (map[string]any, error)

type layered struct {
	Layer
	workloads []func(*unstructured.Unstructured) (*Workload, error)
	stored    Stored
}

// Layered returns Rules that take each operation from the first layer that has it, or else from BuiltIn.
func Layered(stored Stored, layers ...Layer) Rules {
	l := &layered{stored: stored}
	for _, layer := range layers {
		if layer.Workload != nil {
			l.workloads = append(l.workloads, layer.Workload)
		}
		if l.Layer.Aggregate == nil {
			l.Layer.Aggregate, l.stamp = layer.Aggregate, layer.stamp
		}
		l.scalable = l.scalable || layer.scalable
		fill(&l.strip, layer.strip)
		fill(&l.ending, layer.ending)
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

func (l *layered) WorkloadOf(template *unstructured.Unstructured) (*Workload, error) {
	own, err := BuiltIn.WorkloadOf(template)
	if err != nil {
		return nil, err
	}
	for _, workloadOf := range l.workloads {
		workload, err := workloadOf(template)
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
	if l.strip == nil {
		return Strip(template)
	}
	return l.strip(Strip(template).Object).object()
}

func (l *layered) Revise(manifest *unstructured.Unstructured, share workv1alpha2.TargetCluster) (*unstructured.Unstructured, error) {
	own := ruleFor(manifest)
	switch {
	case l.Layer.Revise != nil:
		if share.Completions != nil {
			// A layer knows only of replicas.
			manifest = fields(manifest.Object).with(int64(*share.Completions), "spec", "completions").object()
		}
		revised, err := l.Layer.Revise(manifest, share.Replicas)
		return asManifest(revised, manifest), err
	case own.workload != nil:
		return BuiltIn.Revise(manifest, share)
	}
	whole, err := l.WorkloadOf(manifest)
	if err == nil && whole != nil && whole.Replicas != share.Replicas {
		err = errors.New("the hub can read this kind's replicas but not set them; give its customization a replicaRevision")
	}
	return manifest, err
}

func (l *layered) Retain(desired, observed *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	if l.Layer.Retain == nil || observed == nil {
		return BuiltIn.Retain(desired, observed)
	}
	retained, err := l.Layer.Retain(desired, withoutManagers(observed))
	return asManifest(retained, desired), err
}

// withoutManagers makes a copy look the same whether it came from a watch or from a request.
func withoutManagers(observed *unstructured.Unstructured) *unstructured.Unstructured {
	return fields(observed.Object).without("metadata", "managedFields").object()
}

// asManifest keeps a layer from changing which object a manifest is, and the marks by which the hub knows its copies.
func asManifest(edited fields, manifest *unstructured.Unstructured) *unstructured.Unstructured {
	original := fields(manifest.Object)
	edited = edited.without("status").taking(original, "apiVersion").taking(original, "kind")
	for _, key := range append([]string{"name", "namespace"}, hubMetadata...) {
		edited = edited.without("metadata", key).taking(original, "metadata", key)
	}
	for _, section := range []string{"labels", "annotations"} {
		for key := range original.child("metadata", section) {
			if strings.Contains(key, "karmada.io/") || strings.Contains(key, "flotilla.dev/") {
				edited = edited.taking(original, "metadata", section, key)
			}
		}
	}
	return edited.object()
}

func (l *layered) Reflect(observed *unstructured.Unstructured) (*runtime.RawExtension, workv1alpha1.Health, error) {
	observed = withoutManagers(observed)
	status, health, err := l.reflect(observed)
	if end := l.endingOf(observed, status); end != "" {
		return encodeEnded(observed, status, end, health, err)
	}
	item, health, unfit := encodeItem(status, health)
	return item, health, cmp.Or(unfit, err)
}

// encodeEnded tells of a copy's end even if a script hides it or fails, or the status is too large. It would run again.
func encodeEnded(observed *unstructured.Unstructured, status fields, end ending, health workv1alpha1.Health, err error) (*runtime.RawExtension, workv1alpha1.Health, error) {
	kind := observed.GroupVersionKind().GroupKind()
	if ruleFor(observed).progress == nil {
		status = status.with(string(end), EndingStamp)
	}
	item, health, unfit := encodeItem(status, health)
	if !ProgressOf(kind, item).Finished {
		if ruleFor(observed).progress != nil {
			item, _, _ = BuiltIn.Reflect(observed)
		} else {
			item, _, _ = encodeItem(map[string]any{EndingStamp: end}, health)
		}
	}
	return item, health, cmp.Or(unfit, err)
}

func (l *layered) reflect(observed *unstructured.Unstructured) (map[string]any, workv1alpha1.Health, error) {
	status, healthy, err := reflectStatus(observed)
	if err == nil && l.Status != nil {
		own := map[string]any{}
		maps.Copy(own, status)
		if status, err = l.Status(observed); ruleFor(observed).progress != nil {
			// The hub must know that a copy has finished, or it would run again.
			maps.Copy(own, status)
			status = own
		}
	}
	if err != nil {
		return nil, workv1alpha1.HealthUnknown, err
	}
	health := HealthOf(healthy)
	var unjudged error
	if l.Health != nil {
		if health, unjudged = l.Health(observed); unjudged != nil {
			health = workv1alpha1.HealthUnknown
		}
	}
	if l.stamp != nil && len(status) > 0 {
		status = l.stamp(status, observed.Object)
	}
	return status, health, unjudged
}

// Aggregate repeats a layer's aggregation until that leaves its result alone, since each write asks for another.
func (l *layered) Aggregate(template *unstructured.Unstructured, fleet Fleet) (map[string]any, bool, error) {
	if l.Layer.Aggregate == nil {
		return BuiltIn.Aggregate(template, fleet)
	}
	current, err := l.stored(fields(template.Object).child("status"))
	if err != nil || current == nil {
		return nil, false, err
	}
	for round := range settling {
		next, err := l.Layer.Aggregate(template, fleet)
		if err == nil {
			next, err = l.stored(next)
		}
		if err != nil {
			return nil, false, err
		}
		if sameJSON(next, current) {
			return current, round > 0, nil
		}
		current, template = next, fields(template.Object).with(next, "status").object()
	}
	return nil, false, errors.New("the aggregation never settles: it gives another status each time that it sees its own")
}

func (l *layered) Dependencies(template *unstructured.Unstructured) ([]Dependency, error) {
	if l.Layer.Dependencies == nil {
		return BuiltIn.Dependencies(template)
	}
	return l.Layer.Dependencies(template)
}

// sameJSON does not tell 1 from 1.0, as storage does not.
func sameJSON(a, b any) bool {
	x, err := json.Marshal(a)
	y, _ := json.Marshal(b)
	return err == nil && bytes.Equal(x, y)
}
