package queueapi

import (
	"context"
	"reflect"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/warning"

	autoscaling "github.com/flotilla-federation/flotilla/pkg/apis/external/autoscaling/v1beta1"
	kueue "github.com/flotilla-federation/flotilla/pkg/apis/external/kueue/v1beta2"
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
