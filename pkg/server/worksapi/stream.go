package worksapi

import (
	"context"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/internalversion"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/utils/ptr"

	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/works/workstore"
)

// bookmarkInterval keeps the watch of a quiet cluster within the history that busy clusters fill.
const bookmarkInterval = 15 * time.Second

// stream is one client's watch.
type stream struct {
	options *internalversion.ListOptions
	version uint64 // every change up to it has been sent
	events  chan watch.Event
	stop    context.CancelFunc
	omitted workstore.Reporter
	// fingerprints is nil unless the client wants them.
	fingerprints *fingerprints
}

func (s *stream) ResultChan() <-chan watch.Event { return s.events }
func (s *stream) Stop()                          { s.stop() }

// run has serve send the events, until it ends or returns workstore.ErrExpired.
func (s *stream) run(ctx context.Context, serve func(context.Context) error) *stream {
	ctx, s.stop = context.WithCancel(ctx)
	go func() {
		defer close(s.events)
		if serve(ctx) != nil {
			// Clients look for a 410 in the stream, where Kubernetes' own kinds put it.
			s.send(ctx, watch.Error, &expired(s.version).ErrStatus)
		}
	}()
	return s
}

// marksEnd reports whether a bookmark ends the initial events.
func (s *stream) marksEnd() bool {
	return ptr.Deref(s.options.SendInitialEvents, false) && s.options.AllowWatchBookmarks
}

func (s *stream) sendInitial(ctx context.Context, initial []*workv1alpha1.Work, limit limiter) {
	defer limit.acquire(ctx, len(initial))()
	for _, work := range initial {
		s.send(ctx, watch.Added, s.sendable(work))
	}
	if s.marksEnd() {
		s.bookmark(ctx, map[string]string{metav1.InitialEventsAnnotationKey: "true"})
	}
}

// resume sends a bookmark in place of the initial events. The agent answers with a report on every Work, so it holds a slot
// until one of them changes, or for longestHold: a fleet then reports no faster than the hub can handle. An agent whose
// Works change does not wait for a slot.
func (s *stream) resume(ctx context.Context, watcher *workstore.Watcher, limit limiter) {
	unchanged := map[string]string{metav1.InitialEventsAnnotationKey: "true", workstore.UnchangedAnnotation: "true"}
	select {
	case <-ctx.Done():
	case <-watcher.Ready():
		s.bookmark(ctx, unchanged)
	case limit <- struct{}{}:
		defer func() { <-limit }()
		s.bookmark(ctx, unchanged)
		select {
		case <-ctx.Done():
		case <-watcher.Ready():
		case <-time.After(longestHold):
		}
	}
}

// follow sends changes until the client leaves, or returns workstore.ErrExpired if it falls behind.
func (s *stream) follow(ctx context.Context, watcher *workstore.Watcher, limit limiter, pace workstore.Pace) error {
	bookmarks := time.NewTicker(bookmarkInterval)
	defer bookmarks.Stop()
	for bookmarkDue := false; ; {
		changes, version, err := watcher.Take()
		if err != nil {
			return err
		}
		if s.omitted != workstore.Anyone {
			changes = slices.DeleteFunc(changes, func(c workstore.Change) bool { return c.Reporter == s.omitted })
		}
		done := limit.acquire(ctx, len(changes))
		for _, change := range changes {
			s.sendChange(ctx, change)
		}
		done()
		if s.version = version; bookmarkDue {
			s.bookmark(ctx, nil)
		}
		if len(changes) > 0 {
			select {
			case <-ctx.Done():
			case <-time.After(pace.Gap(time.Now())):
			}
		}
		select {
		case <-ctx.Done():
			return nil
		case <-watcher.Ready():
			bookmarkDue = false
		case <-bookmarks.C:
			bookmarkDue = true
		}
	}
}

// sendChange shows a Work that enters the selection as added, and one that leaves it as deleted.
func (s *stream) sendChange(ctx context.Context, change workstore.Change) {
	switch was, is := selects(s.options, change.Before), selects(s.options, change.After); {
	case was && is:
		s.send(ctx, watch.Modified, s.sendable(change.After))
	case is:
		s.send(ctx, watch.Added, s.sendable(change.After))
	case was:
		last := s.sendable(change.Before)
		last.ResourceVersion = formatVersion(change.Version)
		s.send(ctx, watch.Deleted, last)
	}
}

func (s *stream) sendable(work *workv1alpha1.Work) *workv1alpha1.Work {
	sent := sendable(work)
	if s.fingerprints != nil {
		sent.Annotations = labels.Merge(work.Annotations, labels.Set{workstore.FingerprintAnnotation: s.fingerprints.of(work)})
	}
	return sent
}

func (s *stream) bookmark(ctx context.Context, annotations map[string]string) {
	if s.options.AllowWatchBookmarks {
		mark := metav1.ObjectMeta{ResourceVersion: formatVersion(s.version), Annotations: annotations}
		s.send(ctx, watch.Bookmark, &workv1alpha1.Work{ObjectMeta: mark})
	}
}

func (s *stream) send(ctx context.Context, event watch.EventType, obj runtime.Object) {
	// A select alone could drop one event of an ending watch and deliver the next, which the client would resume from.
	if ctx.Err() != nil {
		return
	}
	select {
	case s.events <- watch.Event{Type: event, Object: obj}:
	case <-ctx.Done():
	}
}
