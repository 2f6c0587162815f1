package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	flotillav1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/flotilla/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	"github.com/flotilla-federation/flotilla/pkg/members/agent/remote"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/deletion"
	"github.com/flotilla-federation/flotilla/pkg/works/manifest"
)

// dataObject is a claim, a volume or a snapshot.
type dataObject struct {
	key      object.Key
	resource remote.Resource
	meta     *metav1.ObjectMeta
}

// dataIndex has the data of a namespace, or of the whole member.
type dataIndex struct {
	// owned is by the UID of each owner, however distant.
	owned map[types.UID][]dataObject
	// orphaned is by the UID of the template whose copy owned it.
	orphaned map[string][]dataObject
	// labelled is orphaned, and also what has been taken over since.
	labelled map[string][]dataObject
	// unknown is set if some owner's own owners could not be read. Such an owner is a custom object.
	unknown error
}

func (a *agent) indexData(ctx context.Context, namespace string) (dataIndex, error) {
	index, owners := dataIndex{owned: map[types.UID][]dataObject{}, orphaned: map[string][]dataObject{}, labelled: map[string][]dataObject{}}, a.client.Owners(namespace)
	for kind, data := range deletion.DataKinds {
		if data.ClusterScoped && namespace != metav1.NamespaceAll {
			continue
		}
		resource, items, err := a.client.ListKind(ctx, kind, namespace)
		if err != nil {
			return index, err
		}
		for i := range items {
			meta := &items[i].ObjectMeta
			if meta.DeletionTimestamp != nil {
				continue
			}
			item := dataObject{object.Key{Group: kind.Group, Kind: kind.Kind, Namespace: meta.Namespace, Name: meta.Name}, resource, meta}
			if template := meta.Labels[flotillav1alpha1.RetainedForLabel]; template != "" {
				if index.labelled[template] = append(index.labelled[template], item); !takenOver(meta) {
					index.orphaned[template] = append(index.orphaned[template], item)
				}
			}
			for _, ref := range meta.OwnerReferences {
				if ref.Kind == podKind.Kind {
					// An ephemeral volume is meant to go with its pod, wherever that runs next.
					continue
				}
				ancestors, err := owners.Ancestors(ctx, ref)
				index.unknown = cmp.Or(index.unknown, err)
				for uid := range ancestors {
					index.owned[uid] = append(index.owned[uid], item)
				}
			}
		}
	}
	return index, nil
}

// takenOver reports whether orphaned data has become somebody else's since.
func takenOver(meta metav1.Object) bool {
	marks := meta.GetLabels()
	return len(meta.GetOwnerReferences()) > 0 ||
		marks[flotillav1alpha1.HubLabel] != "" && meta.GetAnnotations()[flotillav1alpha1.AppliedHashAnnotation] != "" || marks[flotillav1alpha1.PreservedLabel] != ""
}

// ownedBy returns what the garbage collector would delete after a copy.
func (d dataIndex) ownedBy(observed *unstructured.Unstructured) ([]dataObject, error) {
	if deletion.StageOf(observed.GroupVersionKind().GroupKind()) == deletion.CustomObjects {
		// Only another custom object is likely to own one, so nothing else waits for an API that is down.
		return d.owned[observed.GetUID()], d.unknown
	}
	return d.owned[observed.GetUID()], nil
}

