package propagation

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	kueue "github.com/flotilla-federation/flotilla/pkg/apis/external/kueue/v1beta2"
	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/queuegate"
)

// simQueue is the Queue of a plan: a Cache of its own, with no dispatch controller behind it.
type simQueue struct{ *queuegate.Cache }

func (simQueue) Synced() <-chan struct{}       { return nil }
func (simQueue) PresenceChanged(...object.Key) {}

func (q simQueue) watches(c *Controller) watches {
	return watches{
		&kueue.Workload{}: func(obj metav1.Object, deleted bool) {
			owners, _ := q.UpdateWorkload(obj.(*kueue.Workload), deleted)
			requests, _ := q.UpdateRoute(obj.(*kueue.Workload), deleted)
			c.EnqueueOwners(true, owners...)
			c.Enqueue(requests...)
		},
		&kueue.ResourceFlavor{}: func(obj metav1.Object, deleted bool) {
			c.EnqueueOwners(false, q.UpdateFlavor(obj.(*kueue.ResourceFlavor), deleted)...)
		},
	}
}
