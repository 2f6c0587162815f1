package simulate

import (
	"context"
	"fmt"
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	"github.com/flotilla-federation/flotilla/pkg/controllers/propagation/reconcile"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/deletion"
	"github.com/flotilla-federation/flotilla/pkg/works/render"
)

var definitionKind = apiextensionsv1.Kind("CustomResourceDefinition")

// applyProposal makes the proposal's writes, and reconciles what they enqueue.
func (s *simulation) applyProposal(ctx context.Context) error {
	for _, name := range s.proposal.Without {
		// Only an object that is on a cluster can be moved by its loss.
		if clusters := s.store.Clusters(); clusters.ByName[name] != nil {
			s.store.SetClusters(clusters.With(clusters.ByName[name], true))
			s.store.Enqueue.Backlog(s.works.Cluster(name).Keys()...)
		}
	}
	write := s.save
	if s.proposal.Delete {
		write = s.remove
	}
	for _, stored := range s.proposal.Objects {
		obj := stored.DeepCopy()
		obj.SetResourceVersion(s.NextVersion())
		s.load(obj.GetNamespace())
		err := write(object.KeyOf(obj), obj)
		if err == nil && s.proposal.Stepwise {
			err = s.settle(ctx)
		}
		if err != nil {
			return err
		}
	}
	return s.settle(ctx)
}

// save does what the watches would on seeing an object.
func (s *simulation) save(key object.Key, obj *unstructured.Unstructured) error {
	if err := s.notify(obj, false); err != nil || object.ReservedKind(key.GroupKind()) {
		return err
	}
	if !s.proposal.Restated.Has(key) {
		s.written[key] = obj.GetAPIVersion()
	}
	s.from.Templates.Propose(key, obj)
	s.store.TemplateChanged(key, nil, obj)
	return nil
}

// notify calls the handler of an object's kind, if there is one.
func (s *simulation) notify(obj *unstructured.Unstructured, deleted bool) error {
	watch, watched := s.watches[obj.GroupVersionKind()]
	if !watched {
		return nil
	}
	typed := watch.Kind.DeepCopyObject().(client.Object)
	if plain, is := typed.(*unstructured.Unstructured); is {
		plain.Object = obj.Object
	} else if err := runtime.DefaultUnstructuredConverter.FromUnstructured(obj.Object, typed); err != nil {
		return fmt.Errorf("reading %s: %w", object.KeyOf(obj), err)
	}
	if _, cluster := typed.(*clusterv1alpha1.Cluster); !cluster || !slices.Contains(s.proposal.Without, obj.GetName()) {
		watch.Handle(typed, deleted)
	}
	return nil
}

// remove does what the API server, Kubernetes' controllers and the watches would on the deletion of an object.
func (s *simulation) remove(key object.Key, obj *unstructured.Unstructured) error {
	switch reserved := object.ReservedKind(key.GroupKind()); {
	case reserved && (key.Kind == "Cluster" || key.Kind == "FederatedResourceQuota"):
		// Its finalizer keeps it until its copies are withdrawn.
		obj.SetDeletionTimestamp(new(metav1.Now()))
		return s.notify(obj, false)
	case reserved:
		return s.notify(obj, true)
	case key.IsNamespace():
		s.removeNamespace(key, obj)
		return nil
	case key.GroupKind() == definitionKind:
		group, _, _ := unstructured.NestedString(obj.Object, "spec", "group")
		kind, _, _ := unstructured.NestedString(obj.Object, "spec", "names", "kind")
		for _, instance := range s.withCopies(func(other object.Key) bool { return other.Group == group && other.Kind == kind }) {
			s.drop(instance)
		}
	default:
		if err := s.notify(obj, true); err != nil {
			return err
		}
	}
	s.drop(obj)
	return nil
}

// removeNamespace empties a namespace. Admission has rejected the deletion of one that has a protected object.
func (s *simulation) removeNamespace(key object.Key, namespace *unstructured.Unstructured) {
	s.load(key.Name)
	for _, template := range s.withCopies(func(other object.Key) bool { return other.Namespace == key.Name }) {
		s.drop(template)
	}
	for _, other := range s.store.Quotas.Keys() {
		if other.Namespace == key.Name {
			ending := s.store.Quotas.Get(other).DeepCopy()
			ending.DeletionTimestamp, ending.ResourceVersion = new(metav1.Now()), s.NextVersion()
			s.store.QuotaChanged(ending, false)
		}
	}
	namespace.SetDeletionTimestamp(new(metav1.Now()))
	unstructured.RemoveNestedField(namespace.Object, "spec", "finalizers")
	s.deleted[key] = namespace
	s.from.Templates.Propose(key, namespace)
	s.store.TemplateChanged(key, nil, namespace)
}

// endNamespace deletes a namespace that has been emptied, once a reconcile has let go of it.
func (s *simulation) endNamespace(r *reconcile.Result) {
	if r.Key.IsNamespace() && s.deleted[r.Key] != nil && r.Template != nil && !render.HasNamespaceFinalizer(r.Template) {
		s.drop(r.Template)
	}
}

// drop deletes a template, and then those that the garbage collector would.
func (s *simulation) drop(template *unstructured.Unstructured) {
	key := object.KeyOf(template)
	s.load(key.Namespace)
	s.deleted[key] = template
	s.gone.Insert(template.GetUID())
	s.from.Templates.Propose(key, nil)
	s.store.TemplateChanged(key, template, nil)
	if s.dependents == nil {
		s.dependents = map[types.UID][]*unstructured.Unstructured{}
		for _, other := range s.withCopies(func(object.Key) bool { return true }) {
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

// withCopies returns the chosen ones among the templates that have copies, wanted or not.
func (s *simulation) withCopies(chosen func(object.Key) bool) (found []*unstructured.Unstructured) {
	for key := range sets.New(s.store.Bindings.Keys()...).Insert(s.store.Withdrawals.Keys()...) {
		if !chosen(key) {
			continue
		}
		if w := s.store.Withdrawals.Get(key); w != nil {
			s.store.Templates.Want(reconcile.KindOf(w.Spec.Resource))
		}
		if template := s.store.Templates.Get(key).Newest; template != nil {
			found = append(found, template)
		}
	}
	return found
}
