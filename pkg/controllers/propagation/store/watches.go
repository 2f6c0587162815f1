package store

import (
	"maps"
	"reflect"
	"slices"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
	flotillav1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/flotilla/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/apis/inert"
	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	policyv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/policy/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/apis/restore"
	workv1alpha2 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha2"
	"github.com/flotilla-federation/flotilla/pkg/controllers/propagation/reconcile"
	"github.com/flotilla-federation/flotilla/pkg/kinds/customkind"
	"github.com/flotilla-federation/flotilla/pkg/kinds/interpreter"
	"github.com/flotilla-federation/flotilla/pkg/kube/assumecache"
	"github.com/flotilla-federation/flotilla/pkg/kube/podsecurity"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/binding"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/failover"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/match"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/placement"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/quota"
	"github.com/flotilla-federation/flotilla/pkg/works/override"
	"github.com/flotilla-federation/flotilla/pkg/works/rollout"
)

// Watches returns the handlers of all that a Store learns from informers, but for templates. A plan calls them too.
func (s *Store) Watches() []assumecache.Watch {
	services := assumecache.On(s.Kinds.SetAPIService)
	services.Kind.GetObjectKind().SetGroupVersionKind(customkind.APIServiceKind)
	return []assumecache.Watch{
		assumecache.On(s.clusterChanged), assumecache.On(s.withdrawalChanged), assumecache.On(s.QuotaChanged),
		assumecache.On(s.bindingChanged), assumecache.On(s.policyChanged), assumecache.On(s.overrideChanged),
		assumecache.On(s.priorityClassChanged), assumecache.On(s.definitionChanged), assumecache.On(s.Kinds.SetCustomization), services,
		// A cluster-scoped kind is its namespaced twin with no namespace.
		assumecache.On(func(b *workv1alpha2.ClusterResourceBinding, deleted bool) {
			s.bindingChanged((*binding.Binding)(b), deleted)
		}),
		assumecache.On(func(p *policyv1alpha1.ClusterPropagationPolicy, deleted bool) {
			s.policyChanged((*match.Policy)(p), deleted)
		}),
		assumecache.On(func(p *policyv1alpha1.ClusterOverridePolicy, deleted bool) {
			s.overrideChanged((*override.Policy)(p), deleted)
		}),
	}
}

func (s *Store) clusterChanged(cluster *clusterv1alpha1.Cluster, deleted bool) {
	previous := s.Clusters()
	before, next := previous.ByName[cluster.Name], previous.With(cluster, deleted)
	s.clusters.Store(next)

	const preserve = flotillav1alpha1.PreserveAnnotation
	switch {
	case s.started.Load() == nil:
	case deleted || before == nil || (before.DeletionTimestamp == nil) != (cluster.DeletionTimestamp == nil),
		(failover.Outage(previous.List) == nil) != (failover.Outage(next.List) == nil):
		// Every binding has a verdict on every cluster, and an outage pauses every eviction.
		s.Enqueue.Backlog(append(s.runningKeys(), s.WithWorks()...)...)
	case placement.ClusterChanged(before, cluster) || before.Annotations[preserve] != cluster.Annotations[preserve]:
		works := s.config.Works.Cluster(cluster.Name)
		s.Enqueue.Backlog(append(s.runningKeys(), slices.DeleteFunc(s.WithWorks(), func(key object.Key) bool {
			b := s.Bindings.Get(key)
			// A rollout may wait for one of its stages to select any Cluster.
			return b != nil && works.Get(key) == nil && b.Spec.Placement != nil && !rollout.Running(b.Spec.Rollout) &&
				placement.IgnoresClusterChange(b.Spec.Placement, before, cluster)
		})...)...)
	}
}

// runningKeys returns the objects that may be about to store a placement, decided from the clusters as they were.
func (s *Store) runningKeys() []object.Key {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return slices.Collect(maps.Keys(s.running))
}

// Released reports whether a binding only waits for someone else's finalizer. Such a one counts as deleted.
func Released(b *binding.Binding) bool {
	return b.DeletionTimestamp != nil && !slices.Contains(b.Finalizers, binding.ScopeOf(b).Finalizer)
}

func (s *Store) bindingChanged(b *binding.Binding, deleted bool) {
	key := binding.Key(b)
	if deleted || Released(b) {
		if s.Bindings.Delete(key, b) {
			s.Enqueue.Now(key)
		}
		return
	}
	s.Templates.Want(reconcile.KindOf(b.Spec.Resource))
	switch before, stored := s.Bindings.PutFromInformer(key, b); {
	case !stored:
	case before == nil || !sameMetadata(before.ObjectMeta, b.ObjectMeta):
		s.Enqueue.Now(key)
	default:
		s.config.EnqueueStatus(key)
	}
}

