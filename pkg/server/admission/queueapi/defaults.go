package queueapi

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	kueue "github.com/flotilla-federation/flotilla/pkg/apis/external/kueue/v1beta2"
	"github.com/flotilla-federation/flotilla/pkg/kinds/interpreter"
	"github.com/flotilla-federation/flotilla/pkg/queueing/workload"
)

// protectedWhileInUse get the finalizer when they are created, so that no deletion can come before it.
var protectedWhileInUse = []string{"ResourceFlavor", "ClusterQueue", "AdmissionCheck"}

// complete fills in what no schema can.
func (w write) complete(kind string, now time.Time) {
	if w.old == nil && slices.Contains(protectedWhileInUse, kind) {
		controllerutil.AddFinalizer(w.obj, kueue.InUseFinalizer)
	}
	if kind == "Workload" && !w.status {
		w.setArrival(now)
		w.nameSinglePodSet()
	}
}

// setArrival overrides whatever a client sends, which could otherwise jump the queue.
func (w write) setArrival(now time.Time) {
	arrival := now.UTC().Format(time.RFC3339Nano)
	if w.old != nil {
		arrival = w.old.GetAnnotations()[workload.ArrivalAnnotation]
	}
	if path := []string{"metadata", "annotations", workload.ArrivalAnnotation}; arrival == "" {
		unstructured.RemoveNestedField(w.obj.Object, path...)
	} else {
		interpreter.Fields(w.obj.Object).Set(arrival, path...)
	}
}

// nameSinglePodSet is for typed clients that send an empty name, to which the schema's default does not apply.
func (w write) nameSinglePodSet() {
	if sets := sentPodSets(w.obj); len(sets) == 1 {
		if set, _ := sets[0].(map[string]any); set["name"] == "" {
			set["name"] = kueue.DefaultPodSet
		}
	}
}
