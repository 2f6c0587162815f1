package propagation

import (
	"context"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/tools/cache"

	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
	flotillav1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/flotilla/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	policyv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/policy/v1alpha1"
	workv1alpha2 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha2"
	"github.com/flotilla-federation/flotilla/pkg/kube/assumecache"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/binding"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/match"
)

var namespaceKind = corev1.SchemeGroupVersion.WithKind("Namespace")

// watch starts every watch, and returns when their handlers have seen all that exists.
func (c *Controller) watch(ctx context.Context) error {
	c.templates.Want(namespaceKind)
	marked, err := c.watchRestore(ctx)
	if err != nil {
		return fmt.Errorf("watching for the mark of a restore: %w", err)
	}
	synced := []cache.DoneChecker{marked}
	for kind, handle := range c.watched() {
		informer, err := c.Informers.GetInformer(ctx, kind)
		if err != nil {
			return fmt.Errorf("watching %T: %w", kind, err)
		}
		handler, err := informer.AddEventHandler(assumecache.Handler(handle))
		if err != nil {
			return fmt.Errorf("watching %T: %w", kind, err)
		}
		synced = append(synced, handler.HasSyncedChecker())
	}
	cache.WaitFor(ctx, "", synced...)
	if c.Queue != nil {
		select {
		case <-c.Queue.Synced():
		case <-ctx.Done():
		}
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	return c.rollouts.start(ctx)
}

// watched returns every handler, the features' too.
func (c *Controller) watched() watches {
	all := watches{
		&clusterv1alpha1.Cluster{}:                 c.clusterChanged,
		&policyv1alpha1.PropagationPolicy{}:        c.policyChanged,
		&policyv1alpha1.ClusterPropagationPolicy{}: c.policyChanged,
		&workv1alpha2.ResourceBinding{}:            c.bindingChanged,
		&workv1alpha2.ClusterResourceBinding{}:     c.bindingChanged,
		&flotillav1alpha1.Withdrawal{}:             c.withdrawalChanged,
	}
	for _, feature := range c.features {
		maps.Copy(all, feature.watches)
	}
	return all
}

func (c *Controller) policyChanged(obj metav1.Object, deleted bool) {
	var policy *match.Policy
	if !deleted && obj.GetDeletionTimestamp() == nil {
		switch typed := obj.(type) {
		case *policyv1alpha1.PropagationPolicy:
			policy = typed
		case *policyv1alpha1.ClusterPropagationPolicy:
			policy = (*match.Policy)(typed)
		}
		for _, selector := range policy.Spec.ResourceSelectors {
			c.templates.Want(match.KindOf(selector))
		}
	}
	previous := c.policies.Set(types.NamespacedName{Namespace: obj.GetNamespace(), Name: obj.GetName()}, policy)
	c.enqueueSelected(previous)
	c.enqueueSelected(policy)
}

// enqueueSelected enqueues the objects that the policy selects or holds.
func (c *Controller) enqueueSelected(policy *match.Policy) {
	if !c.working.Load() {
		return
	}
	// One handler serves every namespace, so a policy with many selectors must not walk the whole hub for each.
	within := map[schema.GroupKind][]object.Key{}
	for i, scope := range match.ScopesOf(policy) {
		if scope.Namespace != "" && scope.Name != "" {
			c.specQueue.AddWithOpts(c.urgency(), scope)
			continue
		}
		selects, claim := labels.Everything(), match.ClaimBy(policy)
		if scope.Kind != "" && scope.Name == "" && policy.Spec.ResourceSelectors[i].LabelSelector != nil {
			if parsed, err := metav1.LabelSelectorAsSelector(policy.Spec.ResourceSelectors[i].LabelSelector); err == nil {
				selects = parsed
			}
		}
		keys, known := within[scope.GroupKind()]
		if !known {
			keys = slices.DeleteFunc(c.keysOf(scope.GroupKind()), func(key object.Key) bool { return policy.Namespace != "" && key.Namespace != policy.Namespace })
			within[scope.GroupKind()] = keys
		}
		c.enqueueAll(slices.DeleteFunc(slices.Clone(keys), func(key object.Key) bool {
			if scope.Namespace != "" && scope.Namespace != key.Namespace || scope.Name != "" && scope.Name != key.Name {
				return true
			}
			// An object whose labels have just changed has a pass coming, but its binding may still name the policy.
			template, b := c.templates.Get(key).Newest, c.bindings.Get(key)
			return template != nil && !selects.Matches(labels.Set(template.GetLabels())) && (b == nil || match.ClaimOn(b) != claim)
		}))
	}
}

// enqueueAll takes the objects of one change. Many of them are a backlog, which new edits overtake.
func (c *Controller) enqueueAll(keys []object.Key) {
	const many = 100
	if len(keys) > many {
		c.specQueue.AddWithOpts(backlog, keys...)
	} else {
		c.specQueue.AddWithOpts(c.urgency(), keys...)
	}
}

func (c *Controller) bindingChanged(obj metav1.Object, deleted bool) {
	b := unified(obj)
	key := binding.Key(b)
	if deleted || released(b) {
		if c.bindings.Delete(key, b) {
			c.specQueue.Add(key)
		}
		return
	}
	c.templates.Want(kindOf(b.Spec.Resource))
	before, stored := c.bindings.PutFromInformer(key, b)
	switch {
	case !stored:
	case before == nil || before.Generation != b.Generation || !sameMetadata(before.ObjectMeta, b.ObjectMeta):
		c.specQueue.AddWithOpts(c.urgency(), key)
	default:
		c.enqueueStatus(key)
	}
}

func (c *Controller) withdrawalChanged(obj metav1.Object, deleted bool) {
	w := obj.(*flotillav1alpha1.Withdrawal)
	key := object.KeyOfReference(w.Spec.Resource)
	if deleted {
		c.withdrawals.Delete(key, w)
	} else {
		c.withdrawals.Put(key, w)
	}
	c.specQueue.AddWithOpts(c.urgency(), key)
}

// TemplateChanged implements templates.Listener.
func (c *Controller) TemplateChanged(key object.Key, before, after *unstructured.Unstructured) {
	c.reviewPodSecurity(key, before, after)
	if after != nil && orphansDependents(after) {
		c.orphaning.Set(after.GetUID(), nil, time.Hour)
	}
	if before != nil && after != nil && reflect.DeepEqual(withoutStatus(before), withoutStatus(after)) &&
		(!c.queued(key, after) || c.finished(before) == c.finished(after)) {
		c.enqueueStatus(key)
		if c.Queue != nil {
			c.Queue.PresenceChanged(key)
		}
		return
	}
	c.specQueue.AddWithOpts(c.urgency(), key)
}

// KindChanged implements templates.Listener.
func (c *Controller) KindChanged(kind schema.GroupKind) {
	c.enqueueAll(c.keysOf(kind))
	c.specQueue.AddWithOpts(backlog, c.withdrawals.Keys()...)
	if c.Queue != nil {
		c.Queue.PresenceChanged()
	}
}

// KindsInUse implements templates.Listener.
func (c *Controller) KindsInUse() sets.Set[schema.GroupVersionKind] {
	kinds := c.policies.Kinds().Insert(namespaceKind)
	for _, key := range c.bindings.Keys() {
		if b := c.bindings.Get(key); b != nil {
			kinds.Insert(kindOf(b.Spec.Resource))
		}
	}
	for _, key := range c.withdrawals.Keys() {
		if w := c.withdrawals.Get(key); followsTemplate(w) {
			kinds.Insert(kindOf(w.Spec.Resource))
		}
	}
	for _, feature := range c.features {
		if feature.kinds != nil {
			kinds.Insert(feature.kinds()...)
		}
	}
	return kinds
}

// keysOf returns the objects of a kind, with those that only a binding still names.
func (c *Controller) keysOf(kind schema.GroupKind) []object.Key {
	bound := slices.DeleteFunc(c.bindings.Keys(), func(key object.Key) bool { return key.GroupKind() != kind })
	return sets.New(bound...).Insert(c.templates.Keys(kind)...).UnsortedList()
}

func kindOf(ref workv1alpha2.ObjectReference) schema.GroupVersionKind {
	return schema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind)
}

func orphansDependents(template *unstructured.Unstructured) bool {
	return template.GetDeletionTimestamp() != nil && slices.Contains(template.GetFinalizers(), metav1.FinalizerOrphanDependents)
}

func sameMetadata(a, b metav1.ObjectMeta) bool {
	a.ResourceVersion, b.ResourceVersion = "", ""
	return reflect.DeepEqual(a, b)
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