// sameMetadata compares generations too, and so specs.
func sameMetadata(a, b metav1.ObjectMeta) bool {
	a.ResourceVersion, b.ResourceVersion = "", ""
	return reflect.DeepEqual(a, b)
}

func (s *Store) withdrawalChanged(w *flotillav1alpha1.Withdrawal, deleted bool) {
	key := object.KeyOfReference(w.Spec.Resource)
	update(s.Withdrawals, key, w, deleted)
	s.Enqueue.Now(key)
}

func update[T metav1.Object](objects *assumecache.Cache[T], key object.Key, obj T, deleted bool) {
	if deleted {
		objects.Delete(key, obj)
	} else {
		objects.Put(key, obj)
	}
}

// QuotaChanged is the handler of FederatedResourceQuotas.
func (s *Store) QuotaChanged(q *quota.Quota, deleted bool) {
	key, changed := quota.Key(q), true
	limited := s.Usage.LimitedResources(key.Namespace)
	if deleted || q.DeletionTimestamp != nil && !slices.Contains(q.Finalizers, flotillav1alpha1.QuotaFinalizer) {
		s.Usage.SetLimits(key, nil)
		s.Quotas.Delete(key, q)
	} else {
		s.Usage.SetLimits(key, quota.Limits(q))
		_, changed = s.Quotas.Put(key, q)
	}
	if changed {
		s.Enqueue.Now(key)
	}
	if !slices.Equal(limited, s.Usage.LimitedResources(key.Namespace)) {
		s.Enqueue.Batch(slices.DeleteFunc(s.Bindings.Keys(), func(bound object.Key) bool { return bound.Namespace != key.Namespace }))
	}
}

func (s *Store) definitionChanged(crd *apiextensionsv1.CustomResourceDefinition, deleted bool) {
	// This comes first: the registry holds a kind's objects until it has seen the CRD.
	key := object.Key{Group: crd.Spec.Group, Kind: crd.Status.AcceptedNames.Kind}
	before := s.Definitions.Get(key)
	if update(s.Definitions, key, crd, deleted); !deleted && before != nil && inert.Unconverted(before) != inert.Unconverted(crd) {
		// Its objects may now have to go out in another version.
		s.enqueueKind(key.GroupKind())
	}
	s.Kinds.SetDefinition(crd, deleted)
}

func (s *Store) enqueueKind(kind schema.GroupKind) {
	if s.started.Load() != nil {
		s.Enqueue.Backlog(s.KeysOf(kind)...)
	}
}

// TemplateChanged takes an event of a template, as a templates.Listener does. It reports whether only its status has changed.
func (s *Store) TemplateChanged(key object.Key, before, after *unstructured.Unstructured) (onlyStatus bool) {
	if key.IsNamespace() && after != nil && s.started.Load() != nil &&
		(before == nil || podsecurity.Level(before.GetLabels()) != podsecurity.Level(after.GetLabels())) {
		s.Enqueue.Batch(slices.DeleteFunc(s.Bindings.Keys(), func(bound object.Key) bool {
			return bound.Namespace != key.Name || !interpreter.MayMakePods(bound.GroupKind())
		}))
	}
	if after != nil && reconcile.OrphansDependents(after) {
		s.Orphaning.Set(after.GetUID(), nil, time.Hour)
	}
	if before != nil && after != nil && reflect.DeepEqual(withoutStatus(before), withoutStatus(after)) &&
		(!s.queued(key, after) || s.Finished(before) == s.Finished(after)) {
		s.config.EnqueueStatus(key)
		return true
	}
	s.Enqueue.Now(key)
	return false
}

func withoutStatus(template *unstructured.Unstructured) map[string]any {
	content := maps.Clone(template.Object)
	metadata, _ := content["metadata"].(map[string]any)
	metadata = maps.Clone(metadata)
	delete(metadata, "resourceVersion")
	content["metadata"] = metadata
	delete(content, "status")
	return content
}

// SetHold takes the mark of a restore that was made at a time.
func (s *Store) SetHold(hold restore.Hold, at time.Time) {
	if before := s.restored.Swap(&restored{hold, at}); before.hold != hold {
		s.Enqueue.Backlog(s.WithWorks()...)
	}
}

// EnqueueOwners enqueues the owners of a Workload, but for those that no policy can select.
func (s *Store) EnqueueOwners(urgent bool, keys ...object.Key) {
	keys = slices.DeleteFunc(keys, func(key object.Key) bool { return s.Bindings.Get(key) == nil && len(s.Policies.Candidates(key)) == 0 })
	if urgent {
		s.Enqueue.Now(keys...)
	} else {
		s.Enqueue.Backlog(keys...)
	}
}