func namesOf(data []dataObject) (names []string) {
	for _, item := range data {
		name := item.key.String()
		if deletion.Protected(item.meta) {
			name += " (deletion-protected)"
		}
		names = append(names, name)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func orphaningData(obj metav1.Object) bool {
	return slices.Contains(obj.GetFinalizers(), flotillav1alpha1.OrphanDataFinalizer)
}

// orphanData takes the next step in deleting a copy and not its data. Controllers restore the owner references of an
// object that lives, so the copy is deleted first, behind a finalizer that keeps the garbage collector away.
func (a *agent) orphanData(ctx context.Context, remote remote.Object, observed *unstructured.Unstructured) error {
	var err error
	if !orphaningData(observed) {
		if observed, err = patchMetadata(ctx, remote, observed, metadataChange{
			Finalizers: new(append(observed.GetFinalizers(), flotillav1alpha1.OrphanDataFinalizer)),
		}); err != nil {
			return err
		}
	}
	if observed.GetDeletionTimestamp() == nil {
		if err := remote.DeleteIf(ctx, metav1.Preconditions{UID: new(observed.GetUID())}, metav1.DeletePropagationBackground); err != nil {
			return err
		}
	}
	data, err := a.indexData(ctx, observed.GetNamespace())
	if err != nil {
		return err
	}
	owned, err := data.ownedBy(observed)
	if err != nil {
		return err
	}
	for _, item := range owned {
		if err := a.disown(ctx, item, manifest.TemplateUID(observed)); err != nil {
			return fmt.Errorf("orphaning %s: %w", item.key, err)
		}
	}
	a.data.recent.Delete(observed.GetNamespace())
	if len(owned) > 0 || observed.GetDeletionTimestamp() == nil {
		// The next sync sees whether a controller that was behind has taken any back.
		return fmt.Errorf("%w for the data of its copy to be orphaned", errWaiting)
	}
	// The pods must be gone before the claims are used again.
	if err := remote.DeleteIf(ctx, metav1.Preconditions{UID: new(observed.GetUID())}, metav1.DeletePropagationForeground); err != nil {
		return err
	}
	if observed, err = remote.Get(ctx); observed == nil {
		return err
	}
	return dropDataFinalizer(ctx, remote, observed)
}

func dropDataFinalizer(ctx context.Context, remote remote.Object, observed *unstructured.Unstructured) error {
	finalizers := slices.DeleteFunc(observed.GetFinalizers(), func(name string) bool { return name == flotillav1alpha1.OrphanDataFinalizer })
	_, err := patchMetadata(ctx, remote, observed, metadataChange{Finalizers: &finalizers})
	return err
}

// disown takes all owners from a claim, a volume or a snapshot, and marks whose it was.
func (a *agent) disown(ctx context.Context, item dataObject, template string) error {
	for _, ref := range item.meta.OwnerReferences {
		if ref.Kind != "StatefulSet" || ref.APIVersion != appsv1.SchemeGroupVersion.String() {
			continue
		}
		// One that an operator made is not being deleted yet, and would own its claims again.
		sets := remote.Resource{GroupVersionResource: appsv1.SchemeGroupVersion.WithResource("statefulsets")}
		const retain = `{"spec":{"persistentVolumeClaimRetentionPolicy":{"whenDeleted":"Retain","whenScaled":"Retain"}}}`
		if _, err := a.client.Object(sets, object.Key{Namespace: item.key.Namespace, Name: ref.Name}).Patch(ctx, []byte(retain)); err != nil {
			return err
		}
	}
	_, err := patchMetadata(ctx, a.client.Object(item.resource, item.key), item.meta, metadataChange{
		OwnerReferences: &[]metav1.OwnerReference{}, Labels: map[string]*string{flotillav1alpha1.RetainedForLabel: &template},
	})
	return err
}

// unlabelData removes the retained-for label from the data of a template that has a copy on the member again.
func (a *agent) unlabelData(ctx context.Context, namespace, template string) error {
	defer a.data.recent.Delete(namespace)
	data, err := a.indexData(ctx, namespace)
	if err != nil {
		return err
	}
	for _, item := range data.labelled[template] {
		unlabel := metadataChange{Labels: map[string]*string{flotillav1alpha1.RetainedForLabel: nil}}
		if _, err := patchMetadata(ctx, a.client.Object(item.resource, item.key), item.meta, unlabel); err != nil {
			return err
		}
	}
	return nil
}

// metadataChange is a merge patch of an object's metadata.
type metadataChange struct {
	ResourceVersion string                   `json:"resourceVersion"`
	Labels          map[string]*string       `json:"labels,omitempty"`
	Finalizers      *[]string                `json:"finalizers,omitempty"`
	OwnerReferences *[]metav1.OwnerReference `json:"ownerReferences,omitempty"`
}

// patchMetadata changes exactly the version that was read.
func patchMetadata(ctx context.Context, remote remote.Object, read metav1.Object, change metadataChange) (*unstructured.Unstructured, error) {
	change.ResourceVersion = read.GetResourceVersion()
	patch, err := json.Marshal(map[string]metadataChange{"metadata": change})
	if err != nil {
		return nil, err
	}
	return remote.Patch(ctx, patch)
}
