package manifest

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/flotilla-federation/flotilla/pkg/kinds/interpreter"
)

// untrackedManager is the manager to which the API server assigns the fields of an object that had none when first applied.
const untrackedManager = "before-first-apply"

// Adopting reports whether writing observed takes it from someone other than an agent.
func Adopting(observed *unstructured.Unstructured) bool {
	return !Managed(observed) || Hash(observed) == ""
}

// WasUntracked reports whether obj has fields from a time when it had no managers.
func WasUntracked(obj *unstructured.Unstructured) bool {
	return slices.ContainsFunc(metadataOf(obj).List("managedFields"), func(entry any) bool {
		return interpreter.AsFields(entry)["manager"] == untrackedManager
	})
}

// NeedsManagers reports whether TakeOver will need the managed fields of an object that is not being adopted.
func NeedsManagers(entries []metav1.ManagedFieldsEntry) bool {
	return slices.ContainsFunc(entries, func(entry metav1.ManagedFieldsEntry) bool { return toMove(entry.Manager, string(entry.Operation)) })
}

func toMove(manager, operation any) bool {
	return manager == FieldManager && operation == string(metav1.ManagedFieldsOperationUpdate) || manager == untrackedManager
}

// Trim returns obj without its managed fields, unless it NeedsManagers.
func Trim(obj *unstructured.Unstructured) *unstructured.Unstructured {
	for _, entry := range metadataOf(obj).List("managedFields") {
		if fields := interpreter.AsFields(entry); toMove(fields["manager"], fields["operation"]) {
			return obj
		}
	}
	return Without(obj, []string{"metadata", "managedFields"})
}

// TakeOver returns a merge patch that moves fields to the agent's Apply entry, so that the next apply removes
// those that desired leaves out. It returns nil if there is nothing to move.
func TakeOver(desired, observed *unstructured.Unstructured) ([]byte, error) {
	if Adopting(observed) {
		return TakeOverWithin(desired, observed, Scope{})
	}
	return TakeOverWithin(desired, observed, nil)
}

// TakeOverWithin is TakeOver for what others have set within a scope. A nil scope holds nothing.
func TakeOverWithin(desired, observed *unstructured.Unstructured, scope Scope) ([]byte, error) {
	var entries []metav1.ManagedFieldsEntry
	owned, moved := fieldpath.NewSet(), false
	for _, entry := range observed.GetManagedFields() {
		system := strings.HasPrefix(entry.Manager, "kube-") || entry.Manager == "kubelet"
		whole := entry.Manager == FieldManager || entry.Manager == untrackedManager
		if !whole && (scope == nil || system) || entry.Subresource != "" || entry.FieldsV1 == nil {
			entries = append(entries, entry)
			continue
		}
		fields := fieldpath.NewSet()
		if err := fields.FromJSON(entry.FieldsV1.GetRawReader()); err != nil {
			return nil, fmt.Errorf("reading the fields of manager %q: %w", entry.Manager, err)
		}
		left := fieldpath.NewSet()
		for path := range fields.All() {
			if !whole && !scope.holds(path) || entry.Manager != FieldManager && staysWithManager(desired, observed, path) {
				left.Insert(path)
				continue
			}
			owned.Insert(path)
			moved = moved || entry.Manager != FieldManager || entry.Operation != metav1.ManagedFieldsOperationApply
		}
		if !left.Empty() {
			if err := setFields(&entry, left); err != nil {
				return nil, err
			}
			entries = append(entries, entry)
		}
	}
	if !moved {
		return nil, nil
	}
	own := metav1.ManagedFieldsEntry{
		Manager: FieldManager, Operation: metav1.ManagedFieldsOperationApply,
		APIVersion: desired.GetAPIVersion(), FieldsType: "FieldsV1",
	}
	if err := setFields(&own, owned); err != nil {
		return nil, err
	}
	return metadataPatch(observed, map[string]any{"managedFields": slices.Insert(entries, 0, own)})
}

// staysWithManager reports whether a field belongs to the member: status, and metadata other than the hub's labels and
// annotations.
func staysWithManager(desired, observed *unstructured.Unstructured, path fieldpath.Path) bool {
	name := func(i int) string {
		if i >= len(path) || path[i].FieldName == nil {
			return ""
		}
		return *path[i].FieldName
	}
	if name(0) != "metadata" {
		return name(0) == "status"
	}
	keyed := (name(1) == labels || name(1) == annotations) && name(2) != ""
	return !keyed || !managedByHub(desired, observed, name(1), name(2))
}

func setFields(entry *metav1.ManagedFieldsEntry, fields *fieldpath.Set) error {
	raw, err := fields.ToJSON()
	if err != nil {
		return fmt.Errorf("writing the fields of manager %q: %w", entry.Manager, err)
	}
	entry.FieldsV1 = &metav1.FieldsV1{}
	entry.FieldsV1.SetRawBytes(raw)
	return nil
}

// metadataPatch returns a merge patch that conflicts unless observed is still the current version.
func metadataPatch(observed *unstructured.Unstructured, metadata map[string]any) ([]byte, error) {
	metadata["resourceVersion"] = observed.GetResourceVersion()
	return json.Marshal(map[string]any{"metadata": metadata})
}
