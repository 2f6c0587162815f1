package trainer

import (
	"context"
	"errors"
	"io"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"

	"github.com/flotilla-federation/flotilla/pkg/kinds/training"
	"github.com/flotilla-federation/flotilla/pkg/kube/relist"
)

const byJob = "job"

type listWatcher[L runtime.Object] interface {
	List(context.Context, metav1.ListOptions) (L, error)
	Watch(context.Context, metav1.ListOptions) (watch.Interface, error)
}

// newInformer watches what the selectors of only match, and tells changed of each object that comes, changes or
// goes. before is nil unless it has changed.
func newInformer[L runtime.Object](
	t *trainer, what string, example runtime.Object, client listWatcher[L], only metav1.ListOptions,
	indexers cache.Indexers, changed func(before, after metav1.Object),
) cache.SharedIndexInformer {
	informer := cache.NewSharedIndexInformer(relist.AfterBreaks(&cache.ListWatch{
		ListWithContextFunc: func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
			options.LabelSelector, options.FieldSelector = only.LabelSelector, only.FieldSelector
			if options.ResourceVersion == "0" {
				// The first list must show all that the last holder of the Lease has done.
				options.ResourceVersion = ""
			}
			return client.List(ctx, options)
		},
		WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
			options.LabelSelector, options.FieldSelector = only.LabelSelector, only.FieldSelector
			return client.Watch(ctx, options)
		},
	}, nil), example, 0, indexers)
	// These fail only once the informer has started.
	_ = informer.SetTransform(trim)
	_ = informer.SetWatchErrorHandlerWithContext(func(ctx context.Context, _ *cache.Reflector, err error) {
		// A kind is not found for a moment after its CRD has come or gone.
		routine := apierrors.IsNotFound(err) || apierrors.IsResourceExpired(err) || apierrors.IsGone(err) ||
			errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)
		if !routine {
			t.fail(ctx, "watch "+what, err)
		}
	})
	_, _ = informer.AddEventHandler(cache.ResourceEventHandlerFuncs{
		AddFunc:    func(object any) { changed(nil, object.(metav1.Object)) },
		UpdateFunc: func(before, after any) { changed(before.(metav1.Object), after.(metav1.Object)) },
		DeleteFunc: func(object any) {
			if missed, ok := object.(cache.DeletedFinalStateUnknown); ok {
				object = missed.Obj
			}
			if last, ok := object.(metav1.Object); ok {
				changed(nil, last)
			}
		},
	})
	return informer
}

// trim drops what no decision reads. Every pod's spec lists all the others.
func trim(object any) (any, error) {
	switch object := object.(type) {
	case *corev1.Pod:
		object.Spec, object.ManagedFields = corev1.PodSpec{}, nil
	case *corev1.Service:
		object.Spec, object.ManagedFields = corev1.ServiceSpec{}, nil
	}
	return object, nil
}

// jobOf returns the job that a pod or Service is labelled with.
func jobOf(object metav1.Object) cache.ObjectName {
	return cache.NewObjectName(object.GetNamespace(), object.GetLabels()[training.JobNameLabel])
}

func jobIndex() cache.Indexers {
	return cache.Indexers{byJob: func(object any) ([]string, error) { return []string{jobOf(object.(metav1.Object)).String()}, nil }}
}

// labelled returns the cached pods or Services that are labelled with a job.
func labelled[T metav1.Object](informer cache.SharedIndexInformer, job cache.ObjectName) []T {
	cached, _ := informer.GetIndexer().ByIndex(byJob, job.String()) // It fails only for an unknown index.
	objects := make([]T, len(cached))
	for i := range cached {
		objects[i] = cached[i].(T)
	}
	return objects
}
