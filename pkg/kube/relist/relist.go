package relist

import (
	"context"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
	"k8s.io/utils/ptr"
)

const (
	// lateness is how long after its timeout a watch may end and still count as unbroken.
	lateness = 10 * time.Second
	pageSize = 500
)

// AfterBreaks returns a source that relists unless the last watch lasted until its timeout. If again is not nil, it is
// called before each attempt to relist.
func AfterBreaks(source cache.ListerWatcherWithContext, again func()) *cache.ListWatch {
	h := &history{source: source, again: again, now: time.Now}
	return &cache.ListWatch{ListWithContextFunc: h.list, WatchFuncWithContext: h.watch}
}

// history is used by one reflector, which makes one call at a time.
type history struct {
	source cache.ListerWatcherWithContext
	again  func()
	now    func() time.Time

	// listed is set from a list until the watch that follows it.
	listed bool
	// timeout is when the last watch was to end. It is zero if that could not be opened.
	timeout time.Time
}

func (h *history) list(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
	if h.startAfresh(&options) {
		// The reflector asks for one page only where it expects the server's cache to answer.
		options.Limit = pageSize
	}
	list, err := h.source.ListWithContext(ctx, options)
	h.listed = err == nil
	return list, err
}

func (h *history) watch(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
	now := h.now()
	unbroken := h.listed || !now.Before(h.timeout) && now.Sub(h.timeout) < lateness
	h.listed, h.timeout = false, time.Time{}
	if ptr.Deref(options.SendInitialEvents, false) {
		h.startAfresh(&options)
	} else if !unbroken {
		return nil, apierrors.NewResourceExpired("the watch was broken, so the member may have another history")
	}
	w, err := h.source.WatchWithContext(ctx, options)
	if err == nil {
		h.timeout = now.Add(time.Duration(ptr.Deref(options.TimeoutSeconds, 0)) * time.Second)
	}
	return w, err
}

// startAfresh makes a relist read the member's current state instead of resuming from the last resource version.
func (h *history) startAfresh(options *metav1.ListOptions) bool {
	if options.ResourceVersion == "" || options.ResourceVersion == "0" {
		return false
	}
	options.ResourceVersion = ""
	if h.again != nil {
		h.again()
	}
	return true
}
