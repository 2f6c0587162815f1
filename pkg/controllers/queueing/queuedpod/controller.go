package queuedpod

import (
	"context"
	"fmt"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	toolscache "k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/source"

	kueue "github.com/flotilla-federation/flotilla/pkg/apis/external/kueue/v1beta2"
	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	"github.com/flotilla-federation/flotilla/pkg/controllers/queueing/queued"
	"github.com/flotilla-federation/flotilla/pkg/kube/events"
	"github.com/flotilla-federation/flotilla/pkg/queueing"
	"github.com/flotilla-federation/flotilla/pkg/queueing/pods"
)

const (
	byGroup = "queuedpod.group"
	workers = 5
	// batchDelayPerPod delays a group by its size. A decision reads all of its pods, so a large group takes its
	// changes in batches.
	batchDelayPerPod = 2 * time.Millisecond
)

type keyQueue = workqueue.TypedRateLimitingInterface[object.Key]

// Add registers the controller with a manager.
func Add(ctx context.Context, mgr manager.Manager, recorder *events.Recorder, fleet queueing.Fleet) error {
	managed, err := queued.Cache(mgr, kueue.ManagedLabel+"=true")
	if err != nil {
		return err
	}
	if err := managed.IndexField(ctx, &corev1.Pod{}, byGroup, func(pod client.Object) []string {
		return []string{pod.GetLabels()[kueue.PodGroupLabel]}
	}); err != nil {
		return fmt.Errorf("indexing pods: %w", err)
	}
	r := &reconciler{hub: mgr.GetClient(), live: mgr.GetAPIReader(), managed: managed, fleet: fleet, recorder: queued.Recorder{Recorder: recorder}}
	informer, err := managed.GetInformer(ctx, &corev1.Pod{})
	if err != nil {
		return fmt.Errorf("watching pods: %w", err)
	}
	// A missing flavor or priority class sends no event when it comes, so retries stay frequent.
	queue := queued.FairQueue("queuedpod", workers, 10*time.Millisecond, 10*time.Second)
	fleet.OnPresence(func(key object.Key) {
		if key.GroupKind() != pods.Kind {
			return
		}
		// Unlike the cache, its store never blocks. A pod that is not in it yet has an event coming, and one that has
		// gone is polled.
		if pod, exists, _ := informer.(toolscache.SharedIndexInformer).GetStore().GetByKey(key.Namespace + "/" + key.Name); exists {
			enqueue(pod.(*corev1.Pod), queue)
		}
	})
	return builder.TypedControllerManagedBy[object.Key](mgr).Named("queuedpod").
		WithOptions(queued.Options[object.Key](queue, workers)).
		WatchesRawSource(source.TypedKind(managed, &corev1.Pod{}, r.podEvents())).
		WatchesRawSource(source.TypedKind(mgr.GetCache(), &kueue.Workload{}, handler.TypedEnqueueRequestsFromMapFunc(keysOfWorkload))).
		WatchesRawSource(source.TypedKind(mgr.GetCache(), &corev1.Namespace{}, handler.TypedEnqueueRequestsFromMapFunc(r.closingGroups))).
		Complete(r)
}

// groupKind tells a group from a pod of the same name in the work queue.
const groupKind = "PodGroup"

func workKey(key pods.Key) object.Key {
	if key.Group {
		return object.Key{Kind: groupKind, Namespace: key.Namespace, Name: key.Name}
	}
	return podKey(key, key.Name)
}

func keysOfWorkload(_ context.Context, w *kueue.Workload) []object.Key {
	if key, ok := pods.KeyOfWorkload(w); ok {
		return []object.Key{workKey(key)}
	}
	return nil
}

// closingGroups returns the groups of a namespace that is being deleted.
func (r *reconciler) closingGroups(ctx context.Context, namespace *corev1.Namespace) (keys []object.Key) {
	var list corev1.PodList
	// A cache that has yet to start will report every pod.
	if namespace.DeletionTimestamp == nil || r.managed.List(ctx, &list, client.InNamespace(namespace.Name), client.UnsafeDisableDeepCopy) != nil {
		return nil
	}
	for i := range list.Items {
		if key := pods.KeyOf(&list.Items[i]); key.Group {
			keys = append(keys, workKey(key))
		}
	}
	return keys
}

func (r *reconciler) podEvents() handler.TypedEventHandler[*corev1.Pod, object.Key] {
	removed := func(pod *corev1.Pod, keys keyQueue) {
		if key := pods.KeyOf(pod); key.Group && queueing.Queued(pod) && !pods.Gated(pod) {
			r.history.recordDeletion(key, pod.Name)
		}
		enqueue(pod, keys)
	}
	return handler.TypedFuncs[*corev1.Pod, object.Key]{
		CreateFunc: func(_ context.Context, e event.TypedCreateEvent[*corev1.Pod], keys keyQueue) { enqueue(e.Object, keys) },
		UpdateFunc: func(_ context.Context, e event.TypedUpdateEvent[*corev1.Pod], keys keyQueue) {
			if e.ObjectOld.UID != e.ObjectNew.UID {
				removed(e.ObjectOld, keys)
			}
			enqueue(e.ObjectNew, keys)
		},
		DeleteFunc: func(_ context.Context, e event.TypedDeleteEvent[*corev1.Pod], keys keyQueue) { removed(e.Object, keys) },
	}
}

func enqueue(pod *corev1.Pod, keys keyQueue) {
	if queueing.Queued(pod) {
		keys.AddAfter(workKey(pods.KeyOf(pod)), time.Duration(pods.GroupSize(pod)-1)*batchDelayPerPod)
	}
}

// history is what the controller remembers from one reconcile to the next. Its zero value is ready.
type history struct {
	mu sync.Mutex
	// deleted are started pods whose deletion has been seen, until a decision has taken that in. The garbage
	// collector may take them off their Workload before then.
	deleted map[pods.Key]sets.Set[string]
}

func (n *history) recordDeletion(key pods.Key, name string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.deleted == nil {
		n.deleted = map[pods.Key]sets.Set[string]{}
	}
	n.deleted[key] = sets.New(name).Union(n.deleted[key])
}

// deletions returns a set that is never changed.
func (n *history) deletions(key pods.Key) sets.Set[string] {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.deleted[key]
}

func (n *history) forget(key pods.Key, deleted sets.Set[string]) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if left := n.deleted[key].Difference(deleted); len(left) > 0 {
		n.deleted[key] = left
	} else {
		delete(n.deleted, key)
	}
}
