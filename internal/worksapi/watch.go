package worksapi

import (
	"context"
	"slices"
	"strconv"
	"time"

	"github.com/emicklei/go-restful/v3"
	"k8s.io/apimachinery/pkg/apis/meta/internalversion"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/apiserver/pkg/endpoints/request"
	"k8s.io/apiserver/pkg/storage"
	"k8s.io/utils/ptr"

	"github.com/flotilla-federation/flotilla/internal/works"
	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
)

// bookmarkInterval keeps the watch of a quiet cluster within the history that busy clusters fill.
const bookmarkInterval = 15 * time.Second

const (
	// eventsPerFlush is how many events of a burst can share one write to the connection.
	eventsPerFlush = 16
	// flushesPerSecond is shared by all watches.
	flushesPerSecond = 400
)

// longestWait is how long an agent's watch is kept before it is told that the Works are not rendered yet.
const longestWait = 30 * time.Second

type quietKey struct{}

// noteQuiet carries works.QuietParameter to Watch, which is given only the parameters that Kubernetes knows.
func noteQuiet(req *restful.Request, resp *restful.Response, chain *restful.FilterChain) {
	if reporter, err := strconv.ParseUint(req.QueryParameter(works.QuietParameter), 10, 64); err == nil {
		req.Request = req.Request.WithContext(context.WithValue(req.Request.Context(), quietKey{}, works.Reporter(reporter)))
	}
	chain.ProcessFilter(req, resp)
}

func (r *reader) Watch(ctx context.Context, options *internalversion.ListOptions) (watch.Interface, error) {
	omitted, fromAgent := ctx.Value(quietKey{}).(works.Reporter)
	if fromAgent {
		r.awaitOpen(ctx)
	}
	if err := r.available(); err != nil {
		return nil, err
	}
	asked, err := parseVersion(options.ResourceVersion)
	if err != nil {
		return nil, err
	}
	namespace := request.NamespaceValue(ctx)
	s := &stream{options: options, version: asked, events: make(chan watch.Event, eventsPerFlush), omitted: omitted}
	var initial []*workv1alpha1.Work
	switch {
	case ptr.Deref(options.SendInitialEvents, asked == 0):
		if initial, s.version = r.store.List(namespace); asked > s.version {
			return nil, storage.NewTooLargeResourceVersionError(asked, s.version, 0)
		}
	case asked == 0:
		s.version = r.store.Version()
	}
	watcher, err := r.store.Watch(namespace, s.version)

	ctx, s.stop = context.WithCancel(ctx)
	go func() {
		defer close(s.events)
		if err == nil {
			defer watcher.Stop()
			s.sendInitial(ctx, initial, r.listing)
			err = s.follow(ctx, watcher, r.following, r.pace)
		}
		if err != nil {
			// Clients look for a 410 in the stream, where Kubernetes' own kinds put it.
			s.send(ctx, watch.Error, &expired(s.version).ErrStatus)
		}
	}()
	return s, nil
}

// awaitOpen keeps an agent's watch waiting while the hub starts, which costs less than a fleet's retries.
func (r *reader) awaitOpen(ctx context.Context) {
	var shutdown <-chan struct{}
	if signal := request.ServerShutdownSignalFrom(ctx); signal != nil {
		shutdown = signal.ShuttingDown()
	}
	select {
	case <-r.store.Opened():
	case <-time.After(longestWait):
	case <-shutdown:
	case <-ctx.Done():
	}
}

// stream is one client's watch.
type stream struct {
	options *internalversion.ListOptions
	version uint64 // every change up to it has been sent
	events  chan watch.Event
	stop    context.CancelFunc
	omitted works.Reporter
}

func (s *stream) ResultChan() <-chan watch.Event { return s.events }
func (s *stream) Stop()                          { s.stop() }

func (s *stream) sendInitial(ctx context.Context, initial []*workv1alpha1.Work, turns turns) {
	defer turns.take(ctx, len(initial))()
	for _, work := range initial {
		if selects(s.options, work) {
			s.send(ctx, watch.Added, sendable(work))
		}
	}
	if ptr.Deref(s.options.SendInitialEvents, false) {
		s.bookmark(ctx, map[string]string{metav1.InitialEventsAnnotationKey: "true"})
	}
}

// follow sends changes until the client leaves, or returns works.ErrExpired if it falls behind.
func (s *stream) follow(ctx context.Context, watcher *works.Watcher, turns turns, pace works.Pace) error {
	bookmarks := time.NewTicker(bookmarkInterval)
	defer bookmarks.Stop()
	for {
		bookmarkDue := false
		select {
		case <-ctx.Done():
			return nil
		case <-watcher.Ready():
		case <-bookmarks.C:
			bookmarkDue = true
		}
		changes, version, err := watcher.Take()
		if err != nil {
			return err
		}
		if s.omitted != works.Anyone {
			changes = slices.DeleteFunc(changes, func(c works.Change) bool { return c.Reporter == s.omitted })
		}
		done := turns.take(ctx, len(changes))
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
	}
}

// sendChange shows a Work that enters the selection as added, and one that leaves it as deleted.
func (s *stream) sendChange(ctx context.Context, change works.Change) {
	switch was, is := selects(s.options, change.Before), selects(s.options, change.After); {
	case was && is:
		s.send(ctx, watch.Modified, sendable(change.After))
	case is:
		s.send(ctx, watch.Added, sendable(change.After))
	case was:
		last := sendable(change.Before)
		last.ResourceVersion = formatVersion(change.Version)
		s.send(ctx, watch.Deleted, last)
	}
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
