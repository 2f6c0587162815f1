package queued

import (
	"time"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	kueue "github.com/flotilla-federation/flotilla/pkg/apis/external/kueue/v1beta2"
	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	"github.com/flotilla-federation/flotilla/pkg/controllers/metrics"
	"github.com/flotilla-federation/flotilla/pkg/kube/events"
	"github.com/flotilla-federation/flotilla/pkg/kube/fairqueue"
)

// FairQueue returns a work queue that shares so many workers among namespaces, and has /readyz watch it for stalls.
// One namespace gets all workers but one.
func FairQueue(name string, workers int, minBackoff, maxBackoff time.Duration) *fairqueue.Queue {
	queue := fairqueue.New(workers, workqueue.NewTypedItemExponentialFailureRateLimiter[object.Key](minBackoff, maxBackoff))
	metrics.WatchForStalls(name, queue.Stalled)
	return queue
}

// Options returns those of a controller whose work queue is built before it, so that anyone can add to it.
func Options[K comparable](queue workqueue.TypedRateLimitingInterface[K], workers int) controller.TypedOptions[K] {
	return controller.TypedOptions[K]{
		MaxConcurrentReconciles: workers, Logger: klog.Background(),
		NewQueue: func(string, workqueue.TypedRateLimiter[K]) workqueue.TypedRateLimitingInterface[K] { return queue },
	}
}

// Cache adds to a manager a cache of only the objects that a label selector matches, so that others cost nothing.
func Cache(mgr manager.Manager, selector string) (cache.Cache, error) {
	parsed, err := labels.Parse(selector)
	if err != nil {
		return nil, err
	}
	selected, err := cache.New(mgr.GetConfig(), cache.Options{
		HTTPClient: mgr.GetHTTPClient(), Scheme: mgr.GetScheme(), Mapper: mgr.GetRESTMapper(),
		DefaultLabelSelector: parsed, DefaultTransform: cache.TransformStripManagedFields(),
	})
	if err != nil {
		return nil, err
	}
	return selected, mgr.Add(selected)
}

// Recorder tells of the life of a job or a pod in the queue, with the reasons that Kueue's clients know.
type Recorder struct{ *events.Recorder }

// Created says that an object has been given a Workload.
func (r Recorder) Created(obj client.Object, w *kueue.Workload) {
	r.Notable(obj, "CreatedWorkload", "Created Workload: "+client.ObjectKeyFromObject(w).String())
}

// Started says that an object runs on a Workload's reservation.
func (r Recorder) Started(obj client.Object, w *kueue.Workload) {
	r.Notable(obj, "Started", "Admitted by clusterQueue "+w.Status.Admission.ClusterQueue)
}

// Stopped says why an object has been told to stop.
func (r Recorder) Stopped(obj client.Object, why string) { r.Notable(obj, "Stopped", why) }

// Finished says that an object's Workload has ended.
func (r Recorder) Finished(obj client.Object, w *kueue.Workload) {
	r.Notable(obj, "FinishedWorkload", "Finished Workload: "+client.ObjectKeyFromObject(w).String())
}
