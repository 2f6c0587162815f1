package worksapi

import (
	"context"
	"net/url"
	"slices"
	"strconv"
	"time"

	"github.com/emicklei/go-restful/v3"
	"k8s.io/apimachinery/pkg/apis/meta/internalversion"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/apiserver/pkg/endpoints/request"
	"k8s.io/apiserver/pkg/storage"
	"k8s.io/utils/ptr"

	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/works/workstore"
)

const (
	// eventsPerFlush is how many events of a burst can share one write to the connection.
	eventsPerFlush = 16
	// flushesPerSecond is shared by all watches.
	flushesPerSecond = 400
)

// longestWait is how long an agent's watch is kept before it is told that the Works are not rendered yet.
const longestWait = 30 * time.Second

type queryKey struct{}

// storeQuery carries the parameters of agents to Watch, which is given only those that Kubernetes knows.
func storeQuery(req *restful.Request, resp *restful.Response, chain *restful.FilterChain) {
	req.Request = req.Request.WithContext(context.WithValue(req.Request.Context(), queryKey{}, req.Request.URL.Query()))
	chain.ProcessFilter(req, resp)
}

func (r *reader) Watch(ctx context.Context, options *internalversion.ListOptions) (watch.Interface, error) {
	asked, err := parseVersion(options.ResourceVersion)
	if err != nil {
		return nil, err
	}
	query, _ := ctx.Value(queryKey{}).(url.Values)
	reporter, parseErr := strconv.ParseUint(query.Get(workstore.OmitReportsParameter), 10, 64)
	s := &stream{options: options, version: asked, events: make(chan watch.Event, eventsPerFlush)}
	listing := ptr.Deref(options.SendInitialEvents, asked == 0)
	if isAgent := parseErr == nil; isAgent {
		s.omitted = workstore.Reporter(reporter)
		if !listing && asked != 0 && !r.store.IsOpen() {
			// Its version is of an earlier epoch. The agent's back-off can pass while the hub starts.
			return s.run(ctx, func(context.Context) error { return workstore.ErrExpired }), nil
		}
		r.awaitOpen(ctx)
	}
	if err := r.available(); err != nil {
		return nil, err
	}
	if query.Has(workstore.HoldingParameter) {
		s.fingerprints = &r.fingerprints
	}
	namespace := request.NamespaceValue(ctx)
	var initial []*workv1alpha1.Work
	switch {
	case listing:
		if initial, s.version = r.store.List(namespace); asked > s.version {
			return nil, storage.NewTooLargeResourceVersionError(asked, s.version, 0)
		}
		initial = slices.DeleteFunc(initial, func(work *workv1alpha1.Work) bool { return !selects(options, work) })
	case asked == 0:
		s.version = r.store.Version()
	}
	watcher, err := r.store.Watch(namespace, s.version)
	return s.run(ctx, func(ctx context.Context) error {
		if err != nil {
			return err
		}
		defer watcher.Stop()
		if s.marksEnd() && r.fingerprints.unchanged(initial, query.Get(workstore.HoldingParameter)) {
			s.resume(ctx, watcher, r.resuming)
		} else {
			s.sendInitial(ctx, initial, r.listing)
		}
		return s.follow(ctx, watcher, r.following, r.pace)
	}), nil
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
