package propagation

import (
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/deletion"
	"github.com/flotilla-federation/flotilla/pkg/works/render"
)

// remove does what the API server, Kubernetes' controllers and the watches would on the deletion of an object.
func (s *shadow) remove(stored *unstructured.Unstructured) error {
	obj, key := stored.DeepCopy(), object.KeyOf(stored)
	obj.SetResourceVersion(s.scratch.nextVersion())
	s.load(key.Namespace)
	switch reserved := object.ReservedKind(key.GroupKind()); {
	case reserved && (key.Kind == "Cluster" || key.Kind == "FederatedResourceQuota"):
		// Its finalizer keeps it until its copies are withdrawn.
		obj.SetDeletionTimestamp(new(metav1.Now()))
		return s.tell(obj, false)
	case reserved:
		return s.tell(obj, true)
	case key.IsNamespace():
		s.removeNamespace(obj)
		return nil
	case key.GroupKind() == apiextensionsv1.Kind("CustomResourceDefinition"):
		group, _, _ := unstructured.NestedString(obj.Object, "spec", "group")
		kind, _, _ := unstructured.NestedString(obj.Object, "spec", "names", "kind")
		// The API server asks no admission about these, so protection does not keep them.
		for _, instance := range s.copied(func(other object.Key) bool { return other.GroupKind() == schema.GroupKind{Group: group, Kind: kind} }) {
			s.drop(instance)
		}
	default:
		if err := s.tell(obj, true); err != nil {
			return err
		}
	}
	s.drop(obj)
	return nil
}

// removeNamespace empties a namespace, but for its protected objects, which keep it terminating.
func (s *shadow) removeNamespace(namespace *unstructured.Unstructured) {
	name, emptied := namespace.GetName(), true
	s.load(name)
	for _, template := range s.copied(func(key object.Key) bool { return key.Namespace == name }) {
		if deletion.Protected(template) {
			emptied = false
		} else {
			s.drop(template)
		}
	}
	for _, key := range s.quotas.all.Keys() {
		if key.Namespace == name {
			ending := s.quotas.source(key).DeepCopy()
			ending.DeletionTimestamp, ending.ResourceVersion = new(metav1.Now()), s.scratch.nextVersion()
			s.quotas.changed(ending, false)
		}
	}
	key := object.KeyOf(namespace)
	if namespace.SetDeletionTimestamp(new(metav1.Now())); emptied {
		unstructured.RemoveNestedField(namespace.Object, "spec", "finalizers")
	}
	s.deleted[key] = namespace
	s.draft.Propose(namespace)
	s.TemplateChanged(key, nil, namespace)
}

// endNamespace deletes a namespace that has been emptied, once a pass has let go of it.
func (s *shadow) endNamespace(key object.Key) {
	if !key.IsNamespace() || s.deleted[key] == nil {
		return
	}
	if namespace := s.draft.Get(key).Newest; namespace != nil && render.NamespaceEmptied(namespace) && !render.HasNamespaceFinalizer(namespace) {
		s.drop(namespace)
	}
}

// drop deletes a template, and then those that the garbage collector would.
func (s *shadow) drop(template *unstructured.Unstructured) {
	key := object.KeyOf(template)
	s.load(key.Namespace)
	s.deleted[key] = template
	s.gone.Insert(template.GetUID())
	s.draft.Remove(key)
	s.TemplateChanged(key, template, nil)
	if s.dependents == nil {
		s.dependents = map[types.UID][]*unstructured.Unstructured{}
		for _, other := range s.copied(func(object.Key) bool { return true }) {
			for _, owner := range other.GetOwnerReferences() {
				s.dependents[owner.UID] = append(s.dependents[owner.UID], other)
			}
		}
	}
	for _, dependent := range s.dependents[template.GetUID()] {
		owned := slices.ContainsFunc(dependent.GetOwnerReferences(), func(owner metav1.OwnerReference) bool { return !s.gone.Has(owner.UID) })
		if !owned && !s.gone.Has(dependent.GetUID()) && !deletion.Protected(dependent) {
			s.drop(dependent)
		}
	}
}

// copied returns the chosen ones among the templates that have copies, wanted or not.
func (s *shadow) copied(chosen func(object.Key) bool) []*unstructured.Unstructured {
	var found []*unstructured.Unstructured
	for key := range sets.New(s.bindings.Keys()...).Insert(s.withdrawals.Keys()...) {
		if !chosen(key) {
			continue
		}
		if w := s.withdrawals.Get(key); w != nil {
			s.draft.Want(kindOf(w.Spec.Resource))
		}
		if template := s.draft.Get(key).Newest; template != nil {
			found = append(found, template)
		}
	}
	return found
}
