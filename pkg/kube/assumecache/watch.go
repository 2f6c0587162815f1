package assumecache

import (
	"context"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	toolscache "k8s.io/client-go/tools/cache"
	ctrlcache "sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Watch is the handler of one kind.
type Watch struct {
	// Kind is an empty object.
	Kind   client.Object
	Handle func(obj metav1.Object, deleted bool)
}

// On returns the Watch of the kind that a handler takes.
func On[T any, P interface {
	*T
	client.Object
}](handle func(obj P, deleted bool)) Watch {
	return Watch{P(new(T)), func(obj metav1.Object, deleted bool) { handle(obj.(P), deleted) }}
}

// Subscribe adds handlers to shared informers, and returns what tells that they have seen all that exists.
func Subscribe(ctx context.Context, informers ctrlcache.Informers, watches ...Watch) (synced []toolscache.DoneChecker, err error) {
	for _, watch := range watches {
		informer, err := informers.GetInformer(ctx, watch.Kind)
		if err != nil {
			return nil, fmt.Errorf("watching %T: %w", watch.Kind, err)
		}
		handler, err := informer.AddEventHandler(Handler(watch.Handle))
		if err != nil {
			return nil, fmt.Errorf("watching %T: %w", watch.Kind, err)
		}
		synced = append(synced, handler.HasSyncedChecker())
	}
	return synced, nil
}
