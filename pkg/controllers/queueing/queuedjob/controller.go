package queuedjob

import (
	"context"
	"sync"
	"time"

	schedulingv1 "k8s.io/api/scheduling/v1"
	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/source"

	kueue "github.com/flotilla-federation/flotilla/pkg/apis/external/kueue/v1beta2"
	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	"github.com/flotilla-federation/flotilla/pkg/controllers/queueing/queued"
	"github.com/flotilla-federation/flotilla/pkg/kinds/interpreter"
	"github.com/flotilla-federation/flotilla/pkg/kube/events"
	"github.com/flotilla-federation/flotilla/pkg/queueing"
	"github.com/flotilla-federation/flotilla/pkg/queueing/jobs"
)

const workers = 5

type keyQueue = workqueue.TypedRateLimitingInterface[object.Key]

// Add registers the controller with a manager.
func Add(mgr manager.Manager, recorder *events.Recorder, fleet queueing.Fleet, training bool) error {
	labelled, err := queued.Cache(mgr, kueue.QueueLabel)
	if err != nil {
		return err
	}
	r := &reconciler{
		kinds: jobs.Kinds(training), jobs: labelled, hub: mgr.GetClient(), live: mgr.GetAPIReader(), recorder: queued.Recorder{Recorder: recorder}, fleet: fleet,
	}
	queue := queued.FairQueue("queuedjob", workers, 5*time.Millisecond, 1000*time.Second)
	fleet.OnPresence(func(key object.Key) {
		if _, ours := r.kinds[key.GroupKind()]; ours {
			queue.Add(key)
		}
	})
	b := builder.TypedControllerManagedBy[object.Key](mgr).Named("queuedjob").
		WithOptions(queued.Options[object.Key](queue, workers)).
		Watches(&kueue.Workload{}, handler.TypedEnqueueRequestsFromMapFunc(r.ownerOf)).
		Watches(&kueue.WorkloadPriorityClass{}, handler.TypedEnqueueRequestsFromMapFunc(r.suspendedJobs)).
		Watches(&schedulingv1.PriorityClass{}, handler.TypedEnqueueRequestsFromMapFunc(r.suspendedJobs))
	for _, kind := range r.kinds {
		job := &unstructured.Unstructured{}
		job.SetGroupVersionKind(kind)
		var watch source.TypedSource[object.Key] = source.TypedKind(labelled, job, handler.TypedEnqueueRequestsFromMapFunc(
			func(_ context.Context, job *unstructured.Unstructured) []object.Key {
				return []object.Key{object.KeyOf(job)}
			}))
		if registered := interpreter.Lookup(kind.GroupKind()); registered.Resource != "" && !registered.OwnCRD {
			watch = whenEstablished(mgr.GetCache(), registered.Resource+"."+kind.Group, watch)
		}
		b.WatchesRawSource(watch)
	}
	return b.Complete(r)
}

// whenEstablished delays a watch until the CRD of that name is established, which may be never. The controller does not
// wait for it.
func whenEstablished(crds cache.Cache, name string, watch source.TypedSource[object.Key]) source.TypedSource[object.Key] {
	return source.TypedFunc[object.Key](func(ctx context.Context, keys keyQueue) error {
		start := sync.OnceFunc(func() { utilruntime.HandleError(watch.Start(ctx, keys)) })
		return source.TypedKind(crds, &apiextensionsv1.CustomResourceDefinition{}, handler.TypedEnqueueRequestsFromMapFunc(
			func(_ context.Context, crd *apiextensionsv1.CustomResourceDefinition) []object.Key {
				if crd.Name == name && apihelpers.IsCRDConditionTrue(crd, apiextensionsv1.Established) {
					start()
				}
				return nil
			})).Start(ctx, keys)
	})
}

func (r *reconciler) ownerOf(_ context.Context, w client.Object) []object.Key {
	key, _ := jobs.Owner(w.(*kueue.Workload))
	if _, ours := r.kinds[key.GroupKind()]; !ours {
		return nil
	}
	return []object.Key{key}
}

// suspendedJobs returns the jobs that may have been missing a priority class.
func (r *reconciler) suspendedJobs(ctx context.Context, _ client.Object) []object.Key {
	var keys []object.Key
	for _, kind := range r.kinds {
		list := &unstructured.UnstructuredList{}
		list.SetGroupVersionKind(kind.GroupVersion().WithKind(kind.Kind + "List"))
		if err := r.jobs.List(ctx, list, client.UnsafeDisableDeepCopy); err != nil {
			// The cache has yet to start, or the CRD to be installed. The watch will then report every job.
			klog.V(2).InfoS("Cannot list queued jobs", "kind", kind.Kind, "err", err)
		}
		for i := range list.Items {
			if job := &list.Items[i]; jobs.Suspended(job) {
				keys = append(keys, object.KeyOf(job))
			}
		}
	}
	return keys
}
