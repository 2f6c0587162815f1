package store

import (
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"

	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	"github.com/flotilla-federation/flotilla/pkg/controllers/propagation/index"
	"github.com/flotilla-federation/flotilla/pkg/controllers/propagation/reconcile"
	"github.com/flotilla-federation/flotilla/pkg/controllers/propagation/templates"
	"github.com/flotilla-federation/flotilla/pkg/kube/assumecache"
	"github.com/flotilla-federation/flotilla/pkg/queueing"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/deletion"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/match"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/queuegate"
)

// NamespaceKind is always watched.
var NamespaceKind = corev1.SchemeGroupVersion.WithKind("Namespace")

// Reconcile takes one object through the whole flow. The hub's Apply has to call Assume.
func (s *Store) Reconcile(key object.Key, hub reconcile.Hub) *reconcile.Result {
	s.mu.Lock()
	in := s.stored(key)
	s.running[key] = in.Clusters
	s.mu.Unlock()

	if reconcile.FollowsTemplate(in.Withdrawal) {
		s.Templates.Want(reconcile.KindOf(in.Withdrawal.Spec.Resource))
	}
	result := reconcile.Run(s.complete(in, s.Templates.Get(key), true), &s.Ledgers, hub)
	if result.Render != nil {
		s.publish(result)
	}
	s.commitResult(result, in.Memory.Binding)

	s.mu.Lock()
	delete(s.running, key)
	s.mu.Unlock()
	if s.config.Queue != nil {
		s.Enqueue.Now(s.config.Queue.Reconciled(key, result.Template)...)
	}
	return result
}

// Snapshot returns all that is known of an object.
func (s *Store) Snapshot(key object.Key) reconcile.Snapshot {
	s.mu.RLock()
	in := s.stored(key)
	s.mu.RUnlock()
	return s.complete(in, s.Templates.Get(key), false)
}

// WithTemplate returns a Snapshot with a template that no watch has.
func (s *Store) WithTemplate(in reconcile.Snapshot, template *unstructured.Unstructured) reconcile.Snapshot {
	return s.complete(in, templates.Lookup{
		State: templates.Present, Newest: template, ByAPIVersion: map[string]*unstructured.Unstructured{template.GetAPIVersion(): template},
	}, false)
}

// stored begins a Snapshot with the part that reconciles write. The caller holds mu.
func (s *Store) stored(key object.Key) reconcile.Snapshot {
	return reconcile.Snapshot{
		Key: key, Memory: s.memory[key], Clusters: s.Clusters(),
		Objects: reconcile.Objects{Binding: s.Bindings.Get(key), Withdrawal: s.Withdrawals.Get(key), Quota: s.Quotas.Get(key)},
	}
}

// complete adds the rest. Only a reconcile sets mayWatch, which starts the watch of a kind that the queue asks for.
func (s *Store) complete(in reconcile.Snapshot, found templates.Lookup, mayWatch bool) reconcile.Snapshot {
	in.Found, in.Works, in.Leftovers = found, s.config.Works.Of(in.Key), s.Leftovers.Due(in.Key)
	in.Now, in.Started = time.Now(), ptr.Deref(s.started.Load(), time.Time{})
	in.Hold, in.Simulated = s.restored.Load().hold, s.simulated
	if namespace := s.namespaceOf(in.Key); namespace != nil {
		in.Terminating = namespace.GetDeletionTimestamp() != nil
	}
	if guess, guessed := s.guesses.Get(in.Key); guessed {
		in.Guess = guess.(match.Claim)
	}
	if s.config.Queue != nil {
		in.Queued = s.queued(in.Key, found.Newest)
		in.Queue = s.config.Queue.Snapshot(in.Key, found.Newest, func(kind schema.GroupVersionKind, key object.Key) *unstructured.Unstructured {
			if mayWatch {
				s.Templates.Want(kind)
			}
			return s.Templates.Get(key).Newest
		})
	}
	return in
}

// namespaceOf returns an object's Namespace, or nil.
func (s *Store) namespaceOf(key object.Key) *unstructured.Unstructured {
	if key.Namespace == "" {
		return nil
	}
	return s.Templates.Get(object.Key{Kind: NamespaceKind.Kind, Name: key.Namespace}).Newest
}

// queued reports whether the hub's queue decides when a template runs. The template may be nil.
func (s *Store) queued(key object.Key, template *unstructured.Unstructured) bool {
	return s.config.Queue != nil && template != nil && queuegate.Applies(key.GroupKind()) && queueing.Queued(template)
}

// Presence tells the queue whether a member may run an object. asked is the version in question, or nil if it is gone.
func (s *Store) Presence(key object.Key, asked metav1.Object) queueing.Presence {
	if !s.config.Works.IsOpen() {
		return queueing.Running
	}
	// A reconcile is registered before it reads its template. So one that begins after the check below sees this
	// version, or a later one.
	found := s.Templates.Get(key)
	behind := asked != nil && found.State != templates.Unserved && (found.Newest == nil || !assumecache.NotNewer(asked, found.Newest))
	s.mu.RLock()
	in, running := s.stored(key), s.running[key] != nil
	s.mu.RUnlock()
	if running || behind || found.State == templates.Unknown {
		return queueing.Running
	}
	return reconcile.Presence(s.complete(in, found, false), &s.Ledgers, asked == nil)
}

// Drained reports whether a cluster that is being deleted has confirmed every removal, and can get no new copy.
func (s *Store) Drained(cluster *clusterv1alpha1.Cluster) bool {
	s.mu.RLock()
	views := append(slices.Collect(maps.Values(s.running)), s.Clusters())
	s.mu.RUnlock()
	if !s.config.Works.IsOpen() || slices.ContainsFunc(views, func(view *index.Clusters) bool {
		seen := view.ByName[cluster.Name]
		return seen != nil && seen.DeletionTimestamp == nil
	}) {
		return false
	}
	works := s.config.Works.Cluster(cluster.Name)
	return !slices.ContainsFunc(works.Keys(), func(key object.Key) bool {
		// A retained copy has yet to be released, and listed on the Cluster.
		work := works.Get(key)
		return work != nil && (!deletion.Confirmed(work) || work.Status.Retained != "")
	})
}
