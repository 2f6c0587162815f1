package queueapi

import (
	"context"
	"reflect"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/warning"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	autoscaling "github.com/flotilla-federation/flotilla/pkg/apis/external/autoscaling/v1beta1"
	kueue "github.com/flotilla-federation/flotilla/pkg/apis/external/kueue/v1beta2"
	"github.com/flotilla-federation/flotilla/pkg/kinds/interpreter"
	"github.com/flotilla-federation/flotilla/pkg/queueing/workload"
)

// write is one request. On a create, old is nil.
type write struct {
	obj, old *unstructured.Unstructured
	// status is whether it goes to that subresource.
	status bool
}

// kinds holds what is checked of each. All must at least decode.
var kinds = map[string]func(write) problems{
	"ResourceFlavor":            rules[kueue.ResourceFlavor]{spec: flavor}.check,
	"ClusterQueue":              rules[kueue.ClusterQueue]{spec: clusterQueue}.check,
	"LocalQueue":                rules[kueue.LocalQueue]{change: localQueueChange}.check,
	"Workload":                  checkWorkload,
	"WorkloadPriorityClass":     rules[kueue.WorkloadPriorityClass]{}.check,
	"AdmissionCheck":            rules[kueue.AdmissionCheck]{change: admissionCheckChange}.check,
	"ProvisioningRequestConfig": rules[kueue.ProvisioningRequestConfig]{spec: provisioningConfig}.check,
	"ProvisioningRequest":       rules[autoscaling.ProvisioningRequest]{}.check,
}

type plugin struct{ *admission.Handler }

var (
	_ admission.MutationInterface   = plugin{}
	_ admission.ValidationInterface = plugin{}
)

// New returns the plugin.
func New() admission.Interface {
	return plugin{admission.NewHandler(admission.Create, admission.Update)}
}

// Admit adds the in-use finalizer, and completes a Workload.
func (plugin) Admit(_ context.Context, a admission.Attributes, _ admission.ObjectInterfaces) error {
	if w, ours := writeOf(a); ours {
		w.complete(a.GetKind().Kind, time.Now())
	}
	return nil
}

// Validate rejects what breaks a rule, and warns of what has no effect.
func (plugin) Validate(ctx context.Context, a admission.Attributes, _ admission.ObjectInterfaces) error {
	w, ours := writeOf(a)
	if !ours || w.onlyMetadata() {
		return nil
	}
	if found := kinds[a.GetKind().Kind](w); len(found) > 0 {
		return found.rejection(a.GetKind().GroupKind(), a.GetResource().GroupResource(), w.obj.GetName())
	}
	for _, text := range warnings(w) {
		warning.AddWarning(ctx, "", text)
	}
	return nil
}

func writeOf(a admission.Attributes) (w write, ours bool) {
	kind := a.GetKind()
	group := kueue.GroupVersion.Group
	if kind.Kind == "ProvisioningRequest" {
		group = autoscaling.GroupVersion.Group
	}
	if kind.Group != group || kinds[kind.Kind] == nil {
		return w, false
	}
	if a.GetOperation() == admission.Update {
		w.old, _ = a.GetOldObject().(*unstructured.Unstructured)
	}
	w.status = a.GetSubresource() == "status"
	w.obj, ours = a.GetObject().(*unstructured.Unstructured)
	return w, ours
}

func (w write) onlyMetadata() bool {
	if w.old == nil || w.status || len(w.obj.Object) != len(w.old.Object) {
		return false
	}
	for key, value := range w.obj.Object {
		if key != "metadata" && !reflect.DeepEqual(value, w.old.Object[key]) {
			return false
		}
	}
	return true
}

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
