package propagation

import (
	"context"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/client-go/dynamic/dynamicinformer"
	"k8s.io/client-go/tools/cache"
	"k8s.io/component-base/metrics"
	"k8s.io/component-base/metrics/legacyregistry"
	"k8s.io/klog/v2"

	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	"github.com/flotilla-federation/flotilla/pkg/apis/restore"
	"github.com/flotilla-federation/flotilla/pkg/kube/assumecache"
)

// holdReminder is how often the log says that a hold has not been lifted.
const holdReminder = 10 * time.Minute

var restoreHold = metrics.NewGauge(&metrics.GaugeOpts{
	Name: "flotilla_restore_hold",
	Help: "1 while a hub that was restored from a backup removes nothing from members.",
})

func init() {
	legacyregistry.MustRegister(restoreHold)
}

// restoreMark follows the mark of a restore.
type restoreMark struct {
	held atomic.Value
	// at is the Unix time of the restore.
	at atomic.Int64
}

func (m *restoreMark) scope() restore.Hold {
	scope, _ := m.held.Load().(restore.Hold)
	return scope
}

// watchRestore returns what tells that the mark has been read, which must be before the first pass. Its informer
// is its own, since the shared one would hold every ConfigMap.
func (c *Controller) watchRestore(ctx context.Context) (cache.DoneChecker, error) {
	informer := dynamicinformer.NewFilteredDynamicInformer(c.Dynamic, corev1.SchemeGroupVersion.WithResource("configmaps"),
		object.SystemNamespace, holdReminder, nil, func(options *metav1.ListOptions) {
			options.FieldSelector = fields.OneTermEqualSelector(metav1.ObjectNameField, restore.MarkName).String()
		}).Informer()
	handler, err := informer.AddEventHandler(assumecache.Handler(c.restoreChanged))
	if err != nil {
		return nil, err
	}
	go informer.RunWithContext(ctx)
	return handler.HasSyncedChecker(), nil
}

func (c *Controller) restoreChanged(mark metav1.Object, deleted bool) {
	scope := restore.Nothing
	if deleted {
		restoreHold.Set(0)
		klog.InfoS("The hold of the restore is lifted")
	} else {
		data, _, _ := unstructured.NestedStringMap(mark.(*unstructured.Unstructured).Object, "data")
		scope = restore.HoldOf(data)
		c.restored.at.Store(mark.GetCreationTimestamp().Unix())
		restoreHold.Set(1)
		klog.InfoS("This hub was restored from a backup, and holds back from members until told", "hold", string(scope), "lift", restore.ReleaseCommand)
	}
	if scope != c.restored.scope() {
		c.restored.held.Store(scope)
		c.specQueue.AddWithOpts(backlog, append(c.placed(), c.withdrawals.Keys()...)...)
	}
}
