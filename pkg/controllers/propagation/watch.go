package propagation

import (
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/dynamic/dynamicinformer"
	toolscache "k8s.io/client-go/tools/cache"
	"k8s.io/klog/v2"

	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	"github.com/flotilla-federation/flotilla/pkg/apis/restore"
	"github.com/flotilla-federation/flotilla/pkg/controllers/propagation/store"
	"github.com/flotilla-federation/flotilla/pkg/kube/assumecache"
)

// holdReminder is how often the log says that the hold of a restore has not been lifted.
const holdReminder = 10 * time.Minute

// watch starts every watch, and returns when their handlers have seen all that exists.
func (c *Controller) watch(ctx context.Context) error {
	c.templates.Want(store.NamespaceKind)
	// The mark of a restore has an informer of its own, since the shared one would hold every ConfigMap.
	marks := dynamicinformer.NewFilteredDynamicInformer(c.Dynamic, corev1.SchemeGroupVersion.WithResource("configmaps"),
		object.SystemNamespace, holdReminder, nil, func(options *metav1.ListOptions) {
			options.FieldSelector = fields.OneTermEqualSelector(metav1.ObjectNameField, restore.MarkName).String()
		}).Informer()
	handler, err := marks.AddEventHandler(assumecache.Handler(c.restoreChanged))
	if err != nil {
		return fmt.Errorf("watching for the mark of a restore: %w", err)
	}
	go marks.RunWithContext(ctx)

	synced, err := assumecache.Subscribe(ctx, c.Informers, c.store.Watches()...)
	if err != nil {
		return err
	}
	if toolscache.WaitFor(ctx, "", append(synced, handler.HasSyncedChecker())...); c.Queue != nil {
		select {
		case <-c.Queue.Synced():
		case <-ctx.Done():
		}
	}
	return ctx.Err()
}

func (c *Controller) restoreChanged(mark metav1.Object, deleted bool) {
	hold := restore.Nothing
	if deleted {
		restoreHold.Set(0)
		klog.InfoS("The hold of the restore is lifted")
	} else {
		data, _, _ := unstructured.NestedStringMap(mark.(*unstructured.Unstructured).Object, "data")
		hold = restore.HoldOf(data)
		restoreHold.Set(1)
		klog.InfoS("This hub was restored from a backup, and holds back from members until told", "hold", string(hold), "lift", restore.ReleaseCommand)
	}
	c.store.SetHold(hold, mark.GetCreationTimestamp().Time)
}

// TemplateChanged implements templates.Listener.
func (c *Controller) TemplateChanged(key object.Key, before, after *unstructured.Unstructured) {
	if onlyStatus := c.store.TemplateChanged(key, before, after); onlyStatus && c.Queue != nil {
		c.Queue.PresenceChanged(key)
	}
}

// KindChanged implements templates.Listener.
func (c *Controller) KindChanged(kind schema.GroupKind) {
	c.store.Enqueue.Batch(c.store.KeysOf(kind))
	c.store.Enqueue.Backlog(c.store.Withdrawals.Keys()...)
	if c.Queue != nil {
		c.Queue.PresenceChanged()
	}
}

// KindsInUse implements templates.Listener.
func (c *Controller) KindsInUse() sets.Set[schema.GroupVersionKind] { return c.store.KindsInUse() }
