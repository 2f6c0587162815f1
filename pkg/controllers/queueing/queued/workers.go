package queued

import (
	"time"

	"k8s.io/client-go/util/workqueue"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/controller"

	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	"github.com/flotilla-federation/flotilla/pkg/controllers/metrics"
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
